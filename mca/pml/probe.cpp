#include "pml/probe.h"

#include "common/wait.h"
#include "pml/layer.h"

namespace yuba::mca::pml {
namespace {

// One probe. With `message`, it also claims what it finds.
struct Probe {
    ompi_communicator_t* communicator;
    endpoint::Pattern pattern;
    ompi_message_t** message;
    ompi_status_public_t* status;

    [[nodiscard]] bool look() const {
        const std::optional<endpoint::Arrival> arrival = message != nullptr ? claim() : the_endpoint->probe(pattern);
        if (arrival) describe(*arrival, arrival->size, status);
        return arrival.has_value();
    }

    [[nodiscard]] std::optional<endpoint::Arrival> claim() const {
        const std::optional<endpoint::Claim> claim = the_endpoint->claim(pattern);
        *message = claim ? ompi_message_alloc() : &ompi_message_null.message;
        if (!claim) return std::nullopt;
        if (*message == nullptr) throw std::bad_alloc();
        (*message)->comm = communicator;
        (*message)->req_ptr = claim->message;
        (*message)->peer = static_cast<int>(claim->arrival.envelope.data);
        (*message)->count = claim->arrival.size;
        retain(communicator);
        return claim->arrival;
    }

    [[nodiscard]] bool source_is_lost() const {
        return pattern.source != nullptr && the_endpoint->is_lost(*pattern.source);
    }

    int once(int* found) const {
        bool hit = look();
        if (!hit) {
            opal_progress();
            hit = look();
        }
        *found = hit ? 1 : 0;
        return MPI_SUCCESS;
    }

    [[nodiscard]] int until_found() const {
        bool hit = false;
        wait_until([&] {
            hit = look();
            return hit || source_is_lost();
        });
        return hit || look() ? MPI_SUCCESS : error_of(endpoint::Status::peer_lost);
    }
};

}  // namespace

int improbe(int source, int tag, ompi_communicator_t* communicator, int* found, ompi_message_t** message,
            ompi_status_public_t* status) noexcept {
    return entry_point([&] {
        return Probe{communicator, pattern_of(communicator, source, tag), message, status}.once(found);
    });
}

int mprobe(int source, int tag, ompi_communicator_t* communicator, ompi_message_t** message,
           ompi_status_public_t* status) noexcept {
    return entry_point([&] {
        return Probe{communicator, pattern_of(communicator, source, tag), message, status}.until_found();
    });
}

int iprobe(int source, int tag, ompi_communicator_t* communicator, int* found, ompi_status_public_t* status) noexcept {
    return improbe(source, tag, communicator, found, nullptr, status);
}

int probe(int source, int tag, ompi_communicator_t* communicator, ompi_status_public_t* status) noexcept {
    return mprobe(source, tag, communicator, nullptr, status);
}

}  // namespace yuba::mca::pml
