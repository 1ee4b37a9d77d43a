#include "host/doorbell.h"

#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <span>

#include "base/error.h"
#include "host/ip_address.h"

namespace yuba::host {
namespace {

SocketAddress address_of_bell(Doorbell::Name name) {
    std::array<char, 32> text{};
    return SocketAddress::abstract({text.data(), fmt::format_to(text.data(), "yuba-bell-{:016x}", name)});
}

// Returns false if the socket has too many rings unanswered, or the doorbell has.
bool send_ring(int socket, const SocketAddress& bell) {
    return sendto(socket, nullptr, 0, MSG_NOSIGNAL, bell.get(), bell.length) == 0 || errno != EAGAIN;
}

int open_datagram_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

// Rings leave by the socket of one of the process's own doorbells, which saves opening one each time.
class Clapper {
public:
    static Clapper& of_process() {
        static auto* const instance = new Clapper;  // background threads may still ring while the process exits
        return *instance;
    }

    void offer(const std::shared_ptr<const Descriptor>& socket) {
        const std::scoped_lock lock(mutex_);
        if (socket_.expired()) socket_ = socket;
    }
    std::shared_ptr<const Descriptor> borrow() {
        const std::scoped_lock lock(mutex_);
        return socket_.lock();
    }

private:
    std::mutex mutex_;
    std::weak_ptr<const Descriptor> socket_;
};

}  // namespace

Doorbell::Doorbell()
    : socket_(std::make_shared<const Descriptor>(Descriptor::checked("open a socket", open_datagram_socket))) {
    while (name_ == 0) checked(getrandom(&name_, sizeof name_, 0), "name a doorbell");
    const SocketAddress address = address_of_bell(name_);
    checked(bind(descriptor(), address.get(), address.length), "name a doorbell");
    Clapper::of_process().offer(socket_);
}

void Doorbell::ring(Name name) noexcept {
    const SocketAddress bell = address_of_bell(name);
    if (const auto own = Clapper::of_process().borrow(); own && send_ring(own->get(), bell)) return;
    // Not a Descriptor, which allocates. A socket without a name does no harm in a child that is forked just now.
    if (const int spare = open_datagram_socket(); spare >= 0) {
        send_ring(spare, bell);
        close(spare);
    }
}

bool Doorbell::answer() { return recv(descriptor(), nullptr, 0, 0) == 0; }

bool Bells::hang(const Doorbell& doorbell) {
    for (uint32_t hook = 0; hook < capacity; ++hook) {
        Doorbell::Name found = hooks_[hook].load();
        if (found == 0 ? !hooks_[hook].compare_exchange_strong(found, doorbell.name()) : found != doorbell.name())
            continue;
        for (uint32_t reach = reach_.load(); !reach_.compare_exchange_weak(reach, std::max(reach, hook + 1));) {
        }
        return true;
    }
    return false;
}

void Bells::take_down(const Doorbell& doorbell) {
    for (auto& hook : std::span(hooks_).first(std::min(reach_.load(), capacity))) {
        Doorbell::Name own = doorbell.name();
        hook.compare_exchange_strong(own, 0);
    }
}

void Bells::ring_each() noexcept {
    for (auto& hook : std::span(hooks_).first(std::min(reach_.exchange(0), capacity))) {
        if (const Doorbell::Name name = hook.exchange(0); name != 0) Doorbell::ring(name);
    }
}

}  // namespace yuba::host
