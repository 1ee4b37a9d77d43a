#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/settings.h"

// An agent is a `yuba` process that the launcher starts on a host. The two talk in lines, over its standard streams.
// The launcher first sends its settings, and the end of the input tells the agent to go.
namespace yuba::cli {

class LineReader {
public:
    // Reads once. False at the end of the stream.
    bool fill(int descriptor);
    std::optional<std::string> next_line();

private:
    std::string text_;
    size_t searched_ = 0;
};

std::string settings_for_agents(const SettingSource& settings);

// What an agent said, unless the line comes from something else, such as a login script.
std::optional<std::string> said_by_agent(std::string_view line);

// The agent's end.
class Launcher {
public:
    Launcher();

    [[nodiscard]] const Settings& settings() const { return settings_; }
    // Blocks. Empty once the launcher has hung up or died.
    std::optional<std::string> hear();
    static void say(std::string_view line);

private:
    LineReader input_;
    Settings settings_;
};

}  // namespace yuba::cli
