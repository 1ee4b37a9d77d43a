#include "cli/given_settings.h"

#include <boost/algorithm/string/case_conv.hpp>
#include <map>

#include "cli/assignments.h"

namespace yuba::cli {
namespace {

using Values = std::map<std::string, SettingValue>;

std::optional<SettingValue> first_set(const Values& values, std::initializer_list<std::string> variables) {
    for (const std::string& variable : variables) {
        const auto found = values.find(variable);
        if (found != values.end() && !found->second.text.empty()) return found->second;
    }
    return std::nullopt;
}

}  // namespace

SettingSource given_settings(std::span<const std::string> mpirun_arguments, Via via) {
    Values variables;
    Values in_files;
    for (const Assignment& given : find_assignments(mpirun_arguments)) {
        if (!given.is_setting()) continue;
        // Open MPI 5's mpirun exports what its files say.
        if (given.source >= Assignment::Source::environment || given.is_exported || MPI_RELEASE >= 5) {
            variables[given.variable] = {given.value, given.variable};
        } else if (via == Via::pml) {  // the provider reads no file of Open MPI's
            in_files[given.variable] = {given.value, given.origin};
        }
    }
    return [variables, in_files](const Setting& setting) {
        const std::string parameter = mca_variable("yuba_") + setting.name;
        const std::string plain = "YUBA_" + boost::to_upper_copy(std::string(setting.name));
        const std::optional<SettingValue> value = first_set(variables, {parameter, "FI_" + plain, plain});
        return value ? value : first_set(in_files, {parameter});
    };
}

}  // namespace yuba::cli
