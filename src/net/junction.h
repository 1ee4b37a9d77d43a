#pragma once

#include <map>

#include "net/atlas.h"
#include "net/trunk.h"

namespace yuba::net {

// The trunks of one endpoint or relay: opens them on demand, and examines those in use at each tick.
class Junction {
public:
    // None of these may remove a trunk, but for `on_tick`.
    class Owner {
    public:
        // May throw a ProtocolError, which closes the trunk.
        virtual void on_piece(Trunk& trunk, const Piece& piece) = 0;
        // Where the packet's bytes from `position` on belong, if they may be read straight there.
        virtual std::span<std::byte> landing(Trunk& trunk, const Packet& packet, size_t position) = 0;
        virtual void on_opened(Trunk& trunk) = 0;
        virtual void on_room(Trunk& trunk) = 0;
        // The trunk's connection has ended, or its call has failed.
        virtual void on_closed(Trunk& trunk) = 0;
        // Time in which the process did not run is left out. Returns whether more ticks are wanted.
        virtual bool on_tick(Duration elapsed) = 0;

    protected:
        ~Owner() = default;
    };

    Junction(const Atlas& atlas, Wiring& wiring, Owner& owner);

    [[nodiscard]] bool is_empty() const { return trunks_.empty(); }
    [[nodiscard]] Time now() const { return wiring_.now(); }

    Trunk& trunk(TrunkKey key, bool leads_to_relay);
    // Does nothing if the trunk is open or being opened.
    void open(Trunk& trunk, link::Call call);
    void remove(const Trunk& trunk);
    void remove_all_to(Callsign far_end);
    void start_ticking() {
        if (!ticking_) set_ticking(true);
    }

    // For the wiring. Both ends keep the same one of two connections, whichever they got first.
    void take_up(const link::Connection& connection, std::unique_ptr<Pipe> pipe);
    void tick();

    [[nodiscard]] job::Statistics statistics() const;

private:
    friend class Trunk;
    static constexpr size_t scratch_size = max_relayed_payload + 4096;

    std::span<std::byte> scratch() { return {scratch_.get(), scratch_size}; }
    void watch(Trunk& trunk);
    void set_ticking(bool on);

    const Atlas& atlas_;
    Wiring& wiring_;
    Owner& owner_;
    std::unique_ptr<std::byte[]> scratch_;
    std::map<link::PortId, Jack> jacks_;
    std::map<TrunkKey, Trunk> trunks_;
    std::vector<Trunk*> watched_;
    bool ticking_ = false;
    Time last_tick_;
};

}  // namespace yuba::net
