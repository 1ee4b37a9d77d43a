#include "power/channel.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstddef>

#include "host/sodium.h"
#include "link/sockets.h"
#include "topology/text.h"

namespace yuba::power {
namespace {

const unsigned char* as_bytes(const void* data) { return static_cast<const unsigned char*>(data); }

}  // namespace

Key read_key(const std::string& path) {
    constexpr size_t shortest = 32;
    constexpr size_t longest = 4096;
    const Descriptor file = Descriptor::from([&] { return open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK); });
    struct stat status {};
    std::array<char, longest + 1> content{};
    const ssize_t size =
        file && fstat(file.get(), &status) == 0 ? read(file.get(), content.data(), content.size()) : -1;
    if (size < 0) {
        throw Error("cannot read the power key {}: {}{}", path, describe_errno(errno),
                    errno == EACCES ? "; ask to be added to its group" : "");
    }
    if ((status.st_mode & (S_IROTH | S_IWOTH)) != 0)
        throw Error("the power key {0} is open to all users; run chmod o= {0}", path);
    // A key in text may gain or lose a line end on its way to another host.
    const std::string_view secret = topology::trimmed({content.data(), static_cast<size_t>(size)}, " \t\r\n");
    if (secret.size() < shortest || size > ssize_t{longest})
        throw Error("the power key {} must hold {} to {} bytes", path, shortest, longest);
    host::start_sodium();
    Key key;
    crypto_generichash(key.data(), key.size(), as_bytes(secret.data()), secret.size(), nullptr, 0);
    return key;
}

std::string_view name_of(State state) {
    constexpr std::array names = {"idle", "busy", "held", "suspending", "unusable", "no agent", "mute", "asleep"};
    return names.at(static_cast<size_t>(state));
}

// It may quote the name that any user gave to a process.
std::string Record::printable_detail() const {
    std::string text(detail.begin(), std::ranges::find(detail, '\0'));
    std::ranges::replace_if(
        text, [](unsigned char letter) { return letter < ' ' || letter > '~'; }, '?');
    return text;
}

Seals::Seals(const Key& key, const host::IpAddress& agent) : key_(key) {
    crypto_generichash(last_seal_.data(), last_seal_.size(), agent.bytes().data(), agent.bytes().size(), nullptr, 0);
}

Record Seals::seal(uint8_t code, std::string_view detail) {
    Record record{.code = code};
    detail.copy(record.detail.data(), record.detail.size());
    randombytes_buf(record.nonce.data(), record.nonce.size());
    record.seal = last_seal_ = seal_for(record);
    return record;
}

void Seals::check(const Record& record) {
    if (record.magic != Record::own_magic) throw ProtocolError("another program or version is on the agents' port");
    if (crypto_verify_32(record.seal.data(), seal_for(record).data()) != 0)
        throw ProtocolError("its agent has another key");
    last_seal_ = record.seal;
}

std::array<unsigned char, 32> Seals::seal_for(const Record& record) const {
    std::array<unsigned char, 32> seal{};
    crypto_generichash_state state;
    crypto_generichash_init(&state, key_.data(), key_.size(), seal.size());
    crypto_generichash_update(&state, last_seal_.data(), last_seal_.size());
    crypto_generichash_update(&state, as_bytes(&record), offsetof(Record, seal));
    crypto_generichash_final(&state, seal.data(), seal.size());
    return seal;
}

Channel::Channel(Descriptor socket, const Key& key, const host::IpAddress& agent)
    : socket_(std::move(socket)), seals_(key, agent) {}

// The socket's buffer always has room for the few records of a call.
void Channel::send(uint8_t code, std::string_view detail) {
    const Record record = seals_.seal(code, detail);
    const ssize_t size = ::send(socket_.get(), &record, sizeof record, MSG_NOSIGNAL);
    if (size != sizeof record) throw link::SocketError(size < 0 ? errno : ENOBUFS);
}

std::optional<Record> Channel::receive() {
    const ssize_t size =
        recv(socket_.get(), reinterpret_cast<char*>(&incoming_) + incoming_size_, sizeof incoming_ - incoming_size_, 0);
    if (size < 0 && errno == EAGAIN) return std::nullopt;
    if (size <= 0) throw link::SocketError(size < 0 ? errno : ECONNRESET);
    incoming_size_ = (incoming_size_ + size) % sizeof incoming_;
    if (incoming_size_ != 0) return std::nullopt;
    seals_.check(incoming_);
    return incoming_;
}

Settings socket_settings(const Config& config) {
    Settings settings;
    settings.port_range = {config.port, config.port};
    settings.peer_timeout = std::chrono::ceil<std::chrono::seconds>(2 * config.hold_timeout);
    return settings;
}

}  // namespace yuba::power
