#include "common/engine.h"

#include "base/error.h"
#include "common/modex.h"

namespace yuba::mca {

void publish_address(const link::Address& address) {
    publish("address", {reinterpret_cast<const char*>(&address), sizeof address});
}

endpoint::Peer& meet(ompi_proc_t& process) {
    const std::optional<std::string> bytes = look_up(process, "address");
    if (!bytes) throw Error("{} does not run on Yuba: it has published no address", name_of(process));

    endpoint::Peer& peer =
        pml_endpoint()->peer(link::Address::parse(std::as_bytes(std::span(*bytes))), name_of(process));
    __atomic_store_n(&process.proc_endpoints[OMPI_PROC_ENDPOINT_TAG_PML], &peer, __ATOMIC_RELEASE);
    return peer;
}

}  // namespace yuba::mca
