#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace yuba::cli {

// The variable that sets an MCA parameter.
std::string mca_variable(std::string_view parameter);

// A value that the user gives to a variable of the ranks' environment. MCA parameters go by their variables' names.
struct Assignment {
    enum class Source {
        defaults_file,  // such as mca-params.conf; the environment overrides it
        tune_file,      // likewise
        environment,
        argument,  // of mpirun
        fixed,     // beyond our reach to override, as in an application file
    };

    std::string variable;
    std::string value;
    Source source;
    std::string origin;        // how the user wrote it, and where
    size_t argument = 0;       // for Source::argument, the index of the one that ends with the value
    bool is_exported = false;  // by -x

    [[nodiscard]] bool is_setting() const;
};

// Those that begin with OMPI_ need no help to reach other hosts.
bool is_plain_setting(std::string_view variable);

// All that mpirun would take from its files, the environment and these arguments; of two, the later prevails.
std::vector<Assignment> find_assignments(std::span<const std::string> mpirun_arguments);

// The prevailing value of an MCA parameter that goes by these names, or "" if it has none.
std::string mca_value(std::span<const std::string> mpirun_arguments, std::initializer_list<std::string_view> names);

std::string mpi_configuration_folder();

std::string variable_or(const char* variable, const std::string& fallback);

// The non-empty items of a list.
std::vector<std::string> split_list(std::string_view list, const std::string& separators);

}  // namespace yuba::cli
