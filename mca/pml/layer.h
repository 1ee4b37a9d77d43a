#pragma once

#include <optional>

#include "common/engine.h"

// The process's endpoint, and how MPI's communicators, ranks and tags map onto it.
namespace yuba::mca::pml {

inline constexpr int max_tag = INT32_MAX;
inline constexpr uint32_t max_context = INT32_MAX;

// Null outside the time between Open MPI's selecting and finalizing this component.
inline endpoint::Endpoint* the_endpoint = nullptr;

// Opens the endpoint and publishes its address.
void open_layer(bool concurrent_callers);
void close_layer();

inline endpoint::Envelope envelope_of(const ompi_communicator_t* communicator, int tag) {
    return {.key = key_of(communicator, tag), .data = static_cast<uint32_t>(communicator->c_my_rank)};
}

// MPI_ANY_TAG leaves the sign bit to be matched, as the negative tags belong to the collectives.
inline endpoint::Pattern pattern_of(ompi_communicator_t* communicator, int source, int tag) {
    return {.source = source == MPI_ANY_SOURCE ? nullptr : &peer_of(communicator, source),
            .key = key_of(communicator, tag == MPI_ANY_TAG ? 0 : tag),
            .ignore = tag == MPI_ANY_TAG ? uint64_t{max_tag} : 0};
}

inline void describe(const endpoint::Arrival& arrival, size_t size, ompi_status_public_t* status) {
    if (status == MPI_STATUS_IGNORE) return;
    status->MPI_SOURCE = static_cast<int>(arrival.envelope.data);
    status->MPI_TAG = static_cast<int>(arrival.envelope.key);
    status->_ucount = size;
    status->_cancelled = 0;
}

inline int error_of(endpoint::Status status) {
    switch (status) {
        case endpoint::Status::truncated: return MPI_ERR_TRUNCATE;
        case endpoint::Status::peer_lost: return MPI_ERR_OTHER;
        default: return MPI_SUCCESS;
    }
}

}  // namespace yuba::mca::pml
