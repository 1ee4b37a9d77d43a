#include "common/engine.h"

#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace yuba::mca {
namespace {

std::string address_key() { return "yuba.address"; }

}  // namespace

void publish_address(const link::Address& address) {
    std::string key = address_key();
    int result = OMPI_SUCCESS;
    OPAL_MODEX_SEND_STRING(result, OPAL_PMIX_GLOBAL, key.data(), &address, sizeof address);  // NOLINT: Open MPI's macro
    if (result != OMPI_SUCCESS) throw Error("cannot publish this rank's address: {}", opal_strerror(result));
}

endpoint::Peer& meet(ompi_proc_t& process) {
    const std::string key = address_key();
    int result = OMPI_SUCCESS;
    uint8_t* bytes = nullptr;
    size_t size = 0;
    OPAL_MODEX_RECV_STRING(result, key.c_str(), &process.super.proc_name, &bytes, &size);  // NOLINT: Open MPI's macro
    const std::unique_ptr<uint8_t, decltype(&std::free)> owner(bytes, std::free);
    if (result != OMPI_SUCCESS) throw Error("{} does not run on Yuba: it has published no address", name_of(process));

    endpoint::Peer& peer =
        pml_endpoint()->peer(link::Address::parse(std::as_bytes(std::span(bytes, size))), name_of(process));
    __atomic_store_n(&process.proc_endpoints[OMPI_PROC_ENDPOINT_TAG_PML], &peer, __ATOMIC_RELEASE);
    return peer;
}

}  // namespace yuba::mca
