#include "net/junction.h"

#include "base/counters.h"

namespace yuba::net {

Junction::Junction(const Atlas& atlas, Wiring& wiring, Owner& owner)
    : atlas_(atlas),
      wiring_(wiring),
      owner_(owner),
      scratch_(std::make_unique_for_overwrite<std::byte[]>(scratch_size)) {}

Trunk& Junction::trunk(TrunkKey key, bool leads_to_relay) {
    return trunks_.try_emplace(key, *this, key, leads_to_relay, jacks_[key.port]).first->second;
}

void Junction::open(Trunk& trunk, link::Call call) {
    if (trunk.is_open() || std::exchange(trunk.dialling_, true)) return;
    call.generation = trunk.rank_.first + 1;
    wiring_.dial(std::move(call));
}

void Junction::remove(const Trunk& trunk) {
    std::erase(watched_, &trunk);
    trunks_.erase(TrunkKey(trunk.key));
}

void Junction::remove_all_to(Callsign far_end) {
    std::erase_if(watched_, [&](const Trunk* trunk) { return trunk->key.far_end == far_end; });
    trunks_.erase(trunks_.lower_bound({far_end, 0}), trunks_.upper_bound({far_end, link::any_port}));
}

void Junction::take_up(const link::Connection& connection, std::unique_ptr<Pipe> pipe) {
    const TrunkKey key{atlas_.callsign_of(connection.peer), connection.port};
    if (!pipe && !trunks_.contains(key)) return;
    const std::optional<link::Name> name = atlas_.name_of(connection.peer);
    Trunk& trunk = this->trunk(key, name && name->is_relay());
    if (connection.dialled) trunk.dialling_ = false;
    if (!pipe) {
        // The far end may have reached us meanwhile.
        if (!trunk.is_open()) trunk.disconnect({connection.trouble, connection.failure});
        return;
    }

    const bool we_are_lower = atlas_.own_address().token < connection.peer.token;
    const std::pair rank(connection.generation, connection.dialled == we_are_lower);
    if (trunk.is_open()) {
        if (rank < trunk.rank_) return;
        // The owner must hear of the loss, but not call again.
        const bool was_dialling = std::exchange(trunk.dialling_, true);
        trunk.disconnect({link::Trouble::broken, "a newer connection took its place"});
        trunk.dialling_ = was_dialling;
    }
    trunk.rank_ = rank;
    trunk.far_address_ = connection.peer;
    count(Counter::tcp_connections);
    trunk.connect(std::move(pipe));
}

void Junction::watch(Trunk& trunk) {
    watched_.push_back(&trunk);
    start_ticking();
}

void Junction::set_ticking(bool on) {
    ticking_ = on;
    last_tick_ = wiring_.now();
    wiring_.set_ticking(on);
}

void Junction::tick() {
    const Time now = wiring_.now();
    const Duration elapsed = std::min<Duration>(now - std::exchange(last_tick_, now), 10 * Wiring::tick);
    for (Trunk* trunk : std::exchange(watched_, {})) {
        if (trunk->examine(now)) watched_.push_back(trunk);
    }
    if (!owner_.on_tick(elapsed) && watched_.empty()) set_ticking(false);
}

job::Statistics Junction::statistics() const {
    job::Statistics statistics;
    for (const auto& [port, jack] : jacks_) {
        (port < link::first_shared_network ? statistics.ports[static_cast<topology::PortNumber>(port)]
                                           : statistics.elsewhere) += jack.traffic;
    }
    return statistics;
}

}  // namespace yuba::net
