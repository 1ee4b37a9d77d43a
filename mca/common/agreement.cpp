#include "common/agreement.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <filesystem>
#include <sstream>

#include "base/error.h"
#include "common/component.h"
#include "common/modex.h"

namespace yuba::mca {
namespace {

constexpr std::array optional_frameworks = {"coll", "topo", "osc"};

// Open MPI loads some frameworks only at their first use, when it is too late to stop cleanly.
void require_loadable(std::string_view framework) {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&require_loadable), &self);
    const auto file = std::filesystem::path(self.dli_fname).replace_filename(fmt::format("mca_{}_yuba.so", framework));
    void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr)
        throw Error("{}/yuba is asked for, but cannot be loaded on this host: {}", framework, dlerror());
    dlclose(handle);
}

}  // namespace

void require_components() {
    for (const char* framework : optional_frameworks) {
        if (is_asked_for(framework)) require_loadable(framework);
    }
}

void publish_terms(std::string_view framework, std::initializer_list<std::string_view> settings) {
    std::string terms = fmt::format("Yuba {}\n", YUBA_VERSION);
    for (const char* other : optional_frameworks) {
        terms += fmt::format("{}/yuba {}\n", other, is_asked_for(other) ? "on" : "off");
    }
    for (const Setting& setting : setting_table()) {
        if (std::ranges::count(settings, setting.name) == 0) continue;
        const std::optional<SettingValue> given = setting_from_anywhere(setting);
        terms += fmt::format("YUBA_{}={}\n", boost::to_upper_copy(std::string(setting.name)),
                             boost::to_lower_copy(boost::trim_copy(given ? given->text : setting.default_text)));
    }
    publish(framework, terms);
}

void require_same_terms(std::string_view framework) {
    const int next_rank = (ompi_comm_rank(MPI_COMM_WORLD) + 1) % ompi_comm_size(MPI_COMM_WORLD);
    require_same_terms(framework, *ompi_comm_peer_lookup(MPI_COMM_WORLD, next_rank));
}

void require_same_terms(std::string_view framework, ompi_proc_t& other) {
    ompi_proc_t& self = *ompi_proc_local();
    if (&other == &self) return;

    const std::optional<std::string> terms = look_up(other, framework);
    if (!terms) {
        throw Error(
            "{} runs {}/yuba, but {} does not: mca_{}_yuba.so is missing there, turned off or of another version",
            name_of(self), framework, name_of(other), framework);
    }
    std::istringstream ours(look_up(self, framework).value_or(""));
    std::istringstream theirs(*terms);
    for (std::string our, their; std::getline(ours, our) && std::getline(theirs, their);) {
        if (our != their) throw Error("{} has {}, but {} has {}", name_of(self), our, name_of(other), their);
    }
}

}  // namespace yuba::mca
