#include <rdma/fabric.h>
#include <rdma/providers/fi_prov.h>

#include "base/settings.h"
#include "provider/callback.h"
#include "provider/fabric.h"
#include "provider/info.h"

namespace yuba::provider {
namespace {

// Nothing to release: this also runs when a forked child exits, and must leave the parent's endpoints alone.
void clean_up() noexcept {}

// libfabric runs this in every process that has the provider on its path, so it starts nothing.
fi_provider* announce() {
    static fi_provider provider{
        .version = FI_VERSION(MAJOR_VERSION, MINOR_VERSION),
        // The core skips a provider that claims an older version than the application asks for.
        .fi_version = fi_version(),
        .context = {},
        .name = provider_name,
        .getinfo = callback<get_info>,
        .fabric = callback<Fabric::open>,
        .cleanup = clean_up,
    };
    for (const Setting& setting : setting_table()) {
        fi_param_define(&provider, setting.name, FI_PARAM_STRING, "%s (default: %s)", setting.help,
                        setting.default_text);
    }
    return &provider;
}

}  // namespace
}  // namespace yuba::provider

extern "C" fi_provider* fi_prov_ini() { return yuba::provider::callback<yuba::provider::announce>(); }
