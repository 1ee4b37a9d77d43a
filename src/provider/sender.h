#pragma once

#include <memory_resource>

#include "base/pool.h"
#include "endpoint/endpoint.h"
#include "provider/completion_queue.h"
#include "provider/io_vector.h"
#include "provider/peer_table.h"

namespace yuba::provider {

// What every form of send call comes down to.
struct SendRequest {
    Pieces pieces;
    fi_addr_t destination;
    endpoint::Envelope envelope;
    void* context;
    uint64_t flags;  // here FI_COMPLETION alone decides whether success is reported
};

// The sending half of an endpoint.
class Sender {
public:
    Sender(endpoint::Endpoint& engine, const PeerTable& peers) : engine_(engine), peers_(peers) {}

    [[gnu::always_inline]] ssize_t send(const SendRequest& request) {
        Remote* remote = peers_.find(request.destination);
        if (remote == nullptr) [[unlikely]] {
            return -FI_EINVAL;
        }
        if (request.pieces.size() == 1 && (request.flags & remote_completions) == 0) [[likely]] {
            const iovec& piece = request.pieces[0];
            if (engine_.try_send(*remote->peer, request.envelope,
                                 {static_cast<std::byte*>(piece.iov_base), piece.iov_len})) {
                report(request.context, request.flags, request.envelope.space, 0);
                return 0;
            }
        }
        return start(*remote, request);
    }

    Reporting reporting;
    Tally tally;

private:
    static constexpr uint64_t remote_completions = FI_TRANSMIT_COMPLETE | FI_DELIVERY_COMPLETE | FI_MATCH_COMPLETE;

    struct Operation final : endpoint::Send {
        explicit Operation(Sender& owner) : sender(owner) {}
        void on_finished() noexcept override;  // NOLINT(bugprone-exception-escape)

        Sender& sender;
        void* context = nullptr;
        uint64_t flags = 0;
        IoVector pieces;
        Backlog* backlog = nullptr;  // set if the buffer is our own copy
        Backlog::Entry backlog_entry;
    };

    ssize_t start(Remote& remote, const SendRequest& request);
    void copy_message(Operation& operation, Pieces pieces, Backlog& backlog);

    void report(void* context, uint64_t flags, endpoint::Space space, int error) const {
        reporting.report({.entry = {context, FI_SEND | flag_of(space), 0, nullptr, 0, 0}, .error = error}, flags);
        tally.note(error);
    }

    endpoint::Endpoint& engine_;
    const PeerTable& peers_;
    std::pmr::unsynchronized_pool_resource copies_{{.largest_required_pool_block = inject_size}};
    Pool<Operation> operations_;
};

}  // namespace yuba::provider
