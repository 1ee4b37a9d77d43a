#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yuba::cli {

// One of mpirun's own options, as opposed to an argument of the user's program.
struct MpirunOption {
    std::string name;  // without its dashes
    std::vector<std::string> values;
    size_t argument = 0;  // the index of its first word
    size_t words = 1;
    size_t program = 0;  // which program of an MPMD job it stands before, from 0

    [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;
};

// The options among mpirun's arguments, in order. An application file is not opened.
std::vector<MpirunOption> find_mpirun_options(std::span<const std::string> arguments);

// The index of each program's name.
std::vector<size_t> find_programs(std::span<const std::string> arguments);

}  // namespace yuba::cli
