#pragma once

#include <boost/container/deque.hpp>
#include <map>

#include "net/junction.h"
#include "relay/credit_pool.h"

namespace yuba::relay {

// Passes packets from trunk to trunk along the routes that they carry. It knows nothing of streams: whatever it loses
// is repeated by the ends. Does no I/O of its own.
class Forwarder final : net::Junction::Owner {
public:
    // Credit keeps it well below this, unless a hundred trunks are held up at once.
    static constexpr size_t max_buffered = 16 * 1024 * 1024;

    Forwarder(const net::Atlas& atlas, net::Wiring& wiring) : atlas_(atlas), junction_(atlas, wiring, *this) {}

    net::Junction& junction() { return junction_; }
    [[nodiscard]] job::Statistics statistics() const;
    [[nodiscard]] size_t lent_credit() const { return pool_.lent(); }
    // Packets thrown away although their next trunk had not failed.
    [[nodiscard]] uint64_t discarded() const { return discarded_; }

private:
    // Where a packet came from, and so whom it owes credit.
    struct Origin {
        net::TrunkKey trunk;
        uint64_t connection;
    };
    struct Parcel {
        net::Packet packet;
        std::vector<std::byte> payload;
        Origin origin;
    };
    using Queue = boost::container::deque<Parcel>;
    struct Lane {
        Queue express;
        Queue bulk;
    };
    // All that belongs to one trunk.
    struct Berth {
        explicit Berth(net::Trunk& trunk) : trunk(trunk) {}

        net::Trunk& trunk;
        uint64_t connection = 0;
        std::array<CreditPool::Account, topology::max_networks> accounts{};
        std::array<size_t, topology::max_networks> unsent_credit{};
        std::vector<std::byte> incoming;  // the payload of a packet that has come in part

        std::optional<link::Call> call;
        std::map<uint8_t, Lane> lanes;  // by virtual network
        uint8_t next_lane = 0;
        size_t waiting = 0;
        net::Duration stuck_for{};
        net::Time failed_at;
    };

    void on_piece(net::Trunk& trunk, const net::Piece& piece) override;
    std::span<std::byte> landing(net::Trunk& trunk, const net::Packet& packet, size_t position) override;
    void on_opened(net::Trunk& trunk) override;
    void on_room(net::Trunk& trunk) override;
    void on_closed(net::Trunk& trunk) override;
    bool on_tick(net::Duration elapsed) override;

    Berth& berth_of(net::Trunk& trunk) { return berths_.try_emplace(trunk.key, trunk).first->second; }
    Berth* find(const Origin& origin);
    Berth& next_berth(const net::Packet& packet);
    void forward(Berth& from, net::Packet packet, std::span<const std::byte> payload);
    void enqueue(Berth& to, Parcel parcel);
    bool send_first(Berth& to, Queue& queue);
    void clear(Berth& berth);
    void bounce(const net::Packet& packet, const Origin& origin, link::Trouble trouble);
    void release(const net::Packet& packet, const Origin& origin, bool was_held_up);
    static void send_credit(Berth& berth, uint8_t network, size_t credit);

    const net::Atlas& atlas_;
    net::Junction junction_;
    std::map<net::TrunkKey, Berth> berths_;
    CreditPool pool_;
    uint64_t connections_ = 0;
    size_t buffered_ = 0;
    size_t peak_buffered_ = 0;
    uint64_t discarded_ = 0;
};

}  // namespace yuba::relay
