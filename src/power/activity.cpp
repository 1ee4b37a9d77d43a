#include "power/activity.h"

#include <linux/major.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>

#include "base/error.h"
#include "topology/text.h"

namespace yuba::power {
namespace {

// The kernel keeps this much of a program's name.
constexpr size_t name_length = 15;
constexpr std::string_view job_role = "a job";

// Empty if the process has gone.
std::string content_of(const std::filesystem::path& path) {
    std::ostringstream text;
    text << std::ifstream(path).rdbuf();
    return text.str();
}

struct Process {
    std::filesystem::path folder;
    std::string name;
    char state;
    dev_t terminal;
    bool is_kernel_thread;
    int64_t ticks;

    // The user who logged in to start it or an ancestor. It has none if a service did.
    [[nodiscard]] std::optional<int64_t> login_user() const {
        const auto user = topology::whole_number(content_of(folder / "loginuid"));
        return user == UINT32_MAX ? std::nullopt : user;
    }

    [[nodiscard]] bool has_first_argument(std::string_view word) const {
        const std::string command = content_of(folder / "cmdline");
        const std::vector<std::string_view> words = topology::split(command, '\0');
        return words.size() > 1 && words[1] == word;
    }
};

std::optional<Process> read_process(const std::filesystem::path& folder) {
    // The fields of proc_pid_stat(5) that follow the name.
    enum Field { state = 0, terminal = 4, flags = 6, first_time = 11, last_time = 14 };
    constexpr int64_t kernel_thread_flag = 0x00200000;
    const std::string line = content_of(folder / "stat");
    const size_t open = line.find('(');
    const size_t close = line.rfind(") ");
    if (open == std::string::npos || close == std::string::npos) return std::nullopt;
    const std::vector<std::string_view> fields = topology::split(std::string_view(line).substr(close + 2), ' ');
    if (fields.size() <= last_time) return std::nullopt;
    const auto number = [&](size_t field) { return topology::whole_number(fields[field]).value_or(0); };
    int64_t ticks = 0;
    for (size_t field = first_time; field <= last_time; ++field) ticks += number(field);
    return Process{folder,
                   line.substr(open + 1, close - open - 1),
                   line[close + 2 + state],
                   static_cast<dev_t>(number(terminal)),
                   (number(flags) & kernel_thread_flag) != 0,
                   ticks};
}

bool belongs_to_job(const Process& process) {
    constexpr std::array launchers = {"orted", "prted", "mpirun", "mpiexec", "orterun", "prterun", "hydra_pmi_proxy"};
    // One slurmstepd runs for ever, to keep Slurm's control group.
    if (process.name == "slurmstepd") return !process.has_first_argument("infinity");
    if (process.name == "yuba") return !process.has_first_argument("power");
    return std::ranges::count(launchers, process.name.substr(0, process.name.find('.'))) != 0;
}

// What it merely shares with the first process came from outside, as in a container.
bool belongs_to_login(const Process& process, const Process& first) {
    constexpr int64_t first_human_user = 1000;  // below are such users as the one that shows the login screen
    if (major(process.terminal) == UNIX98_PTY_SLAVE_MAJOR && process.terminal != first.terminal) return true;
    const std::optional<int64_t> user = process.login_user();
    return user && (*user == 0 || *user >= first_human_user) && user != first.login_user();
}

// Empty if the process may be put to sleep.
std::string_view role_of(const Process& process, const Process& first) {
    if (process.is_kernel_thread || process.state == 'Z') return "";
    if (process.name == "slurmctld") return "Slurm's controller";
    if (belongs_to_job(process)) return job_role;
    if (belongs_to_login(process, first)) return "a login";
    return process.state == 'D' ? "disk work" : "";
}

}  // namespace

Activity survey_activity(const std::vector<std::string>& ignored_programs, const std::string& proc) {
    const std::optional<Process> first = read_process(std::filesystem::path(proc) / "1");
    if (!first) throw Error("cannot see other users' processes in {}; run the agent as root", proc);
    const std::filesystem::path self = std::filesystem::read_symlink(std::filesystem::path(proc) / "self");
    Activity activity;
    int64_t ticks = 0;
    for (const std::filesystem::directory_entry& entry : std::filesystem::directory_iterator(proc)) {
        const std::string id = entry.path().filename();
        if (id == self || !topology::whole_number(id)) continue;
        const std::optional<Process> process = read_process(entry);
        // Anybody can keep ksoftirqd busy, by sending packets.
        if (!process || (process->is_kernel_thread && process->name.starts_with("ksoftirqd"))) continue;
        ticks += process->ticks;
        const auto names_it = [&](const std::string& name) { return name.substr(0, name_length) == process->name; };
        if (std::ranges::any_of(ignored_programs, names_it)) continue;
        const std::string_view role = role_of(*process, *first);
        activity.has_job = activity.has_job || role == job_role;
        if (activity.occupant.empty() && !role.empty())
            activity.occupant = fmt::format("{} ({}, process {})", role, process->name, id);
    }
    activity.processor_time = Duration(std::chrono::seconds(1)) / sysconf(_SC_CLK_TCK) * ticks;
    return activity;
}

// Processor time comes in ticks, so a stretch shorter than `shortest` counts as that long, and is kept open.
double LoadMeter::measure(Duration processor_time, Time now) {
    constexpr Duration shortest = std::chrono::seconds(1);
    const double load =
        std::max(0.0, in_seconds(processor_time - used_) / in_seconds(std::max(now - since_, shortest)));
    if (now - since_ < shortest) return std::max(load, last_load_);
    used_ = processor_time;
    since_ = now;
    return last_load_ = load;
}

}  // namespace yuba::power
