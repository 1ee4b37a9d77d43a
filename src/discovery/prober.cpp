#include "discovery/prober.h"

#include <fmt/format.h>
#include <ifaddrs.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netpacket/packet.h>
#include <poll.h>
#include <sys/epoll.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <memory>
#include <set>

#include "discovery/speed.h"
#include "host/interfaces.h"

namespace yuba::discovery {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int probe_repeats = 3;
constexpr auto pause_after_probes = 40ms;
constexpr auto longest_measurement = 3s;
constexpr size_t buffer_size = 4 << 20;

struct Probe {
    Ticket ticket;
    Place from;
};

std::map<std::string, std::string> macs_by_interface() {
    constexpr size_t ethernet_octets = 6;
    ifaddrs* first = nullptr;
    checked(getifaddrs(&first), "list the network interfaces");
    const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(first, freeifaddrs);
    std::map<std::string, std::string> macs;
    for (const ifaddrs* entry = first; entry != nullptr; entry = entry->ifa_next) {
        if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_PACKET) continue;
        const auto* link = reinterpret_cast<const sockaddr_ll*>(entry->ifa_addr);
        // InfiniBand's run past the declared end of the array, where the C library has left room for them.
        const std::span octets(reinterpret_cast<const unsigned char*>(link) + offsetof(sockaddr_ll, sll_addr),
                               link->sll_halen);
        if (octets.size() >= ethernet_octets) macs[entry->ifa_name] = fmt::format("{:02x}", fmt::join(octets, ":"));
    }
    return macs;
}

std::vector<Attachment> list_attachments(const Settings& settings) {
    const std::vector<host::Interface> interfaces = host::list_interfaces();
    auto macs = macs_by_interface();
    std::vector<Attachment> attachments;
    for (const host::IpAddress& address : host::offered_addresses(interfaces, settings.interfaces)) {
        for (const host::Interface& interface : interfaces) {
            if (interface.address != address || interface.loopback) continue;
            const std::string device = interface.name.substr(0, interface.name.find(':'));  // less an alias's label
            attachments.push_back({device, address, interface.prefix_bits, macs[device]});
        }
    }
    return attachments;
}

void turn_on(const Descriptor& socket, int level, int name) {
    const int on = 1;
    checked(setsockopt(socket.get(), level, name, &on, sizeof on), "set a socket option");
}

// Its packets use this interface alone, and go to no router.
Descriptor open_socket_on(const Attachment& attachment, int type) {
    const int family = attachment.address.is_v6() ? AF_INET6 : AF_INET;
    Descriptor opened =
        Descriptor::checked("open a socket", [&] { return socket(family, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); });
    const std::string& device = attachment.interface;
    checked(setsockopt(opened.get(), SOL_SOCKET, SO_BINDTODEVICE, device.data(), device.size()),
            "tie a socket to an interface, which takes Linux 5.7");
    turn_on(opened, SOL_SOCKET, SO_DONTROUTE);
    if (family == AF_INET6) turn_on(opened, IPPROTO_IPV6, IPV6_V6ONLY);
    return opened;
}

// It takes probes for any of the host's addresses, since a miswired cable brings those of another interface.
Descriptor open_probe_socket(const Attachment& attachment, uint16_t port) {
    Descriptor socket = open_socket_on(attachment, SOCK_DGRAM);
    turn_on(socket, SOL_SOCKET, SO_REUSEADDR);
    constexpr std::array<unsigned char, host::IpAddress::v6_size> zeros{};
    const host::SocketAddress any = host::IpAddress({zeros.data(), attachment.address.bytes().size()}).with_port(port);
    checked(bind(socket.get(), any.get(), any.length), "listen for probes");
    return socket;
}

bool await(const Descriptor& socket, short events, Clock::time_point deadline) {
    pollfd wanted{socket.get(), events, 0};
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    return left > 0ms && poll(&wanted, 1, static_cast<int>(left.count())) == 1;
}

// The time is the kernel's, from when the last of the bytes came in, so it does not matter when we get the processor.
bool read_into(RateMeter& meter, const Descriptor& socket, std::span<char> buffer) {
    iovec data{buffer.data(), buffer.size()};
    alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
    msghdr message{nullptr, 0, &data, 1, control.data(), control.size(), 0};
    const ssize_t size = recvmsg(socket.get(), &message, MSG_TRUNC);
    if (size <= 0) return false;
    timespec time{};
    if (const cmsghdr* stamp = CMSG_FIRSTHDR(&message)) {
        std::memcpy(&time, CMSG_DATA(stamp), sizeof time);
    } else {
        clock_gettime(CLOCK_REALTIME, &time);
    }
    meter.arrived(std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec), size);
    return true;
}

// How much more than its payload a full TCP segment takes on an Ethernet.
double header_share(const Descriptor& socket) {
    constexpr double ethernet_header = 14;
    tcp_info info{};
    socklen_t length = sizeof info;
    checked(getsockopt(socket.get(), IPPROTO_TCP, TCP_INFO, &info, &length), "ask about a connection");
    return (info.tcpi_pmtu + ethernet_header) / info.tcpi_advmss;
}

}  // namespace

Prober::Prober(const Settings& settings, const Ticket& ticket, size_t host)
    : ticket_(ticket), host_(host), attachments_(list_attachments(settings)), listener_(link::listen_on_tcp(settings)) {
    for (const Attachment& attachment : attachments_) sockets_.push_back(open_probe_socket(attachment, port()));
    watch_ = server_.watch(listener_.socket.get(), EPOLLIN, [this] { serve_caller(); });
    server_.start();
}

Prober::~Prober() { server_.stop(); }

void Prober::probe(const std::vector<Target>& targets) const {
    for (int repeat = 0; repeat < probe_repeats && !targets.empty(); ++repeat) {
        for (const Target& target : targets) {
            const Probe probe{ticket_, {host_, target.attachment}};
            const host::SocketAddress address = target.address.with_port(target.port);
            // One that cannot be sent is not heard, which is the finding.
            sendto(sockets_.at(target.attachment).get(), &probe, sizeof probe, 0, address.get(), address.length);
        }
        std::this_thread::sleep_for(pause_after_probes);
    }
}

std::vector<Contact> Prober::heard() const {
    std::vector<Contact> contacts;
    for (size_t attachment = 0; attachment < sockets_.size(); ++attachment) {
        std::set<Place> senders;
        Probe probe{};
        for (ssize_t size = 0; (size = recv(sockets_[attachment].get(), &probe, sizeof probe, MSG_TRUNC)) >= 0;) {
            if (size == sizeof probe && probe.ticket == ticket_ && probe.from.host != host_) senders.insert(probe.from);
        }
        for (const Place from : senders) contacts.push_back({from, {host_, attachment}});
    }
    return contacts;
}

double Prober::measure(const Target& target) const {
    const Clock::time_point deadline = Clock::now() + longest_measurement;
    const Descriptor socket = open_socket_on(attachments_.at(target.attachment), SOCK_STREAM);
    turn_on(socket, SOL_SOCKET, SO_TIMESTAMPNS);
    const host::SocketAddress address = target.address.with_port(target.port);
    if ((connect(socket.get(), address.get(), address.length) != 0 && errno != EINPROGRESS) ||
        !await(socket, POLLOUT, deadline) || send(socket.get(), &ticket_, sizeof ticket_, MSG_NOSIGNAL) < 0) {
        return 0;
    }
    const double share = header_share(socket);
    const auto buffer = std::make_unique_for_overwrite<char[]>(buffer_size);
    RateMeter meter;
    while (!meter.has_enough() && await(socket, POLLIN, deadline) &&
           read_into(meter, socket, {buffer.get(), buffer_size})) {
    }
    return meter.rate() * share;
}

// Sends zeros until the caller hangs up.
void Prober::serve_caller() {
    const Descriptor caller = Descriptor::from(
        [&] { return accept4(listener_.socket.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
    Ticket ticket{};
    if (!caller || !await(caller, POLLIN, Clock::now() + longest_measurement / 3) ||
        recv(caller.get(), &ticket, sizeof ticket, 0) != sizeof ticket || ticket != ticket_) {
        return;
    }
    const std::vector<char> zeros(buffer_size / 16);
    const Clock::time_point deadline = Clock::now() + longest_measurement;
    while (await(caller, POLLOUT, deadline) && send(caller.get(), zeros.data(), zeros.size(), MSG_NOSIGNAL) > 0) {
    }
}

}  // namespace yuba::discovery
