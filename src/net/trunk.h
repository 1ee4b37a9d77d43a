#pragma once

#include <array>
#include <memory>
#include <vector>

#include "job/reports.h"
#include "net/crowding.h"
#include "net/packet_reader.h"
#include "net/wiring.h"

namespace yuba::net {

class Junction;

// Inside a job on a fabric the bits of a link::Name, and otherwise a link::EndpointId.
using Callsign = uint64_t;

struct TrunkKey {
    Callsign far_end;
    link::PortId port;

    auto operator<=>(const TrunkKey&) const = default;  // NOLINT(modernize-use-nullptr)
};

// What the trunks at one port share.
struct Jack {
    job::Traffic traffic;
    Crowding crowding;
};

// Carries packets to and from one rank or relay over one wire. It outlives its connections, but what a connection held
// when it broke is lost. Sending never calls back.
class Trunk {
public:
    static constexpr size_t max_pieces = 32;

    Trunk(Junction& junction, TrunkKey key, bool leads_to_relay, Jack& jack)
        : key(key), leads_to_relay(leads_to_relay), jack(jack), junction_(junction) {}
    Trunk(const Trunk&) = delete;
    Trunk& operator=(const Trunk&) = delete;

    [[nodiscard]] bool is_open() const { return pipe_ != nullptr; }
    [[nodiscard]] bool is_dialling() const { return dialling_; }
    // Why it is not open, if it has ever been tried.
    [[nodiscard]] const Failure& failure() const { return failure_; }
    // Once it has been open.
    [[nodiscard]] const link::Address& far_address() const { return far_address_; }

    // Bulk data waits until the connection has taken all before it, and leaves some credit for the rest.
    [[nodiscard]] bool can_take(const PacketHeader& header, const Route& route) const;
    // Only if it can take it.
    void send(PacketHeader header, const Route& route, std::span<const iovec> payload = {});
    bool try_send(const PacketHeader& header, const Route& route);

    // For the pipe. The first returns whether anything had come.
    bool read();
    void drain();

    const TrunkKey key;
    const bool leads_to_relay;
    Jack& jack;

private:
    friend class Junction;

    void connect(std::unique_ptr<Pipe> pipe);
    void disconnect(Failure failure);
    // Returns whether it needs another look.
    bool examine(Time now);

    size_t read_once(bool& may_have_more, Failure& failure);
    void on_piece(const Piece& piece);
    void mind_crowding(PacketHeader& header, const Route& route);
    void write(std::span<const iovec> pieces);
    void return_surplus();

    Junction& junction_;
    std::unique_ptr<Pipe> pipe_;
    PacketReader reader_;
    std::vector<std::byte> pending_;  // what the connection has yet to take
    size_t drained_ = 0;              // of that
    std::array<size_t, topology::max_networks> credit_{};
    bool got_credit_ = false;

    link::Address far_address_;
    std::pair<uint64_t, bool> rank_{};  // of the connection: its generation, then whether the lower token dialled
    Failure failure_;
    bool dialling_ = false;
    unsigned ticks_until_idle_ = 0;
};

}  // namespace yuba::net
