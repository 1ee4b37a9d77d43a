#include "cli/assignments.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <fstream>

namespace yuba::cli {
namespace {

using Source = Assignment::Source;

// A file's lines, less comments. One that cannot be read has none: that is for mpirun to report.
std::vector<std::string> lines_of(const std::string& path) {
    std::vector<std::string> lines;
    std::error_code unreadable;
    if (!std::filesystem::is_regular_file(path, unreadable)) return lines;
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) lines.push_back(line.substr(0, line.find('#')));
    return lines;
}

std::string without_quotes(const std::string& text) { return boost::trim_copy_if(text, boost::is_any_of(" \t\r\"")); }

// mpirun takes every option with one dash or two.
bool is_option(std::string_view word, std::string_view name) {
    return word.starts_with('-') && word.substr(word.starts_with("--") ? 2 : 1) == name;
}

bool sets_parameter(std::string_view word) {
    return is_option(word, "mca") || is_option(word, "gmca") || is_option(word, "omca") || is_option(word, "gomca");
}

class Finder {
public:
    std::vector<Assignment> find(std::span<const std::string> arguments) && {
        const std::string system_folder = mpi_configuration_folder();
        const std::string usual_files = fmt::format("{}/.openmpi/mca-params.conf,{}/openmpi-mca-params.conf",
                                                    variable_or("HOME", ""), system_folder);
        read_files(variable_or("OMPI_MCA_mca_base_param_files", usual_files), Source::defaults_file);
        read_files(variable_or("OMPI_MCA_mca_base_envar_file_prefix", ""), Source::tune_file);
        read_files(system_folder + "/openmpi-mca-params-override.conf", Source::fixed);
        for (char** entry = environ; *entry != nullptr; ++entry) add_variable(*entry, Source::environment, *entry);
        read_options(arguments, Source::argument, "");
        for (size_t i = 0; i + 1 < arguments.size(); ++i) {
            if (is_option(arguments[i], "tune")) read_files(arguments[i + 1], Source::tune_file);
            if (is_option(arguments[i], "am")) read_files(arguments[i + 1], Source::defaults_file);
            if (is_option(arguments[i], "app")) read_file(arguments[i + 1], Source::fixed);
        }
        std::ranges::stable_sort(found_, {}, &Assignment::source);
        return std::move(found_);
    }

private:
    // Of the files in a list, the first prevails.
    void read_files(const std::string& list, Source source) {
        std::vector<std::string> paths = split_list(list, ",");
        std::ranges::reverse(paths);
        for (const std::string& path : paths) read_file(path, source);
    }

    void read_file(const std::string& path, Source source) {
        const std::string place = " in " + path;
        for (const std::string& text : lines_of(path)) {
            const std::string line = boost::trim_copy(text);
            const size_t equals = line.find('=');
            if (line.starts_with('-')) {
                read_options(split_list(line, " \t"), source, place);
            } else if (equals != std::string::npos) {
                add_parameter(boost::trim_copy(line.substr(0, equals)), line.substr(equals + 1), source, line + place);
            }
        }
    }

    // Like mpirun, this also takes a --mca that follows the program's name.
    void read_options(std::span<const std::string> words, Source source, const std::string& place) {
        for (size_t i = 0; i + 1 < words.size(); ++i) {
            const std::string& name = words[i + 1];
            if (sets_parameter(words[i]) && i + 2 < words.size()) {
                const std::string origin = fmt::format("{} {} {}{}", words[i], name, words[i + 2], place);
                add_parameter(name, words[i + 2], source, origin).argument = i + 2;
            } else if (is_option(words[i], "x")) {
                read_export(name, source, fmt::format("-x {}{}", name, place), i + 1);
            }
        }
    }

    void read_export(const std::string& word, Source source, const std::string& origin, size_t argument) {
        const bool has_value = word.find('=') != std::string::npos;
        const char* inherited = std::getenv(word.c_str());
        if (!has_value && (source != Source::tune_file || inherited == nullptr)) return;
        Assignment& assignment = add_variable(has_value ? word : word + '=' + inherited, source, origin);
        assignment.argument = argument;
        assignment.is_exported = true;
    }

    Assignment& add_parameter(const std::string& name, const std::string& value, Source source, std::string origin) {
        return add_variable(mca_variable(name) + '=' + without_quotes(value), source, std::move(origin));
    }

    Assignment& add_variable(std::string_view text, Source source, std::string origin) {
        const size_t equals = text.find('=');
        Assignment assignment{std::string(text.substr(0, equals)), std::string(text.substr(equals + 1)), source,
                              std::move(origin)};
        // A parameter has a second name, with its project in front, which beats the first.
        if (const std::string project = mca_variable("ompi_"); assignment.variable.starts_with(project)) {
            assignment.variable = mca_variable(assignment.variable.substr(project.size()));
            if (source >= Source::environment) assignment.source = Source::fixed;
        }
        return found_.emplace_back(std::move(assignment));
    }

    std::vector<Assignment> found_;
};

}  // namespace

std::string mca_variable(std::string_view parameter) { return fmt::format("OMPI_MCA_{}", parameter); }

bool is_plain_setting(std::string_view variable) {
    return variable.starts_with("YUBA_") || variable.starts_with("FI_YUBA_");
}

bool Assignment::is_setting() const {
    return is_plain_setting(variable) || variable.starts_with(mca_variable("yuba_"));
}

std::vector<Assignment> find_assignments(std::span<const std::string> mpirun_arguments) {
    return Finder().find(mpirun_arguments);
}

std::string mca_value(std::span<const std::string> mpirun_arguments, std::initializer_list<std::string_view> names) {
    std::string value;
    for (const Assignment& given : find_assignments(mpirun_arguments)) {
        const auto is_given = [&](std::string_view name) { return given.variable == mca_variable(name); };
        if (std::ranges::any_of(names, is_given)) value = given.value;
    }
    return value;
}

std::string mpi_configuration_folder() { return variable_or("OPAL_SYSCONFDIR", MPI_SYSCONFDIR); }

std::string variable_or(const char* variable, const std::string& fallback) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : fallback;
}

std::vector<std::string> split_list(std::string_view list, const std::string& separators) {
    std::vector<std::string> items;
    boost::split(items, list, boost::is_any_of(separators));
    std::erase(items, "");
    return items;
}

}  // namespace yuba::cli
