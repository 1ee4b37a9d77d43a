#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "base/error.h"
#include "base/settings.h"
#include "power/config.h"

// A call to an agent is three records on a TCP connection: its challenge, the request and the reply. A hold lasts as
// long as the connection.
namespace yuba::power {

using Key = std::array<unsigned char, 32>;

// Throws an Error if the file is short, or open to all users.
Key read_key(const std::string& path);

enum class Request : uint8_t { status, hold, suspend, rejoin };

enum class State : uint8_t {
    idle,
    busy,
    held,
    suspending,
    unusable,
    // Only a caller finds these.
    no_agent,
    mute,
    asleep,
};

std::string_view name_of(State state);

struct Answer {
    State state;
    std::string detail{};
};

struct Record {
    static constexpr std::array<char, 7> own_magic = {'Y', 'U', 'B', 'A', 'P', 'W', '1'};

    std::array<char, 7> magic = own_magic;
    uint8_t code = 0;  // a Request, or in the reply a State
    std::array<char, 200> detail{};
    std::array<unsigned char, 16> nonce{};
    std::array<unsigned char, 32> seal{};

    [[nodiscard]] std::string printable_detail() const;
};
static_assert(sizeof(Record) == 256 && std::has_unique_object_representations_v<Record>);

// Seals and checks the records of one call, without I/O. A seal covers the agent's address and the seal before it, so
// a record is of no use in another call, or to another host.
class Seals {
public:
    Seals(const Key& key, const host::IpAddress& agent);

    Record seal(uint8_t code, std::string_view detail);
    // Throws a ProtocolError.
    void check(const Record& record);

private:
    [[nodiscard]] std::array<unsigned char, 32> seal_for(const Record& record) const;

    Key key_;
    std::array<unsigned char, 32> last_seal_{};
};

// One end of a call, on a socket that never blocks.
class Channel {
public:
    Channel(Descriptor socket, const Key& key, const host::IpAddress& agent);

    [[nodiscard]] int descriptor() const { return socket_.get(); }
    // These throw a link::SocketError once the connection has ended.
    void send(uint8_t code = 0, std::string_view detail = "");
    // Nothing until a whole record has come. Throws a ProtocolError if it is not genuine.
    std::optional<Record> receive();

private:
    Descriptor socket_;
    Seals seals_;
    Record incoming_;
    size_t incoming_size_ = 0;
};

// For link/sockets.h: the agents' port, and connections that the kernel ends after `hold_timeout` of silence.
Settings socket_settings(const Config& config);

}  // namespace yuba::power
