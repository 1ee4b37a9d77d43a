#include "cli/agent_lines.h"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "cli/assignments.h"
#include "cli/output.h"

namespace yuba::cli {
namespace {

constexpr std::string_view mark = "yuba> ";
constexpr std::string_view greeting = "yuba " PACKAGE_VERSION;

}  // namespace

bool LineReader::fill(int descriptor) {
    std::array<char, 16384> buffer;
    const ssize_t size = read(descriptor, buffer.data(), buffer.size());
    if (size > 0) text_.append(buffer.data(), size);
    return size > 0 || (size < 0 && (errno == EINTR || errno == EAGAIN));
}

std::optional<std::string> LineReader::next_line() {
    const size_t end = text_.find('\n', searched_);
    searched_ = end == std::string::npos ? text_.size() : 0;
    if (end == std::string::npos) return std::nullopt;
    std::string line = text_.substr(0, end);
    text_.erase(0, end + 1);
    if (line.ends_with('\r')) line.pop_back();
    return line;
}

std::string settings_for_agents(const SettingSource& settings) {
    std::string lines = fmt::format("{}\n", greeting);
    for (const Setting& setting : setting_table()) {
        std::optional<SettingValue> value = settings(setting);
        if (!value) continue;
        std::ranges::replace(value->text, '\n', ' ');
        lines += fmt::format("{}{}={}\n", mca_variable("yuba_"), setting.name, value->text);
    }
    return lines;
}

std::optional<std::string> said_by_agent(std::string_view line) {
    const size_t start = line.find(mark);
    if (start == std::string_view::npos) return std::nullopt;
    return std::string(line.substr(start + mark.size()));
}

Launcher::Launcher() {
    if (isatty(STDIN_FILENO) != 0 || hear() != greeting) {
        throw Error("this is started by yuba run or yuba discover, of version {}", PACKAGE_VERSION);
    }
    for (auto line = hear(); line && !line->empty(); line = hear()) {
        const size_t equals = line->find('=');
        checked(setenv(line->substr(0, equals).c_str(), line->substr(equals + 1).c_str(), 1), "take over a setting");
    }
    settings_ = load_settings();
}

std::optional<std::string> Launcher::hear() {
    std::optional<std::string> line = input_.next_line();
    while (!line && input_.fill(STDIN_FILENO)) line = input_.next_line();
    return line;
}

void Launcher::say(std::string_view line) { print(fmt::format("{}{}\n", mark, line)); }

}  // namespace yuba::cli
