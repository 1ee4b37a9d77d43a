#include "common/component.h"

#include <algorithm>
#include <array>
#include <string_view>

#include "base/error.h"
#include "common/fitness.h"

namespace yuba::mca {
namespace {

int parameter_index(const Setting& setting) { return mca_base_var_find(nullptr, nullptr, "yuba", setting.name); }

// Each component has its own copy of this file.
std::array<char, sizeof(mca_base_component_t::mca_type_name)> own_framework{};
void (*own_open)() = nullptr;

int open_if_fit() noexcept {
    const int result = guarded<int>(OMPI_ERROR, [] {
        const std::optional<std::string> misfit = find_misfit();
        if (!is_asked_for(own_framework.data())) return misfit ? OMPI_ERR_NOT_AVAILABLE : OMPI_SUCCESS;
        if (misfit) throw Error("mca_{}_yuba.so {}; build Yuba again for this one", own_framework.data(), *misfit);
        if (own_open != nullptr) own_open();
        return OMPI_SUCCESS;
    });
    // Open MPI would go on without the component, and it is too early to ask it to abort.
    if (result == OMPI_ERROR) std::_Exit(EXIT_FAILURE);
    return result;
}

}  // namespace

mca_base_component_t describe_component(mca_base_component_t framework, int (*declare)(), int (*close)(),
                                        void (*open)()) {
    std::string_view("yuba").copy(framework.mca_component_name, MCA_BASE_MAX_COMPONENT_NAME_LEN);
    framework.mca_component_major_version = OMPI_MAJOR_VERSION;
    framework.mca_component_minor_version = OMPI_MINOR_VERSION;
    framework.mca_component_release_version = OMPI_RELEASE_VERSION;
    std::ranges::copy(framework.mca_type_name, own_framework.begin());
    own_open = open;
    framework.mca_open_component = open_if_fit;
    framework.mca_register_component_params = declare;
    framework.mca_close_component = close;
    return framework;
}

bool is_asked_for(const std::string& framework) {
    const char* chosen = std::getenv(fmt::format("OMPI_MCA_{}", framework).c_str());
    if (chosen != nullptr && std::string_view(chosen) == "yuba") return true;

    // A component that has not been loaded has no parameters.
    const int* priority = nullptr;
    mca_base_var_get_value(mca_base_var_find("ompi", framework.c_str(), "yuba", "priority"),
                           static_cast<void*>(&priority), nullptr, nullptr);
    if (priority != nullptr) return *priority > 0;
    const char* given = std::getenv(fmt::format("OMPI_MCA_{}_yuba_priority", framework).c_str());
    return given != nullptr && std::strtol(given, nullptr, 0) > 0;
}

void declare_priority(const mca_base_component_t& component, const char* help, int& priority) {
    mca_base_component_var_register(&component, "priority", help, MCA_BASE_VAR_TYPE_INT, nullptr, 0,
                                    mca_base_var_flag_t{}, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY, &priority);
}

void declare_settings() {
    // Open MPI reads and frees these until the process ends, which is why the components are never unloaded.
    static auto* const texts = new std::vector<char*>(setting_table().size());
    auto text = texts->begin();
    for (const Setting& setting : setting_table()) {
        if (parameter_index(setting) < 0) {
            *text = const_cast<char*>(setting.default_text);
            const int index = mca_base_var_register(
                "ompi", nullptr, "yuba", setting.name, setting.help, MCA_BASE_VAR_TYPE_STRING, nullptr, 0,
                mca_base_var_flag_t{}, OPAL_INFO_LVL_3, MCA_BASE_VAR_SCOPE_READONLY, static_cast<void*>(&*text));
            // ompi_info shows only what belongs to one of Open MPI's frameworks.
            mca_base_var_register_synonym(index, "ompi", "pml", "yuba", setting.name, mca_base_var_syn_flag_t{});
        }
        ++text;
    }
}

std::optional<SettingValue> setting_from_anywhere(const Setting& setting) {
    if (auto value = setting_from_environment(setting)) return value;
    const char** text = nullptr;
    mca_base_var_get_value(parameter_index(setting), static_cast<void*>(&text), nullptr, nullptr);
    if (text == nullptr || *text == nullptr) return std::nullopt;
    return SettingValue{*text, fmt::format("the MCA parameter yuba_{}", setting.name)};
}

Settings read_settings() { return load_settings(setting_from_anywhere); }

std::string name_of(ompi_proc_t& process) {
    const opal_process_name_t name = process.super.proc_name;
    const bool in_our_job = name.jobid == ompi_proc_local()->super.proc_name.jobid;
    return fmt::format("rank {}{} on {}", name.vpid, in_our_job ? "" : " of another job", host_of(process));
}

}  // namespace yuba::mca
