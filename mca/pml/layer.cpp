#include "pml/layer.h"

#include <cstdlib>
#include <memory>

#include "base/error.h"

namespace yuba::mca::pml {

void open_layer(bool concurrent_callers) {
    using endpoint::Threading;
    auto opened = std::make_unique<endpoint::Endpoint>(
        read_settings(), concurrent_callers ? Threading::concurrent : Threading::one_at_a_time);
    int result = OMPI_SUCCESS;
    // NOLINTNEXTLINE: Open MPI's macro
    OPAL_MODEX_SEND(result, OPAL_PMIX_GLOBAL, &mca_pml_yuba_component.pmlm_version, &opened->address(),
                    sizeof(link::Address));
    if (result != OMPI_SUCCESS) throw Error("cannot publish this rank's address: {}", opal_strerror(result));
    the_endpoint = opened.release();
}

void close_layer() {
    if (the_endpoint == nullptr) return;
    the_endpoint->close();
    delete std::exchange(the_endpoint, nullptr);
}

endpoint::Peer& meet(ompi_proc_t& process) {
    int result = OMPI_SUCCESS;
    uint8_t* bytes = nullptr;
    size_t size = 0;
    // NOLINTNEXTLINE: Open MPI's macro
    OPAL_MODEX_RECV(result, &mca_pml_yuba_component.pmlm_version, &process.super.proc_name, &bytes, &size);
    const std::unique_ptr<uint8_t, decltype(&std::free)> owner(bytes, std::free);
    if (result != OMPI_SUCCESS) throw Error("{} does not run on Yuba: it has published no address", name_of(process));

    endpoint::Peer& peer =
        the_endpoint->peer(link::Address::parse(std::as_bytes(std::span(bytes, size))), name_of(process));
    __atomic_store_n(&process.proc_endpoints[OMPI_PROC_ENDPOINT_TAG_PML], &peer, __ATOMIC_RELEASE);
    return peer;
}

}  // namespace yuba::mca::pml
