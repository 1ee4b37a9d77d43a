#include "cli/selection.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/error.h"
#include "base/settings.h"
#include "cli/assignments.h"
#include "job/job.h"

namespace yuba::cli {
namespace {

using Source = Assignment::Source;
using Names = std::vector<std::string>;

constexpr int tuned_priority = 30;  // of coll/tuned, which Yuba's collectives must beat

bool contains(const Names& names, std::string_view name) { return std::ranges::find(names, name) != names.end(); }

void add_once(Names& names, const Names& more) {
    for (const std::string& name : more) {
        if (!contains(names, name)) names.push_back(name);
    }
}

// Open MPI and libfabric both choose by a list: "a,b" for only these, "^a,b" for all others, and "" for all.
bool admits(std::string_view list, std::string_view name) {
    return list.empty() || contains(split_list(list, "^, "), name) != list.starts_with('^');
}

class Selector {
public:
    explicit Selector(std::span<const std::string> arguments) : assignments_(find_assignments(arguments)) {
        selection_.arguments.assign(arguments.begin(), arguments.end());
    }

    Selection select(Via via, const Variables& job) && {
        check_settings();
        check_installation(via);
        select_messaging(via);
        if (WITH_COMPONENTS) {
            select_collectives();
            offer("topo_yuba_priority", "100");
            offer("osc_yuba_priority", "200");  // osc/rdma has 101
        }
        describe_job(job);
        forward_variables();
        align_arguments();
        return std::move(selection_);
    }

private:
    void check_installation(Via via) {
        if (MPI_RELEASE == 0) return report("this Yuba was built without Open MPI, so it cannot select itself in one");
        if (!WITH_COMPONENTS && via == Via::pml) {
            return report("this Yuba was built without its Open MPI components; add --via provider");
        }
        std::vector plugins = {messaging_plugin(via)};
        if (WITH_COMPONENTS) plugins.insert(plugins.end(), {collective_plugin(), topology_plugin(), window_plugin()});
        add_once(selection_.problems, plugin_problems(plugins));
    }

    void select_messaging(Via via) {
        // What an earlier `yuba env` chose is ours to change.
        const std::string earlier = prevailing_value("FI_PROVIDER") == "yuba" ? "cm" : "yuba";
        std::erase_if(assignments_, [&](const Assignment& given) {
            return given.source == Source::environment && given.variable == mca_variable("pml") &&
                   (given.value == "yuba" || given.value == earlier);
        });
        choose(mca_variable("pml"), via == Via::pml ? "yuba" : "cm");
        if (via == Via::pml) return;

        choose(mca_variable("mtl"), "ofi");
        choose("FI_PROVIDER", "yuba");
        require_admitted(mca_variable("mtl_ofi_provider_include"), "yuba");
        require_admitted(mca_variable("opal_common_ofi_provider_include"), "yuba");
        extend_path("FI_PROVIDER_PATH", provider_folder());
        forwarded_ = {"FI_PROVIDER", "FI_PROVIDER_PATH"};
    }

    void select_collectives() {
        require_admitted(mca_variable("coll"), "yuba");

        const std::string priority = mca_variable("coll_yuba_priority");
        if (prevailing_value(priority).empty()) selection_.variables[priority] = "100";
        for (const Assignment& given : in_force(priority)) {
            int value = 0;
            std::from_chars(given.value.data(), given.value.data() + given.value.size(), value);
            if (value <= tuned_priority && !given.value.empty()) refuse(given);
        }

        // This path replaces Open MPI's own, and its search ends at the first folder that does not exist.
        const std::string path = mca_variable("mca_base_component_path");
        extend_path(path, component_folder(),
                    in_force(path).empty() ? Names{"SYSTEM_DEFAULT", "USER_DEFAULT"} : Names{"SYSTEM_DEFAULT"});
        // Open MPI 5 hands the short name to PMIx as well, which would complain of every file of ours.
        if (MPI_RELEASE >= 5) {
            selection_.variables[mca_variable("opal_mca_base_component_path")] = selection_.variables[path];
            selection_.variables.erase(path);
        }
    }

    // mpirun would pass these on unasked, but not to jobs that the ranks spawn.
    void describe_job(const Variables& job) {
        // What an earlier `yuba env` described is not this job.
        if (const std::string first(job::variable_prefix); !prevailing_value(first).empty())
            selection_.variables[first] = "";
        for (const auto& [variable, value] : job) {
            selection_.variables[variable] = value;
            forwarded_.push_back(variable);
        }
    }

    // For a component that is the user's to turn off.
    void offer(std::string_view name, const char* priority) {
        if (prevailing_value(mca_variable(name)).empty()) selection_.variables[mca_variable(name)] = priority;
    }

    // Tries each setting as the ranks would get it, by putting it in our own environment for a moment.
    void check_settings() {
        check_environment();
        for (const Assignment& given : assignments_) {
            if (!given.is_setting() || given.source == Source::environment) continue;
            const char* name = given.variable.c_str();
            const char* inherited = std::getenv(name);
            const std::string saved = inherited != nullptr ? inherited : "";
            setenv(name, given.value.c_str(), 1);
            check_environment();
            inherited != nullptr ? setenv(name, saved.c_str(), 1) : unsetenv(name);
        }
    }

    void check_environment() {
        for (const std::string& variable : unknown_setting_variables()) {
            report(fmt::format("{} names no setting; yuba info lists them", variable));
        }
        try {
            load_settings();
        } catch (const Error& error) {
            report(error.what());
        }
    }

    // Options -x would serve only one program of an MPMD job, and Open MPI 4 refuses them beside mca_base_env_list. So
    // there, unless the user has that list, we use the one behind tune files, and take over what those files export.
    void forward_variables() {
        Names from_tune_files;
        for (const Assignment& given : assignments_) {
            if (given.source == Source::environment && is_plain_setting(given.variable)) {
                forwarded_.push_back(given.variable);
            } else if (given.source == Source::tune_file && given.is_exported &&
                       !selection_.variables.contains(given.variable)) {
                from_tune_files.push_back(given.variable + '=' + given.value);
            }
        }
        const bool has_own_list = !in_force(mca_variable("mca_base_env_list")).empty();
        const bool is_version_4 = MPI_RELEASE < 5;
        const std::string list =
            mca_variable(has_own_list || !is_version_4 ? "mca_base_env_list" : "mca_base_env_list_internal");
        std::string separator =
            has_own_list && is_version_4 ? prevailing_value(mca_variable("mca_base_env_list_delimiter")) : "";
        if (separator.empty()) separator = ";";

        Names entries = split_list(prevailing_value(list), separator);
        // mpirun stops at a name that is not set, such as one that an earlier `yuba env` listed.
        const size_t stale = std::erase_if(entries, [](const std::string& entry) {
            return (is_plain_setting(entry) || entry.starts_with(job::variable_prefix)) &&
                   entry.find('=') == std::string::npos;
        });
        if (forwarded_.empty() && stale == 0) return;
        add_once(entries, forwarded_);
        if (is_version_4) add_once(entries, from_tune_files);
        selection_.variables[list] = fmt::to_string(fmt::join(entries, separator));
    }

    // mpirun's arguments beat the environment, so they must say the same.
    void align_arguments() {
        for (const Assignment& given : assignments_) {
            const auto ours = selection_.variables.find(given.variable);
            if (ours == selection_.variables.end() || ours->second == given.value) continue;
            if (given.source == Source::fixed) refuse(given);
            if (given.source == Source::argument) {
                selection_.arguments[given.argument] = (given.is_exported ? given.variable + '=' : "") + ours->second;
            }
        }
    }

    // Narrows a list of components or providers to one. A file's default gives way, but an express wish does not.
    void choose(const std::string& variable, const std::string& name) {
        for (const Assignment& given : in_force(variable)) {
            if (given.source != Source::defaults_file && !admits(given.value, name)) refuse(given);
        }
        selection_.variables[variable] = name;
    }

    void require_admitted(const std::string& variable, std::string_view name) {
        for (const Assignment& given : in_force(variable)) {
            if (!admits(given.value, name)) refuse(given);
        }
    }

    void extend_path(const std::string& variable, const std::string& first, const Names& last = {}) {
        Names folders = {first};
        for (const Assignment& given : in_force(variable)) add_once(folders, split_list(given.value, ":"));
        add_once(folders, last);
        selection_.variables[variable] = fmt::to_string(fmt::join(folders, ":"));
    }

    // The assignment that prevails, and any other among the arguments, which may hold for another program of the job.
    [[nodiscard]] std::vector<Assignment> in_force(std::string_view variable) const {
        std::vector<Assignment> found;
        for (const Assignment& given : assignments_) {
            if (given.variable != variable) continue;
            if (!found.empty() && found.back().source < Source::argument) found.clear();
            found.push_back(given);
        }
        return found;
    }

    [[nodiscard]] std::string prevailing_value(std::string_view variable) const {
        const std::vector<Assignment> found = in_force(variable);
        return found.empty() ? "" : found.back().value;
    }

    void refuse(const Assignment& given) {
        report(fmt::format("{} would deselect Yuba; remove it, or use plain mpirun", given.origin));
    }

    void report(const std::string& problem) { add_once(selection_.problems, {problem}); }

    std::vector<Assignment> assignments_;
    Names forwarded_;
    Selection selection_;
};

}  // namespace

Selection select_yuba(Via via, std::span<const std::string> mpirun_arguments, const Variables& job) {
    return Selector(mpirun_arguments).select(via, job);
}

}  // namespace yuba::cli
