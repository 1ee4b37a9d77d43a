#include "cli/mpirun_options.h"

#include <algorithm>
#include <utility>

namespace yuba::cli {
namespace {

// Knowing how many values each option takes is the only way to tell where the program's name stands.
size_t count_values(const MpirunOption& option) {
    if (option.is_one_of({"mca", "gmca", "omca", "gomca", "prtemca", "pmixmca", "gpmixmca"})) return 2;
    // clang-format off
    return option.is_one_of({
        "H", "N", "add-host", "add-hostfile", "am", "app", "bind-to", "c", "cartofile", "cf", "cpu-list", "cpu-set",
        "cpus-per-proc", "cpus-per-rank", "debugger", "default-hostfile", "display", "hnp", "host", "hostfile",
        "launch-agent", "machinefile", "map-by", "max-restarts", "max-vm-size", "n", "np", "npernode", "npersocket",
        "ompi-server", "output", "output-filename", "path", "personality", "ppr", "prefix", "preload-files",
        "rank-by", "rankfile", "report-events", "report-pid", "report-uri", "rf", "runtime-options", "sstore-load",
        "stdin", "timeout", "tune", "wd", "wdir", "with-ft", "x", "xml-file", "xterm"}) ? 1 : 0;
    // clang-format on
}

struct CommandLine {
    std::vector<MpirunOption> options;
    std::vector<size_t> programs;
};

CommandLine take_apart(std::span<const std::string> arguments) {
    CommandLine line;
    size_t program = 0;
    bool in_program = false;
    for (size_t i = 0; i < arguments.size(); ++i) {
        const std::string& word = arguments[i];
        if (word == ":") {
            ++program;
            in_program = false;
        } else if (in_program || word == "--" || !word.starts_with('-')) {
            const size_t name = word == "--" ? i + 1 : i;
            if (!std::exchange(in_program, true) && name < arguments.size()) line.programs.push_back(name);
        } else {
            // Open MPI 5 also takes --host=a,b.
            const size_t equals = word.find('=');
            const size_t dashes = word.starts_with("--") ? 2 : 1;
            MpirunOption option{word.substr(0, equals).substr(dashes), {}, i, 1, program};
            if (equals != std::string::npos) option.values.push_back(word.substr(equals + 1));
            for (const size_t count = count_values(option); option.values.size() < count; ++option.words) {
                if (++i == arguments.size()) return line;
                option.values.push_back(arguments[i]);
            }
            line.options.push_back(std::move(option));
        }
    }
    return line;
}

}  // namespace

bool MpirunOption::is_one_of(std::initializer_list<std::string_view> names) const {
    return std::ranges::find(names, name) != names.end();
}

std::vector<MpirunOption> find_mpirun_options(std::span<const std::string> arguments) {
    return take_apart(arguments).options;
}

std::vector<size_t> find_programs(std::span<const std::string> arguments) { return take_apart(arguments).programs; }

}  // namespace yuba::cli
