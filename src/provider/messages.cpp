#include "provider/messages.h"

#include "provider/endpoint.h"

namespace yuba::provider {
namespace {

using endpoint::Envelope;
using endpoint::Space;

constexpr uint64_t allowed_receive_flags = FI_COMPLETION | FI_MORE;
constexpr uint64_t search_flags = FI_PEEK | FI_CLAIM | FI_DISCARD;

uint64_t or_zero(uint64_t bits = 0) { return bits; }

// libfabric's calls of one space. They differ only in that the tagged ones take a `tag`, and for receives also the
// bits to `ignore`; so each of those is a pack of one parameter or of none.
template <Space space, typename Message, typename... Tag>
struct Calls {
    static Envelope envelope(Tag... tag) { return {.key = or_zero(tag...), .space = space}; }

    static Envelope envelope_with(uint64_t data, Tag... tag) {
        return {or_zero(tag...), static_cast<uint32_t>(data), true, space};
    }

    static ssize_t send_pieces(fid_ep* handle, const iovec* pieces, void** /*descriptors*/, size_t count,
                               fi_addr_t destination, Tag... tag, void* context) {
        Endpoint& self = Endpoint::of(handle);
        return self.send({{pieces, count}, destination, envelope(tag...), context, self.send_flags()});
    }

    static ssize_t send(fid_ep* handle, const void* base, size_t size, void* /*descriptor*/, fi_addr_t destination,
                        Tag... tag, void* context) {
        const iovec piece = piece_at(base, size);
        return send_pieces(handle, &piece, nullptr, 1, destination, tag..., context);
    }

    static ssize_t send_with_data(fid_ep* handle, const void* base, size_t size, void* /*descriptor*/, uint64_t data,
                                  fi_addr_t destination, Tag... tag, void* context) {
        Endpoint& self = Endpoint::of(handle);
        const iovec piece = piece_at(base, size);
        return self.send({{&piece, 1}, destination, envelope_with(data, tag...), context, self.send_flags()});
    }

    static ssize_t inject(fid_ep* handle, const void* base, size_t size, fi_addr_t destination, Tag... tag) {
        const iovec piece = piece_at(base, size);
        return Endpoint::of(handle).send({{&piece, 1}, destination, envelope(tag...), nullptr, FI_INJECT});
    }

    static ssize_t inject_with_data(fid_ep* handle, const void* base, size_t size, uint64_t data, fi_addr_t destination,
                                    Tag... tag) {
        const iovec piece = piece_at(base, size);
        return Endpoint::of(handle).send({{&piece, 1}, destination, envelope_with(data, tag...), nullptr, FI_INJECT});
    }

    static ssize_t send_message(fid_ep* handle, const Message* message, uint64_t flags) {
        if ((flags & ~allowed_send_flags) != 0) return -FI_EBADFLAGS;
        const std::optional<uint32_t> data = data_if_flagged(message->data, flags);
        Envelope envelope{0, data.value_or(0), data.has_value(), space};
        if constexpr (space == Space::tagged) envelope.key = message->tag;
        Endpoint& self = Endpoint::of(handle);
        return self.send({{message->msg_iov, message->iov_count},
                          message->addr,
                          envelope,
                          message->context,
                          self.send_flags(flags)});
    }

    static ssize_t receive_pieces(fid_ep* handle, const iovec* pieces, void** /*descriptors*/, size_t count,
                                  fi_addr_t source, Tag... tag, Tag... ignore, void* context) {
        Endpoint& self = Endpoint::of(handle);
        return self.receive(
            {{pieces, count}, source, or_zero(tag...), or_zero(ignore...), space, context, self.receive_flags()});
    }

    static ssize_t receive(fid_ep* handle, void* base, size_t size, void* /*descriptor*/, fi_addr_t source, Tag... tag,
                           Tag... ignore, void* context) {
        const iovec piece{base, size};
        return receive_pieces(handle, &piece, nullptr, 1, source, tag..., ignore..., context);
    }

    static ssize_t receive_message(fid_ep* handle, const Message* message, uint64_t flags) {
        if ((flags & ~(allowed_receive_flags | (space == Space::tagged ? search_flags : FI_MULTI_RECV))) != 0)
            return -FI_EBADFLAGS;
        Endpoint& self = Endpoint::of(handle);
        ReceiveRequest request{{message->msg_iov, message->iov_count},
                               message->addr,
                               0,
                               0,
                               space,
                               message->context,
                               self.receive_flags(flags)};
        if constexpr (space == Space::tagged) {
            request.tag = message->tag;
            request.ignore = message->ignore;
        }
        return self.receive(request);
    }

    static constexpr auto fill = [](auto& table) {
        table.recv = callback<receive>;
        table.recvv = callback<receive_pieces>;
        table.recvmsg = callback<receive_message>;
        table.send = callback<send>;
        table.sendv = callback<send_pieces>;
        table.sendmsg = callback<send_message>;
        table.inject = callback<inject>;
        table.senddata = callback<send_with_data>;
        table.injectdata = callback<inject_with_data>;
    };
};

}  // namespace

constinit fi_ops_tagged tagged_operations =
    operations<fi_ops_tagged>(Calls<Space::tagged, fi_msg_tagged, uint64_t>::fill);
constinit fi_ops_msg untagged_operations = operations<fi_ops_msg>(Calls<Space::untagged, fi_msg>::fill);

}  // namespace yuba::provider
