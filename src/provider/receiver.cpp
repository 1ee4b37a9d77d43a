#include "provider/receiver.h"

#include <algorithm>

namespace yuba::provider {
namespace {

Completion failure(void* context, const endpoint::Pattern& pattern, int error) {
    return {.entry = {context, FI_RECV | flag_of(pattern.space), 0, nullptr, 0, pattern.key}, .error = error};
}

}  // namespace

// A buffer for many messages. Each but the last goes to a part that is split off its front. The parts may finish in any
// order, and whichever is last releases the buffer.
class Receiver::Multiple final : public Operation {
public:
    explicit Multiple(Receiver& owner) : Operation(owner), least_room_(std::max<size_t>(owner.least_room, 1)) {
        is_divisible = true;
    }

    endpoint::Receive* split_off(size_t size) noexcept override {
        if (size > buffer.size || buffer.size - size < least_room_) return nullptr;
        auto* part = new Part(*this);  // NOLINT(bugprone-unhandled-exception-at-new): as in on_finished
        part->buffer = {std::exchange(buffer.base, buffer.base + size), size};
        buffer.size -= size;
        ++unfinished_;
        return part;
    }

    // NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out, and a completion must not be lost
    void on_finished() noexcept override {
        receiver.posted_.erase(receiver.posted_.iterator_to(*this));
        conclude(*this);
    }

private:
    struct Part final : Operation {
        explicit Part(Multiple& whole) : Operation(whole.receiver), whole(whole) {
            context = whole.context;
            pattern = whole.pattern;
        }
        void on_finished() noexcept override {  // NOLINT(bugprone-exception-escape)
            whole.conclude(*this);
            delete this;
        }

        Multiple& whole;
    };

    void conclude(const Operation& part) {
        Completion completion = part.completion();
        completion.entry.buf = part.buffer.base;
        const bool is_last = --unfinished_ == 0;
        if (is_last) completion.entry.flags |= FI_MULTI_RECV;
        receiver.reporting.report(completion, is_last ? FI_COMPLETION : flags);
        receiver.tally.note(completion.error);
        if (is_last) delete this;
    }

    const size_t least_room_;
    std::atomic<size_t> unfinished_ = 1;
};

ssize_t Receiver::receive(const ReceiveRequest& request) {
    // The second half of a claim goes by its context alone: Open MPI passes a meaningless source.
    if ((request.flags & (FI_CLAIM | FI_DISCARD)) != 0 && (request.flags & FI_PEEK) == 0) [[unlikely]] {
        if ((request.flags & FI_CLAIM) == 0) return -FI_EBADFLAGS;
        const auto claim = claimed_by_context_.extract(request.context);
        if (!claim) return -FI_EINVAL;
        take_claimed(*claim.mapped(), request);
        return 0;
    }

    endpoint::Pattern pattern{nullptr, request.tag, request.ignore, request.space};
    if (is_directed_ && request.source != FI_ADDR_UNSPEC) {
        const Remote* remote = peers_.find(request.source);
        if (remote == nullptr) return -FI_EINVAL;
        pattern.source = remote->peer;
    }
    if ((request.flags & FI_PEEK) != 0) [[unlikely]] {
        const bool needs_context = (request.flags & (FI_CLAIM | FI_DISCARD)) == FI_CLAIM;
        if (needs_context && (request.context == nullptr || claimed_by_context_.contains(request.context))) {
            return -FI_EINVAL;
        }
        peek(pattern, request);
        return 0;
    }

    if ((request.flags & FI_MULTI_RECV) != 0 && request.space == endpoint::Space::untagged) [[unlikely]] {
        return receive_many(pattern, request);
    }

    Operation& operation = prepare(request);
    operation.pattern = pattern;
    if (engine_.receive(operation)) operation.on_finished();
    return 0;
}

ssize_t Receiver::receive_many(const endpoint::Pattern& pattern, const ReceiveRequest& request) {
    if (request.pieces.size() != 1) return -FI_EINVAL;
    auto& operation = *new Multiple(*this);
    operation.context = request.context;
    operation.flags = request.flags;
    operation.buffer = link::Buffer::at(request.pieces[0].iov_base, request.pieces[0].iov_len);
    operation.pattern = pattern;
    posted_.push_back(operation);
    if (engine_.receive(operation)) operation.on_finished();
    return 0;
}

ssize_t Receiver::cancel(const void* context) {
    const auto found = std::ranges::find(posted_, context, &Operation::context);
    if (found == posted_.end()) return -FI_ENOENT;
    engine_.cancel(*found);
    return 0;
}

Receiver::Operation& Receiver::prepare(const ReceiveRequest& request) {
    Single& operation = operations_.create(*this);
    operation.context = request.context;
    operation.flags = request.flags;
    operation.buffer = operation.pieces.buffer_of((request.flags & FI_DISCARD) != 0 ? Pieces() : request.pieces);
    posted_.push_back(operation);
    return operation;
}

// A miss is told by an error entry, not by the call's result.
void Receiver::peek(const endpoint::Pattern& pattern, const ReceiveRequest& request) {
    if (look(pattern, request)) return;
    engine_.progress();
    // Asked before the second look, lest the source's last message arrive in between.
    const bool is_hopeless = pattern.source != nullptr && engine_.is_lost(*pattern.source);
    if (look(pattern, request)) return;
    reporting.report(failure(request.context, pattern, is_hopeless ? FI_EHOSTUNREACH : FI_ENOMSG), FI_COMPLETION);
}

bool Receiver::look(const endpoint::Pattern& pattern, const ReceiveRequest& request) {
    if ((request.flags & (FI_CLAIM | FI_DISCARD)) == 0) {
        const auto arrival = engine_.probe(pattern);
        if (arrival) reporting.report(completion_of(request.context, *arrival), request.flags);
        return arrival.has_value();
    }
    const auto claim = engine_.claim(pattern);
    if (!claim) return false;
    if ((request.flags & FI_DISCARD) != 0) {
        take_claimed(*claim->message, request);
    } else {
        claimed_by_context_.emplace(request.context, claim->message);
        reporting.report(completion_of(request.context, claim->arrival), request.flags);
    }
    return true;
}

void Receiver::take_claimed(endpoint::Message& message, const ReceiveRequest& request) {
    Operation& operation = prepare(request);
    operation.pattern = {.key = request.tag};
    if (engine_.receive(message, operation)) operation.on_finished();
}

Completion Receiver::completion_of(void* context, const endpoint::Arrival& arrival) const {
    const endpoint::Envelope& envelope = arrival.envelope;
    const uint64_t flags = FI_RECV | flag_of(envelope.space) | (envelope.has_data ? FI_REMOTE_CQ_DATA : 0);
    return {.entry = {context, flags, arrival.size, nullptr, envelope.data, envelope.key},
            .source = reports_sources_ ? peers_.index_of(arrival.source) : FI_ADDR_NOTAVAIL};
}

inline Completion Receiver::Operation::completion() const {
    const bool has_arrived = status == endpoint::Status::ok || status == endpoint::Status::truncated;
    Completion completion =
        has_arrived ? receiver.completion_of(context, arrival) : failure(context, pattern, error_number(status));
    if (status == endpoint::Status::truncated && (flags & FI_DISCARD) == 0) [[unlikely]] {
        completion.entry.len = received();
        completion.overflow = arrival.size - received();
        completion.error = FI_ETRUNC;
    }
    return completion;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out, and a completion must not be lost
void Receiver::Single::on_finished() noexcept {
    const Completion outcome = completion();
    receiver.reporting.report(outcome, flags);
    receiver.tally.note(outcome.error);
    receiver.posted_.erase(receiver.posted_.iterator_to(*this));
    receiver.operations_.destroy(*this);
}

}  // namespace yuba::provider
