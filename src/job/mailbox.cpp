#include "job/mailbox.h"

#include <fmt/format.h>
#include <poll.h>
#include <sodium.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/error.h"
#include "host/ip_address.h"

namespace yuba::job {
namespace {

constexpr size_t longest_report = 128 * 1024;
constexpr int milliseconds_from_call_to_report = 1000;

host::SocketAddress address_for(const Key& key) {
    constexpr std::array<unsigned char, 8> purpose = {"mailbox"};
    std::array<unsigned char, crypto_generichash_BYTES_MIN> hash{};
    crypto_generichash(hash.data(), hash.size(), purpose.data(), purpose.size(), key.data(), key.size());

    return host::SocketAddress::abstract(fmt::format("yuba-job-{:02x}", fmt::join(hash, "")));
}

int open_socket() { return socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

bool is_same_user(const Descriptor& connection) {
    ucred peer{};
    socklen_t length = sizeof peer;
    return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 && peer.uid == geteuid();
}

}  // namespace

Mailbox::Mailbox(const Key& key) : listener_(Descriptor::checked("open a socket for reports", open_socket)) {
    const host::SocketAddress address = address_for(key);
    if (bind(listener_.get(), address.get(), address.length) != 0 || listen(listener_.get(), SOMAXCONN) != 0) {
        throw Error("cannot listen for reports: {}",
                    errno == EADDRINUSE ? "the job has this host under two names" : describe_errno(errno));
    }
}

std::vector<std::string> Mailbox::take_all() const {
    std::vector<std::string> reports;
    std::vector<char> buffer(longest_report);
    while (const Descriptor caller =
               Descriptor::from([&] { return accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC); })) {
        pollfd arrival{caller.get(), POLLIN, 0};
        if (!is_same_user(caller) || poll(&arrival, 1, milliseconds_from_call_to_report) != 1) continue;
        const ssize_t size = recv(caller.get(), buffer.data(), buffer.size(), 0);
        if (size > 0) reports.emplace_back(buffer.data(), size);
    }
    return reports;
}

bool Mailbox::post(const Key& key, std::string_view report) {
    const host::SocketAddress address = address_for(key);
    const Descriptor socket = Descriptor::from(open_socket);
    return report.size() <= longest_report && socket && connect(socket.get(), address.get(), address.length) == 0 &&
           is_same_user(socket) && send(socket.get(), report.data(), report.size(), MSG_NOSIGNAL) >= 0;
}

}  // namespace yuba::job
