#include "common/component.h"

#include <string_view>

namespace yuba::mca {
namespace {

int parameter_index(const Setting& setting) { return mca_base_var_find(nullptr, nullptr, "yuba", setting.name); }

std::optional<SettingValue> setting_from_anywhere(const Setting& setting) {
    if (auto value = setting_from_environment(setting)) return value;
    const char** text = nullptr;
    mca_base_var_get_value(parameter_index(setting), static_cast<void*>(&text), nullptr, nullptr);
    if (text == nullptr || *text == nullptr) return std::nullopt;
    return SettingValue{*text, fmt::format("the MCA parameter yuba_{}", setting.name)};
}

}  // namespace

mca_base_component_t describe_component(mca_base_component_t framework, int (*declare)(), int (*close)()) {
    std::string_view("yuba").copy(framework.mca_component_name, MCA_BASE_MAX_COMPONENT_NAME_LEN);
    framework.mca_component_major_version = OMPI_MAJOR_VERSION;
    framework.mca_component_minor_version = OMPI_MINOR_VERSION;
    framework.mca_component_release_version = OMPI_RELEASE_VERSION;
    framework.mca_register_component_params = declare;
    framework.mca_close_component = close;
    return framework;
}

void declare_settings() {
    // Open MPI reads and frees these until the process ends, which is why the components are never unloaded.
    static auto* const texts = new std::vector<char*>(setting_table().size());
    auto text = texts->begin();
    for (const Setting& setting : setting_table()) {
        if (parameter_index(setting) < 0) {
            *text = const_cast<char*>(setting.default_text);
            mca_base_var_register("ompi", nullptr, "yuba", setting.name, setting.help, MCA_BASE_VAR_TYPE_STRING,
                                  nullptr, 0, mca_base_var_flag_t{}, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY,
                                  static_cast<void*>(&*text));
        }
        ++text;
    }
}

Settings read_settings() { return load_settings(setting_from_anywhere); }

std::string name_of(ompi_proc_t& process) {
    const opal_process_name_t name = process.super.proc_name;
    const bool in_our_job = name.jobid == ompi_proc_local()->super.proc_name.jobid;
    return fmt::format("rank {}{} on {}", name.vpid, in_our_job ? "" : " of another job",
                       opal_get_proc_hostname(&process.super));
}

}  // namespace yuba::mca
