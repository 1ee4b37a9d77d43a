#include "provider/sender.h"

#include <algorithm>

namespace yuba::provider {

ssize_t Sender::start(Remote& remote, const SendRequest& request) {
    const size_t size = total_size(request.pieces);
    if (size > endpoint::max_message_size) return -FI_EMSGSIZE;
    const bool is_injected = (request.flags & FI_INJECT) != 0;
    const bool is_silent = (request.flags & FI_COMPLETION) == 0;
    // Only an injection may be refused: Open MPI cannot safely retry the acknowledgement of a synchronous send.
    if (is_injected && !remote.backlog.admits(request.envelope)) {
        engine_.progress();
        return -FI_EAGAIN;
    }

    Operation& operation = operations_.create(*this);
    operation.context = request.context;
    operation.flags = request.flags;
    operation.peer = remote.peer;
    operation.envelope = request.envelope;
    operation.unattended = is_silent;
    operation.until = (request.flags & FI_MATCH_COMPLETE) != 0    ? endpoint::Until::matched
                      : (request.flags & remote_completions) != 0 ? endpoint::Until::delivered
                                                                  : endpoint::Until::reusable;
    if (is_injected || (is_silent && size <= inject_size)) {
        copy_message(operation, request.pieces, remote.backlog);
    } else {
        operation.buffer = operation.pieces.buffer_of(request.pieces);
    }
    if (!engine_.send(operation)) return 0;

    // A failure that no completion can carry is the call's own.
    const int error = is_silent && request.context == nullptr ? error_number(operation.status) : 0;
    operation.on_finished();
    return -error;
}

void Sender::copy_message(Operation& operation, Pieces pieces, Backlog& backlog) {
    const size_t size = total_size(pieces);
    operation.buffer = {static_cast<std::byte*>(copies_.allocate(size)), size};
    gather(pieces, operation.buffer.base);
    operation.backlog_entry.envelope = operation.envelope;
    operation.backlog_entry.cost = sizeof operation + size;
    operation.backlog = &backlog;
    backlog.add(operation.backlog_entry);
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out, and a completion must not be lost
void Sender::Operation::on_finished() noexcept {
    if (backlog != nullptr) {
        backlog->remove(backlog_entry);
        sender.copies_.deallocate(buffer.base, buffer.size);
    }
    sender.report(context, flags, envelope.space, error_number(status));
    sender.operations_.destroy(*this);
}

}  // namespace yuba::provider
