#include "provider/lookup.h"

#include <netdb.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <thread>

#include "base/error.h"
#include "host/sodium.h"
#include "link/sockets.h"

namespace yuba::provider {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr const char* lookup_key_variable = "YUBA_KEY";
// Anyone who can reach the port may take an answer away and guess at leisure.
constexpr size_t shortest_key = 16;
constexpr auto pause_after_failure = 50ms;

struct Answer {
    std::array<unsigned char, crypto_secretbox_NONCEBYTES> nonce;
    std::array<unsigned char, crypto_secretbox_MACBYTES + sizeof(link::Address)> sealed;
};

std::string lookup_key() {
    const char* text = std::getenv(lookup_key_variable);
    std::string key = text != nullptr ? text : "";
    if (!key.empty() && key.size() < shortest_key)
        throw Error("{} must have at least {} characters", lookup_key_variable, shortest_key);
    return key;
}

std::array<unsigned char, crypto_secretbox_KEYBYTES> seal_of(const std::string& key) {
    host::start_sodium();
    const std::string text = "yuba lookup " + key;
    std::array<unsigned char, crypto_secretbox_KEYBYTES> seal{};
    crypto_generichash(seal.data(), seal.size(), reinterpret_cast<const unsigned char*>(text.data()), text.size(),
                       nullptr, 0);
    return seal;
}

bool leads_to_this_user(const Descriptor& socket) {
    ucred other{};
    socklen_t length = sizeof other;
    return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &other, &length) == 0 && other.uid == geteuid();
}

host::IpAddress ip_of(const Locator& locator) { return host::IpAddress({locator.ip.data(), locator.ip_size}); }

bool is_loopback(const host::IpAddress& ip) {
    return ip.is_v6() ? ip.text() == "::1" : ip.bytes()[0] == IN_LOOPBACKNET;
}

Answer ask(const Locator& locator, bool is_keyed, const Settings& settings, Clock::time_point deadline) {
    const Descriptor socket = link::start_connecting(
        is_keyed ? ip_of(locator).with_port(locator.port) : link::local_socket_address(locator.port), settings, {});
    Answer answer{};
    for (size_t size = 0; size < sizeof answer;) {
        pollfd readable{socket.get(), POLLIN, 0};
        poll(&readable, 1, 100);
        const ssize_t read = recv(socket.get(), reinterpret_cast<char*>(&answer) + size, sizeof answer - size, 0);
        if (read == 0) throw Error("it hung up");
        if (read < 0 && errno != EAGAIN) throw link::SocketError(errno);
        if (read < 0 && Clock::now() > deadline) throw link::SocketError(ETIMEDOUT);
        size += std::max<ssize_t>(read, 0);
    }
    if (!is_keyed && !leads_to_this_user(socket)) throw Error("another user answers");
    return answer;
}

}  // namespace

Locator Locator::of(const char* node, const char* service, bool is_numeric) {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    hints.ai_flags = is_numeric ? AI_NUMERICHOST : 0;
    addrinfo* list = nullptr;
    if (const int error = getaddrinfo(node != nullptr ? node : "127.0.0.1", service, &hints, &list)) {
        throw Error("cannot look up node \"{}\" and service \"{}\": {}", node != nullptr ? node : "",
                    service != nullptr ? service : "", gai_strerror(error));
    }
    const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> found(list, freeaddrinfo);
    const host::IpAddress ip = host::IpAddress::from(found->ai_addr).value();
    // An IPv6 address has its port in the same place.
    Locator locator{.ip_size = static_cast<uint8_t>(ip.bytes().size()),
                    .port = ntohs(reinterpret_cast<const sockaddr_in*>(found->ai_addr)->sin_port)};
    std::ranges::copy(ip.bytes(), locator.ip.begin());
    if (locator.port != 0 && lookup_key().empty() && !is_loopback(ip)) {
        throw Error("a service at {} needs the same secret in {} at both ends", ip.text(), lookup_key_variable);
    }
    return locator;
}

std::optional<Locator> Locator::in(const void* bytes, size_t size) {
    Locator locator;
    if (bytes == nullptr || size != sizeof locator) return std::nullopt;
    std::memcpy(&locator, bytes, size);
    const bool has_ip = locator.ip_size == host::IpAddress::v4_size || locator.ip_size == host::IpAddress::v6_size;
    return locator.kind == mark && has_ip ? std::optional(locator) : std::nullopt;
}

std::string Locator::describe() const { return fmt::format("service {} at {}", port, ip_of(*this).text()); }

link::Address Locator::resolve() const {
    if (port == 0) throw Error("an address names the node {} but no service", ip_of(*this).text());
    const std::string key = lookup_key();
    const Settings settings = load_settings();
    for (const auto deadline = Clock::now() + settings.peer_timeout;;
         std::this_thread::sleep_for(pause_after_failure)) {
        try {
            const Answer answer = ask(*this, !key.empty(), settings, deadline);
            std::array<unsigned char, sizeof(link::Address)> bytes{};
            if (crypto_secretbox_open_easy(bytes.data(), answer.sealed.data(), answer.sealed.size(),
                                           answer.nonce.data(), seal_of(key).data()) != 0) {
                throw Error("it has another {}", lookup_key_variable);
            }
            return link::Address::parse(std::as_bytes(std::span(bytes)));
        } catch (const Error& error) {
            const bool may_pass = dynamic_cast<const link::SocketError*>(&error) != nullptr;
            if (!may_pass || Clock::now() > deadline) throw Error("cannot find {}: {}", describe(), error.what());
        }
    }
}

NameDesk::NameDesk(uint16_t port, const link::Address& address) : address_(address), key_(lookup_key()) {
    Settings settings = load_settings();
    settings.port_range = {port, port};
    try {
        socket_ = key_.empty() ? link::listen_locally(port) : link::listen_on_tcp(settings).socket;
    } catch (const Error&) {
        throw Error("cannot offer service {}: its port is taken or reserved", port);
    }
    listen();
    loop_.start();
}

void NameDesk::listen() {
    watch_ = loop_.watch(socket_.get(), EPOLLIN, [this] { answer(); });
}

void NameDesk::answer() {
    const Descriptor caller =
        Descriptor::from([&] { return accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
    if (!caller) {
        watch_ = {};
        return loop_.run_after(pause_after_failure, [this] { listen(); });
    }
    if (key_.empty() && !leads_to_this_user(caller)) return;
    Answer answer{};
    randombytes_buf(answer.nonce.data(), answer.nonce.size());
    crypto_secretbox_easy(answer.sealed.data(), reinterpret_cast<const unsigned char*>(&address_), sizeof address_,
                          answer.nonce.data(), seal_of(key_).data());
    send(caller.get(), &answer, sizeof answer, MSG_NOSIGNAL);
}

}  // namespace yuba::provider
