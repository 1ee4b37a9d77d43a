#include "cli/power_setup.h"

#include <fmt/format.h>
#include <unistd.h>

#include "cli/files.h"
#include "cli/output.h"
#include "cli/relays.h"
#include "host/name.h"

namespace yuba::cli {
namespace {

// A terminal gets one line that changes, and a log at most one a second.
class WakeProgress {
public:
    explicit WakeProgress(const power::RollCall& roll_call) : roll_call_(roll_call) {
        for (size_t i = 0; i < roll_call.size(); ++i) {
            if (!roll_call[i].answer) errands_.push_back(i);
        }
    }

    void update() {
        const std::vector<std::string> awaited = sleepers([](const Errand& errand) { return !errand.answer; });
        const size_t up = sleepers(&Errand::is_up).size();
        const std::string text = fmt::format("waking {} ({} of {} up)", some_of(awaited), up, up + awaited.size());
        const power::Time now = power::Clock::now();
        if (awaited.empty() || text == shown_ || (!is_terminal_ && now < shown_at_ + std::chrono::seconds(1))) return;
        dprintf(STDERR_FILENO, is_terminal_ ? "\r\033[Kyuba: %s" : "yuba: %s\n", text.c_str());
        shown_ = text;
        shown_at_ = now;
    }

    void conclude() const {
        if (is_terminal_ && !shown_.empty()) dprintf(STDERR_FILENO, "\r\033[K");
        const std::vector<std::string> woken = sleepers(&Errand::is_up);
        if (woken.empty()) return;
        complain(fmt::format("woke {} in {:.1f} s", some_of(woken), power::in_seconds(power::Clock::now() - start_)));
    }

private:
    using Errand = power::RollCall::Errand;

    [[nodiscard]] std::vector<std::string> sleepers(const std::function<bool(const Errand&)>& is_wanted) const {
        std::vector<std::string> names;
        for (const size_t number : errands_) {
            const Errand& errand = roll_call_[number];
            if (errand.was_asleep && is_wanted(errand)) names.push_back(errand.target.name);
        }
        return names;
    }

    const power::RollCall& roll_call_;
    std::vector<size_t> errands_;
    bool is_terminal_ = isatty(STDERR_FILENO) != 0;
    power::Time start_ = power::Clock::now();
    power::Time shown_at_{};
    std::string shown_;
};

}  // namespace

power::Config read_power_file(const std::string& path) {
    const std::string file = path.empty() ? power::default_config_file : path;
    const bool is_absent = path.empty() && access(file.c_str(), F_OK) != 0 && errno == ENOENT;
    return power::parse_config(is_absent ? "" : read_input_file(file, power::max_config_bytes), file);
}

PowerDirectory::PowerDirectory(const power::Config& config, const std::optional<topology::Fabric>& given) {
    if (given) fabrics_.push_back(*given);
    if (!config.fabric_file.empty()) fabrics_.push_back(read_fabric_file(config.fabric_file));
}

std::vector<std::string> PowerDirectory::all_hosts() const {
    std::vector<std::string> names;
    for (topology::NodeId node = 0; !fabrics_.empty() && node < fabrics_[0].size(); ++node) {
        if (fabrics_[0].has_host(node)) names.push_back(fabrics_[0].host_name(node));
    }
    return names;
}

power::Target PowerDirectory::target(const std::string& name) const {
    power::Target target{name, host::look_up(name), {}};
    // The name may be one that only ssh knows.
    const bool lacks_address = target.addresses.empty();
    for (const topology::Fabric& fabric : fabrics_) {
        const std::optional<topology::NodeId> node = node_of(fabric, {name, std::nullopt});
        if (!node) continue;
        std::ranges::copy(power::wake_ports(fabric, *node), std::back_inserter(target.ports));
        for (topology::Port port{*node, 0}; lacks_address && port.number < fabric.port_count(*node); ++port.number) {
            const auto address = host::IpAddress::parse(fabric.interface(port).address);
            if (address && fabric.link(port).is_switch()) target.addresses.push_back(*address);
        }
    }
    return target;
}

void finish_with_progress(power::RollCall& roll_call) {
    WakeProgress progress(roll_call);
    roll_call.finish([&] { progress.update(); });
    progress.conclude();
}

std::string some_of(const std::vector<std::string>& names) {
    constexpr size_t most = 4;
    const std::string first = fmt::to_string(fmt::join(std::span(names).first(std::min(most, names.size())), ", "));
    return names.size() <= most ? first : fmt::format("{} and {} more", first, names.size() - most);
}

}  // namespace yuba::cli
