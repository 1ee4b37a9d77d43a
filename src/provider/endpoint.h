#pragma once

#include <rdma/fi_endpoint.h>
#include <sys/types.h>

#include "endpoint/endpoint.h"
#include "provider/accessor.h"
#include "provider/address_vector.h"
#include "provider/domain.h"
#include "provider/event_queue.h"
#include "provider/lookup.h"
#include "provider/peer_table.h"
#include "provider/receiver.h"
#include "provider/sender.h"
#include "provider/target.h"

namespace yuba::provider {

// A reliable, unconnected endpoint. Each has an engine's endpoint of its own.
class Endpoint final : public Object<Endpoint, fid_ep> {
public:
    static int open(fid_domain* domain, fi_info* info, fid_ep** result, void* context);

    [[nodiscard]] uint64_t send_flags(std::optional<uint64_t> given = {}) const {
        return sender_.reporting.flags(given);
    }
    [[nodiscard]] uint64_t receive_flags(std::optional<uint64_t> given = {}) const {
        return receiver_.reporting.flags(given);
    }

    // Inlined into each form of the call, whose constants settle most of these tests.
    [[gnu::always_inline]] ssize_t send(const SendRequest& request) {
        const auto lock = domain_->lock();
        if (!can_send_) return -FI_EOPBADSTATE;
        if (request.pieces.size() > iov_limit) return -FI_EINVAL;
        if ((request.flags & FI_INJECT) != 0 && total_size(request.pieces) > inject_size) return -FI_EMSGSIZE;
        return sender_.send(request);
    }

    ssize_t receive(const ReceiveRequest& request) {
        const auto lock = domain_->lock();
        if (!can_receive_) return -FI_EOPBADSTATE;
        if (request.pieces.size() > iov_limit) return -FI_EINVAL;
        return receiver_.receive(request);
    }

    ssize_t access(const AccessRequest& request) {
        const auto lock = domain_->lock();
        return can_access_ ? accessor_.access(request) : -FI_EOPBADSTATE;
    }

private:
    Endpoint(Domain& domain, const fi_info& info, void* context);

    static int close(fid_t handle);
    static int bind(fid_t handle, fid_t other, uint64_t flags);
    static int control(fid_t handle, int command, void* argument);
    static int get_name(fid_t handle, void* address, size_t* size);
    static int get_option(fid_t handle, int level, int name, void* value, size_t* size);
    static int set_option(fid_t handle, int level, int name, const void* value, size_t size);
    static ssize_t cancel(fid_t handle, void* context);

    int bind_addresses(AddressVector& addresses);
    int bind_completions(CompletionQueue& queue, uint64_t flags);
    int bind_counter(CompletionCounter& counter, uint64_t flags);
    std::array<std::pair<uint64_t, Tally*>, 6> tallies();
    int enable();

    static fi_ops object_operations;
    static fi_ops_ep endpoint_operations;
    static fi_ops_cm naming_operations;

    Dependence<Domain> domain_;
    Dependence<AddressVector> addresses_;
    Dependence<EventQueue> events_;
    uint64_t caps_;
    bool is_enabled_ = false;
    bool can_send_ = false;
    bool can_receive_ = false;
    bool can_access_ = false;
    endpoint::Endpoint engine_;
    PeerTable peers_;
    Sender sender_;
    Receiver receiver_;
    Accessor accessor_;
    Target target_;
    std::optional<NameDesk> desk_;
};

}  // namespace yuba::provider
