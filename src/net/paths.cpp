#include "net/paths.h"

#include <functional>

#include "base/error.h"

namespace yuba::net {
namespace {

using namespace std::chrono_literals;
using link::Trouble;
using State = Path::State;
using Tier = Path::Tier;

// Traffic waits this long for a path to open before it takes another.
constexpr Duration time_to_open = 50ms;
// Probes must not add to the congestion that delays their answers, so they follow the round trip and back off.
constexpr Duration min_probe_period = 20ms;
constexpr Duration max_probe_period = 200ms;
constexpr Duration time_to_shun_crowd = 500ms;
constexpr Duration retry_period = 250ms;
constexpr Duration time_to_stall = 700ms;
// Failed paths are tried again only while the stream is in use.
constexpr Duration time_to_idle = 1s;
// A peer that refuses our call may be about to make one of its own.
constexpr Duration time_to_call_back = 250ms;
constexpr size_t max_paths = 64;

}  // namespace

Paths::Paths(Junction& junction, const Atlas& atlas, const link::Address& peer, Duration patience, Owner& owner)
    : junction_(junction), atlas_(atlas), peer_(peer), patience_(patience), owner_(owner) {
    add({Way{.call = {.peer = peer}}}, Tier::last_resort);
    add(atlas.ways_to(peer), Tier::regular);
}

void Paths::add(std::vector<Way> ways, Tier tier) {
    for (Way& way : ways) {
        const auto is_the_same = [&](const Path& known) { return known.way.hops == way.hops; };
        if (tier == Tier::detour && (paths_.size() >= max_paths || std::ranges::any_of(paths_, is_the_same))) continue;
        Trunk& trunk = owner_.enlist(way);
        Path& path = paths_.emplace_back(std::move(way), trunk, tier, paths_.size());
        if (trunk.is_open() && !path.way.is_relayed()) set_state(path, State::open);
    }
}

Path& Paths::numbered(uint16_t number) {
    if (number >= paths_.size()) throw ProtocolError("it answered on a path that was never used");
    return paths_[number];
}

Path* Paths::any_open() {
    const auto found = std::ranges::find(serving_, State::open, &Path::state);
    return found == serving_.end() ? nullptr : *found;
}

bool Paths::has_direct_connection() const {
    return std::ranges::any_of(paths_, [](const Path& path) { return !path.way.is_relayed() && path.trunk.is_open(); });
}

Range Paths::next_repeat() {
    while (!repeats_.empty() && repeats_.begin()->second <= acknowledged_) repeats_.erase(repeats_.begin());
    if (repeats_.empty()) return {};
    return {std::max(repeats_.begin()->first, acknowledged_), repeats_.begin()->second};
}

Choice Paths::choose(size_t run, size_t backlog, bool is_frugal) {
    if (paths_.size() > 1) now_ = junction_.now();
    while (!serving_.empty()) {
        const Choice choice = choose_path(is_frugal && !straight_.empty() ? straight_ : serving_, run, backlog, now_);
        if (choice.path == nullptr || choice.path->state == State::open) return choice;
        if (choice.path->state != State::untried) break;
        try_out(*choice.path);
    }
    return {};
}

void Paths::send(const Choice& choice, std::span<const iovec> payload) {
    choice.path->send(choice.header, payload, now_);
    idle_for_ = {};
    if (!choice.header.has(express)) look_for_cleared_paths();
    if (repeats_.empty()) [[likely]]
        return;
    auto repeat = repeats_.extract(repeats_.begin());
    repeat.key() = choice.header.offset + choice.header.size;
    if (repeat.key() < repeat.mapped()) repeats_.insert(std::move(repeat));
}

void Paths::look_for_cleared_paths() {
    for (Path& path : paths_) {
        if (path.is_crowded && path.state == State::open && now_ - path.used_at >= time_to_shun_crowd) path.probe(now_);
    }
}

void Paths::on_acknowledged(uint64_t offset) {
    acknowledged_ = offset;
    for (Path& path : paths_) path.on_acknowledged(offset);
}

void Paths::on_echo(const PacketHeader& answer) {
    Path& path = numbered(answer.path);
    const bool was_crowded = path.is_crowded;
    path.on_echo(answer, junction_.now(), repeats_);
    if (path.state != State::open && path.trunk.is_open()) {
        set_state(path, State::open);
    } else if (path.is_crowded == was_crowded) {
        return;
    }
    regroup();
}

void Paths::on_bounce(const PacketHeader& bounce) {
    Path& path = numbered(bounce.path);
    if (bounce.subject >= path.way.hops.size()) throw ProtocolError("a relay spoke of a step that the path lacks");
    fail(path, bounce.subject, {bounce.trouble, ""});
    regroup();
}

void Paths::on_opened(const Trunk& trunk) {
    for (Path& path : paths_) {
        if (&path.trunk != &trunk || (path.state == State::untried && path.way.is_relayed())) continue;
        if (path.way.is_relayed()) {
            path.probe(junction_.now());
        } else {
            set_state(path, State::open);
        }
    }
    regroup();
}

void Paths::on_closed(const Trunk& trunk) {
    const Failure& failure = trunk.failure();
    for (Path& path : paths_) {
        if (&path.trunk != &trunk || path.state == State::untried) continue;
        if (failure.trouble != Trouble::broken && failure.trouble != Trouble::garbled) {
            fail(path, 0, failure);
        } else if (path.state != State::failed) {
            path.failure = failure;
            path.write_off(repeats_);
            set_state(path, State::untried);
        }
    }
    regroup();
}

void Paths::set_state(Path& path, State state) {
    if (state == State::open) {
        if (path.state == State::failed) owner_.on_mended(path);
        path.has_worked = true;
        path.failure = {};
        cut_off_for_ = {};
    }
    if (state >= State::stalled && path.state == State::open) ++path.trunk.jack.traffic.failovers;
    path.state = state;
    path.quiet_for = path.unprobed_for = {};
}

void Paths::fail(Path& path, size_t hop, Failure failure) {
    const bool is_news =
        path.state != State::failed || path.failed_hop != hop || path.failure.trouble != failure.trouble;
    if (path.failure.trouble == Trouble::broken) {
        failure.text = fmt::format("the connection broke ({}); {}", path.failure.text, failure.text);
    }
    if (!is_news) return;
    path.failure = std::move(failure);
    path.failed_hop = hop;
    path.write_off(repeats_);
    set_state(path, State::failed);
    owner_.on_failed(path);
}

void Paths::try_out(Path& path) {
    if (path.state == State::untried) set_state(path, State::opening);
    path.unprobed_for = {};
    if (path.trunk.is_open()) return path.probe(junction_.now());
    link::Call call = path.way.call;
    if (path.tier == Tier::last_resort) call.peer = peer_;
    // Of a peer that has only ever spoken through relays, we may know no more than its name.
    if (call.peer.host == 0 && !call.wire) return fail(path, 0, {Trouble::silence, "its other addresses are unknown"});
    junction_.open(path.trunk, std::move(call));
}

void Paths::regroup() {
    const auto is_in_reach = [](const Path& path) { return path.tier != Tier::last_resort && !path.is_out(); };
    if (paths_.size() > 1 && std::ranges::none_of(paths_, is_in_reach)) add_detours();
    gather_serving();
    // Only an open path shows whether the peer lives.
    if (!serving_.empty() &&
        std::ranges::all_of(serving_, [](const Path* path) { return path->state == State::untried; })) {
        const auto latency = [&](const Path* path) { return path->pace.arrival(0, now_); };
        try_out(*std::ranges::min(serving_, {}, latency));
        gather_serving();
    }
}

void Paths::gather_serving() {
    tier_ = Tier::last_resort;
    for (const Path& path : paths_) {
        if (!path.is_out()) tier_ = std::min(tier_, path.tier);
    }
    serving_.clear();
    for (Path& path : paths_) {
        const bool is_late = path.state == State::opening && path.quiet_for >= time_to_open;
        if (path.tier == tier_ && !path.is_out() && !is_late) serving_.push_back(&path);
    }
    if (!std::ranges::all_of(serving_, &Path::is_crowded)) std::erase_if(serving_, std::mem_fn(&Path::is_crowded));
    straight_ = serving_;
    std::erase_if(straight_, [](const Path* path) { return path->way.is_roundabout; });
}

void Paths::add_detours() {
    topology::Faults faults;
    for (const Path& path : paths_) {
        if (path.state == State::failed) atlas_.blame(path.way.hops, path.failed_hop, path.failure.trouble, faults);
    }
    if (std::exchange(avoided_, faults) != faults) add(atlas_.detours_to(peer_, faults), Tier::detour);
}

bool Paths::tick(Duration elapsed) {
    idle_for_ += elapsed;
    bool needs_more = false;
    for (Path& path : paths_) needs_more |= tick(path, elapsed);
    regroup();
    if (any_open() != nullptr) return needs_more;
    cut_off_for_ += elapsed;
    return true;
}

bool Paths::tick(Path& path, Duration elapsed) {
    if (path.is_out()) {
        if (path.tier > tier_ || (idle_for_ >= time_to_idle && any_open() != nullptr)) return false;
        if ((path.unprobed_for += elapsed) >= retry_period) try_out(path);
        return true;
    }
    // The last resort is a plain connection, which loses nothing until it breaks.
    const bool awaits_answer = path.state == State::opening || path.pace.in_flight() != 0 || path.holds(acknowledged_);
    if (path.tier == Tier::last_resort) return false;
    if (!awaits_answer) return path.has_flights();
    path.quiet_for += elapsed;
    path.unprobed_for += elapsed;
    if (path.quiet_for >= time_to_stall) {
        path.write_off(repeats_);
        set_state(path, State::stalled);
    } else if (std::min(path.quiet_for, path.unprobed_for) >=
               std::clamp(std::max(2 * path.pace.round_trip(), path.quiet_for / 2), min_probe_period,
                          max_probe_period)) {
        path.probe(junction_.now());
    }
    return true;
}

bool Paths::is_hopeless(bool peer_has_answered) const {
    if (!std::ranges::all_of(paths_, [](const Path& path) { return path.state == State::failed; })) return false;
    const bool has_ended = peer_has_answered && std::ranges::any_of(paths_, &Path::is_refused_by_peer);
    return cut_off_for_ >= (has_ended ? time_to_call_back : patience_);
}

std::string Paths::describe_failures() const {
    const std::string& last_words = paths_.front().failure.text;
    const std::optional<link::Name> name = atlas_.name_of(peer_);
    if (!name || name->node == atlas_.own_name().node) return last_words;
    return fmt::format("no path is left between {} and {}; as the last resort, {}",
                       atlas_.fabric().host_name(atlas_.own_name().node), atlas_.fabric().host_name(name->node),
                       last_words);
}

}  // namespace yuba::net
