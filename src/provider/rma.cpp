#include "provider/rma.h"

#include "provider/endpoint.h"

namespace yuba::provider {
namespace {

using endpoint::Action;

// Reads and writes differ only in which way their pieces go.
template <Action action>
struct Transfers {
    static ssize_t start(fid_ep* handle, Pieces pieces, fi_addr_t target, uint64_t address, uint64_t key, void* context,
                         uint64_t flags, std::optional<uint32_t> data = {}) {
        AccessRequest request{
            .target = target, .intent = {action, {}, key, address, data}, .context = context, .flags = flags};
        (action == Action::read ? request.result : request.operands) = pieces;
        return Endpoint::of(handle).access(request);
    }

    static ssize_t with_pieces(fid_ep* handle, const iovec* pieces, void** /*descriptors*/, size_t count,
                               fi_addr_t target, uint64_t address, uint64_t key, void* context) {
        return start(handle, {pieces, count}, target, address, key, context, Endpoint::of(handle).send_flags());
    }

    using Base = std::conditional_t<action == Action::read, void*, const void*>;
    static ssize_t with_block(fid_ep* handle, Base base, size_t size, void* /*descriptor*/, fi_addr_t target,
                              uint64_t address, uint64_t key, void* context) {
        const iovec piece = piece_at(base, size);
        return with_pieces(handle, &piece, nullptr, 1, target, address, key, context);
    }

    static ssize_t with_message(fid_ep* handle, const fi_msg_rma* message, uint64_t flags) {
        if ((flags & ~allowed_send_flags) != 0) return -FI_EBADFLAGS;
        const Pieces pieces(message->msg_iov, message->iov_count);
        if (message->rma_iov_count != 1 || message->rma_iov->len < total_size(pieces)) return -FI_EINVAL;
        return start(handle, pieces, message->addr, message->rma_iov->addr, message->rma_iov->key, message->context,
                     Endpoint::of(handle).send_flags(flags),
                     action == Action::write ? data_if_flagged(message->data, flags) : std::nullopt);
    }
};
using Reads = Transfers<Action::read>;
using Writes = Transfers<Action::write>;

ssize_t write_with_data(fid_ep* handle, const void* base, size_t size, void* /*descriptor*/, uint64_t data,
                        fi_addr_t target, uint64_t address, uint64_t key, void* context) {
    const iovec piece = piece_at(base, size);
    return Writes::start(handle, {&piece, 1}, target, address, key, context, Endpoint::of(handle).send_flags(), data);
}

ssize_t inject_write(fid_ep* handle, const void* base, size_t size, fi_addr_t target, uint64_t address, uint64_t key) {
    const iovec piece = piece_at(base, size);
    return Writes::start(handle, {&piece, 1}, target, address, key, nullptr, FI_INJECT);
}

ssize_t inject_write_with_data(fid_ep* handle, const void* base, size_t size, uint64_t data, fi_addr_t target,
                               uint64_t address, uint64_t key) {
    const iovec piece = piece_at(base, size);
    return Writes::start(handle, {&piece, 1}, target, address, key, nullptr, FI_INJECT, data);
}

}  // namespace

constinit fi_ops_rma rma_operations = operations<fi_ops_rma>([](auto& table) {
    table.read = callback<Reads::with_block>;
    table.readv = callback<Reads::with_pieces>;
    table.readmsg = callback<Reads::with_message>;
    table.write = callback<Writes::with_block>;
    table.writev = callback<Writes::with_pieces>;
    table.writemsg = callback<Writes::with_message>;
    table.inject = callback<inject_write>;
    table.writedata = callback<write_with_data>;
    table.injectdata = callback<inject_write_with_data>;
});

}  // namespace yuba::provider
