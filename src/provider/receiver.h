#pragma once

#include <boost/intrusive/list.hpp>
#include <unordered_map>

#include "base/pool.h"
#include "endpoint/endpoint.h"
#include "provider/completion_queue.h"
#include "provider/io_vector.h"
#include "provider/peer_table.h"

namespace yuba::provider {

// What every form of receive call comes down to.
struct ReceiveRequest {
    Pieces pieces;
    fi_addr_t source;
    uint64_t tag;
    uint64_t ignore;
    endpoint::Space space;
    void* context;
    uint64_t flags;  // here FI_COMPLETION alone decides whether success is reported
};

// The receiving half of an endpoint.
class Receiver {
public:
    Receiver(endpoint::Endpoint& engine, const PeerTable& peers, uint64_t caps)
        : engine_(engine),
          peers_(peers),
          is_directed_((caps & FI_DIRECTED_RECV) != 0),
          reports_sources_((caps & FI_SOURCE) != 0) {}

    ssize_t receive(const ReceiveRequest& request);
    ssize_t cancel(const void* context);

    Reporting reporting;
    Tally tally;
    size_t least_room = 64;  // a multi-receive buffer with less left is released

private:
    using PostedHook = boost::intrusive::list_member_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;

    struct Operation : endpoint::Receive {
        explicit Operation(Receiver& owner) : receiver(owner) {}
        [[nodiscard]] inline Completion completion() const;

        Receiver& receiver;
        void* context = nullptr;
        uint64_t flags = 0;
        PostedHook posted;

    protected:
        ~Operation() = default;
    };

    struct Single final : Operation {
        using Operation::Operation;
        void on_finished() noexcept override;  // NOLINT(bugprone-exception-escape)

        IoVector pieces;
    };
    class Multiple;

    ssize_t receive_many(const endpoint::Pattern& pattern, const ReceiveRequest& request);
    Operation& prepare(const ReceiveRequest& request);
    void peek(const endpoint::Pattern& pattern, const ReceiveRequest& request);
    bool look(const endpoint::Pattern& pattern, const ReceiveRequest& request);
    void take_claimed(endpoint::Message& message, const ReceiveRequest& request);
    [[nodiscard]] Completion completion_of(void* context, const endpoint::Arrival& arrival) const;

    endpoint::Endpoint& engine_;
    const PeerTable& peers_;
    bool is_directed_;
    bool reports_sources_;
    Pool<Single> operations_;
    boost::intrusive::list<Operation, boost::intrusive::member_hook<Operation, PostedHook, &Operation::posted>,
                           boost::intrusive::constant_time_size<false>>
        posted_;
    std::unordered_map<const void*, endpoint::Message*> claimed_by_context_;
};

}  // namespace yuba::provider
