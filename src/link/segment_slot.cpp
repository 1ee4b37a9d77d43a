#include "link/segment_slot.h"

#include "host/sodium.h"
#include "link/parcel.h"
#include "link/sockets.h"

namespace yuba::link {
namespace {

Descriptor open_datagram_socket() {
    return Descriptor::checked("open a socket for shared memory",
                               [] { return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
}

}  // namespace

SegmentSlot::SegmentSlot() : socket_(open_datagram_socket()) {
    host::start_sodium();
    randombytes_buf(&ticket_, sizeof ticket_);
    const host::SocketAddress address = local_socket_address(ticket_.socket);
    checked(bind(socket_.get(), address.get(), address.length), "name a socket for shared memory");
}

// A socket for each, since what has not been taken counts against its sender's buffer.
void SegmentSlot::send(const Ticket& ticket, const host::Segment& segment) {
    const Descriptor sender = open_datagram_socket();
    const host::SocketAddress address = local_socket_address(ticket.socket);
    checked(connect(sender.get(), address.get(), address.length), "reach a rank on this host");
    Token secret = ticket.secret;
    Parcel parcel(secret.data(), secret.size());
    parcel.enclose(segment.file().get());
    checked(sendmsg(sender.get(), parcel.message(), MSG_NOSIGNAL), "pass shared memory to a rank on this host");
}

std::unique_ptr<host::Segment> SegmentSlot::take(size_t body_size) const {
    for (;;) {
        Token secret{};
        Parcel parcel(secret.data(), secret.size());
        parcel.expect_file();
        ssize_t received = 0;
        const Descriptor file = Descriptor::from([&] {
            received = recvmsg(socket_.get(), parcel.message(), MSG_CMSG_CLOEXEC);
            return received >= 0 ? parcel.enclosed_file() : -1;
        });
        checked(received, "receive shared memory");
        if (sodium_memcmp(secret.data(), ticket_.secret.data(), secret.size()) != 0) continue;
        // The kernel drops a descriptor that we have no room for.
        if (!file) throw Error("cannot receive shared memory: {}", SocketError(EMFILE).what());
        return host::Segment::attach(file, body_size);
    }
}

}  // namespace yuba::link
