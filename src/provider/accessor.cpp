#include "provider/accessor.h"

namespace yuba::provider {
namespace {

using endpoint::Action;

// Nobody waits for an injection, so without a bound a fast origin would fill its memory with them.
constexpr size_t max_injected = size_t{2} << 20U;

}  // namespace

int Accessor::check(const AccessRequest& request) {
    if (std::max({request.operands.size(), request.comparands.size(), request.result.size()}) > iov_limit)
        return -FI_EINVAL;
    const size_t operands = total_size(request.operands);
    const size_t size = std::max(operands, total_size(request.result));
    const bool is_update = request.intent.action == Action::update;
    if (size > (is_update ? endpoint::max_update_size : endpoint::max_message_size)) return -FI_EMSGSIZE;
    if ((request.flags & FI_INJECT) != 0 && operands > inject_size) return -FI_EMSGSIZE;
    if (!is_update) return 0;
    const endpoint::Atomic& atomic = request.intent.atomic;
    const bool fits = operands == (atomic.has_operands() ? size : 0) &&
                      total_size(request.comparands) == (atomic.has_comparands() ? size : 0) &&
                      (request.result.empty() || total_size(request.result) == size);
    return fits ? 0 : -FI_EINVAL;
}

ssize_t Accessor::access(const AccessRequest& request) {
    const Remote* remote = peers_.find(request.target);
    if (const int error = remote == nullptr ? -FI_EINVAL : check(request)) return error;
    const bool is_injected = (request.flags & FI_INJECT) != 0;
    if (is_injected && injected_ >= max_injected) {
        engine_.progress();
        return -FI_EAGAIN;
    }

    Operation& operation = operations_.create(*this);
    operation.context = request.context;
    operation.flags = (request.flags & FI_COMPLETION) | (request.intent.action == Action::update ? FI_ATOMIC : FI_RMA) |
                      (request.intent.action == Action::read || !request.result.empty() ? FI_READ : FI_WRITE);
    operation.peer = remote->peer;
    operation.intent = request.intent;
    operation.result = operation.pieces[0].buffer_of(request.result);
    if (is_injected) {
        copy_operands(operation, request);
    } else {
        operation.buffer = operation.pieces[1].buffer_of(request.operands);
        operation.comparands = operation.pieces[2].buffer_of(request.comparands);
    }
    if (!engine_.access(operation)) return 0;

    // A failure that nothing else can carry is the call's own.
    const bool is_silent = (request.flags & FI_COMPLETION) == 0 && request.context == nullptr &&
                           !((operation.flags & FI_READ) != 0 ? reads : writes).counter;
    const int error = is_silent ? error_number(operation.status) : 0;
    operation.on_finished();
    return -error;
}

void Accessor::copy_operands(Operation& operation, const AccessRequest& request) {
    const size_t size = total_size(request.operands);
    operation.copy.resize(size + total_size(request.comparands));
    std::byte* start = operation.copy.data();
    gather(request.comparands, gather(request.operands, start));
    operation.buffer = {start, size};
    operation.comparands = {start + size, operation.copy.size() - size};
    operation.cost = sizeof operation + operation.copy.size();
    injected_ += operation.cost;
}

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out, and a completion must not be lost
void Accessor::Operation::on_finished() noexcept {
    const int error = error_number(status);
    accessor.sending_.report({.entry = {context, flags & ~FI_COMPLETION, 0, nullptr, 0, 0}, .error = error}, flags);
    ((flags & FI_READ) != 0 ? accessor.reads : accessor.writes).note(error);
    accessor.injected_ -= cost;
    accessor.operations_.destroy(*this);
}

}  // namespace yuba::provider
