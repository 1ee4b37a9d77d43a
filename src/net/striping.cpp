#include "net/striping.h"

#include <limits>

namespace yuba::net {
namespace {

constexpr size_t max_express = 4 * 1024;
constexpr size_t min_striped = 64 * 1024;
constexpr size_t min_stripe = 8 * 1024;
constexpr size_t stripes_per_path = 2;

// A packet stretches a little rather than leave a scrap behind.
size_t cut(size_t run, size_t size, const Path& path) {
    const size_t most = path.way.is_relayed() ? max_relayed_payload : max_direct_payload;
    return run <= std::min(size + size / 4, most) ? run : size;
}

bool can_go(const Choice& choice) {
    const Path& path = *choice.path;
    return path.trunk.can_take(choice.header, path.way.route) && (!choice.header.has(echo) || path.pace.has_room());
}

}  // namespace

Choice choose_path(std::span<Path* const> paths, size_t run, size_t backlog, Time now) {
    const uint8_t flags = run <= max_express ? express : echo;
    // With no choice and no relay to spare, TCP sets the pace.
    if (paths.size() == 1 && !paths[0]->way.is_relayed()) {
        const Choice only{paths[0],
                          paths[0]->header_for(cut(run, max_direct_payload * 4 / 5, *paths[0]), flags & express)};
        return can_go(only) ? only : Choice{};
    }

    size_t load = backlog;
    double joint_rate = 0;
    for (const Path* path : paths) {
        load += path->pace.in_flight();
        joint_rate += path->pace.rate();
    }
    const bool stripes = load >= min_striped;
    const size_t stripe = stripes ? std::max(load / (paths.size() * stripes_per_path), min_stripe) : run;

    Choice best;
    double best_arrival = std::numeric_limits<double>::infinity();
    double soonest = best_arrival;
    for (Path* path : paths) {
        const size_t size = flags == express ? run : cut(run, std::min(stripe, path->pace.packet_size()), *path);
        // An echo costs both ends as much as a short packet does.
        const bool needs_no_echo = !stripes && !path->way.is_roundabout && path->pace.is_at_ease(now);
        const Choice choice{path, path->header_for(size, needs_no_echo ? flags & express : flags)};
        // A short packet gains nothing by going round a queue, since its stream must wait for what is in there.
        const bool is_lone = flags == express && !stripes;
        const double arrival = is_lone ? path->pace.crossing(run) : path->pace.arrival(stripes ? size : run, now);
        soonest = std::min(soonest, arrival);
        if (arrival < best_arrival && (path->state != Path::State::open || can_go(choice))) {
            best = choice;
            best_arrival = arrival;
        }
    }
    // While a quicker path is full, a slower one may take only what will not make it the last to finish.
    const double slack = stripes ? static_cast<double>(backlog) / joint_rate : 0;
    if (best_arrival > soonest + slack) return {};
    for (Path* path : paths) {
        if (stripes && path != best.path) path->pace.note_passed_over();
    }
    return best;
}

}  // namespace yuba::net
