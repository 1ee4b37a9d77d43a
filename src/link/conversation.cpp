#include "link/conversation.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "link/parcel.h"
#include "link/sockets.h"

namespace yuba::link {
namespace {

bool carries_segment(const Greeting& greeting) {
    return greeting.step == Greeting::Step::proof || greeting.step == Greeting::Step::welcome;
}

}  // namespace

Conversation::Conversation(Station& station, Descriptor socket, bool local, const Call* call)
    : station_(station),
      socket_(std::move(socket)),
      handshake_(call == nullptr ? Handshake(station.address)
                                 : Handshake(station.address, call->peer, call->generation,
                                             call->wire ? call->wire->far_port : any_port)),
      local_(local),
      dialled_port_(call != nullptr ? call->port : any_port),
      dialled_(call != nullptr),
      hello_due_(dialled_) {}

void Conversation::watch(host::EventLoop::Task on_ready) {
    watch_ = station_.loop.watch(socket_.get(), EPOLLIN | EPOLLOUT | EPOLLET, std::move(on_ready));
}

void Conversation::advance() {
    if (std::exchange(hello_due_, false)) send(handshake_.hello());
    while (!handshake_.is_done() && receive()) {
        const std::optional<Greeting> reply = handshake_.answer(incoming_);
        if (local_ && carries_segment(incoming_)) {
            // The kernel drops a descriptor that we have no room for.
            if (!incoming_file_) throw SocketError(EMFILE);
            segment_ = host::Segment::attach(std::exchange(incoming_file_, {}), station_.segment->body_size());
        }
        if (reply) send(*reply);
    }
}

void Conversation::refuse() {
    const Greeting refusal{.step = Greeting::Step::refusal};
    ::send(socket_.get(), &refusal, sizeof refusal, MSG_NOSIGNAL);
}

Connection Conversation::take_connection() {
    watch_ = {};
    return {.peer = handshake_.peer(),
            .socket = local_ ? Descriptor() : std::move(socket_),
            .segment = std::move(segment_),
            .generation = handshake_.hello().generation,
            .port = dialled_ ? dialled_port_ : handshake_.hello().port,
            .dialled = dialled_};
}

void Conversation::send(const Greeting& greeting) {
    Parcel parcel(const_cast<Greeting*>(&greeting), sizeof greeting);
    if (local_ && carries_segment(greeting)) parcel.enclose(station_.segment->file().get());
    const ssize_t sent = sendmsg(socket_.get(), parcel.message(), MSG_NOSIGNAL);
    if (sent != sizeof greeting) throw SocketError(sent < 0 ? errno : ENOBUFS);
}

// Reads no further than the greeting, since frames may follow the last one.
bool Conversation::receive() {
    while (incoming_size_ < sizeof incoming_) {
        Parcel parcel(reinterpret_cast<char*>(&incoming_) + incoming_size_, sizeof incoming_ - incoming_size_);
        if (local_) parcel.expect_file();
        ssize_t received = 0;
        int error = 0;
        Descriptor file = Descriptor::from([&] {
            received = recvmsg(socket_.get(), parcel.message(), MSG_CMSG_CLOEXEC);
            error = errno;
            return received > 0 ? parcel.enclosed_file() : -1;
        });
        if (received < 0 && error == EAGAIN) return false;
        if (received <= 0) throw SocketError(received == 0 ? ECONNRESET : error);
        if (file) incoming_file_ = std::move(file);
        incoming_size_ += received;
    }
    incoming_size_ = 0;
    return true;
}

}  // namespace yuba::link
