#include "discovery/wiring.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <set>

namespace yuba::discovery {
namespace {

// Enough to tie a switch's ports together past a few dead ones, and few enough for the neighbour tables.
constexpr size_t addresses_probed = 8;
constexpr size_t most_traced = 32;

using SortKey = std::pair<bool, std::vector<unsigned char>>;

SortKey key_of(const host::IpAddress& address) {
    return {address.is_v6(), {address.bytes().begin(), address.bytes().end()}};
}

std::vector<Place> all_places(const Survey& survey) {
    std::vector<Place> places;
    for (size_t host = 0; host < survey.hosts.size(); ++host) {
        for (size_t i = 0; i < survey.hosts[host].attachments.size(); ++i) places.push_back({host, i});
    }
    return places;
}

// What a host sends to an address that it has itself, such as a container bridge's, never leaves it.
bool can_probe(const Survey& survey, Place from, Place to) {
    return survey[from].address.is_v6() == survey[to].address.is_v6() &&
           std::ranges::count(survey.hosts[from.host].attachments, survey[to].address, &Attachment::address) == 0;
}

bool is_in_subnet(const Survey& survey, Place from, Place to) {
    return survey[from].address.shares_prefix(survey[to].address, survey[from].prefix_bits) &&
           can_probe(survey, from, to);
}

// The first attachment of the same interface stands for it.
Place interface_of(const Survey& survey, Place place) {
    const std::vector<Attachment>& all = survey.hosts[place.host].attachments;
    const auto first = std::ranges::find(all, survey[place].interface, &Attachment::interface);
    return {place.host, static_cast<size_t>(first - all.begin())};
}

std::vector<Segment> join_into_segments(const Survey& survey, std::span<const Contact> heard) {
    const std::vector<Place> places = all_places(survey);
    const auto number = [&](Place place) -> size_t {
        return std::ranges::lower_bound(places, interface_of(survey, place)) - places.begin();
    };
    boost::disjoint_sets_with_storage<> sets(places.size());
    std::map<size_t, Place> proven;  // for each interface, the first of its addresses whose probe was heard
    for (const auto& [from, to] : heard) {
        sets.union_set(number(from), number(to));
        Place& best = proven.try_emplace(number(from), from).first->second;
        best = std::min(best, from);
    }
    // One that can only receive is of use too, as behind a firewall that lets nothing out.
    for (const Contact& contact : heard) proven.try_emplace(number(contact.to), contact.to);

    std::vector<Segment> segments;
    std::map<size_t, size_t> segment_of_set;
    for (const auto& [interface, place] : proven) {
        const auto [entry, is_new] = segment_of_set.emplace(sets.find_set(interface), segments.size());
        if (is_new) segments.emplace_back();
        segments[entry->second].working.push_back(place);
    }
    return segments;
}

// Files a lone interface with the one segment, or the one other lone interface, that its subnet points to.
void file_as_dead(const Survey& survey, Place place, std::span<const Place> strays, std::vector<Segment>& segments) {
    const auto is_partner = [&](Place other) { return is_in_subnet(survey, place, other); };
    const auto is_home = [&](const Segment& segment) { return std::ranges::any_of(segment.working, is_partner); };
    const auto homes = std::ranges::count_if(segments, is_home);
    if (homes == 1) std::ranges::find_if(segments, is_home)->dead.push_back(place);
    if (homes != 0 || std::ranges::count_if(strays, is_partner) != 1) return;
    const Place partner = *std::ranges::find_if(strays, is_partner);
    const auto is_rival = [&](Place other) { return is_in_subnet(survey, partner, other); };
    if (place < partner && is_rival(place) && std::ranges::count_if(strays, is_rival) == 1) {
        segments.push_back({{}, {place, partner}});
    }
}

std::string describe(const Survey& survey, Place place) {
    return fmt::format("{}:{} ({})", survey.hosts[place.host].name, survey[place].interface,
                       survey[place].address.text());
}

}  // namespace

std::vector<Contact> plan_probes(const Survey& survey) {
    // Each chassis of a cluster may use the same addresses inside.
    std::map<SortKey, std::vector<Place>> holders;
    const std::vector<Place> places = all_places(survey);
    for (const Place place : places) holders[key_of(survey[place].address)].push_back(place);

    std::vector<Contact> probes;
    const auto probe_along = [&](Place from, auto holder, auto end) {
        const Attachment& own = survey[from];
        for (size_t count = 0; holder != end && count < addresses_probed / 2; ++holder) {
            const std::vector<Place>& targets = holder->second;
            if (!own.address.shares_prefix(survey[targets[0]].address, own.prefix_bits)) break;
            if (!can_probe(survey, from, targets[0])) continue;
            for (const Place to : targets) probes.push_back({from, to});
            ++count;
        }
    };
    for (const Place from : places) {
        const auto own = holders.find(key_of(survey[from].address));
        probe_along(from, own, holders.end());
        probe_along(from, std::make_reverse_iterator(own), holders.rend());
    }
    return probes;
}

Wiring find_wiring(const Survey& survey, std::span<const Contact> heard) {
    Wiring wiring{join_into_segments(survey, heard), {}};
    std::set<Place> accounted_for;
    for (const Segment& segment : wiring.segments) {
        for (const Place place : segment.working) accounted_for.insert(interface_of(survey, place));
    }
    for (const Contact& probe : plan_probes(survey)) {
        if (accounted_for.insert(interface_of(survey, probe.from)).second) wiring.strays.push_back(probe.from);
    }
    for (const Place stray : wiring.strays) file_as_dead(survey, stray, wiring.strays, wiring.segments);
    for (Segment& segment : wiring.segments) segment.is_switch = segment.working.size() + segment.dead.size() > 2;
    return wiring;
}

std::vector<Contact> plan_tracing(const Survey& survey, const Wiring& wiring) {
    const auto strays = std::span(wiring.strays).first(std::min(most_traced, wiring.strays.size()));
    std::vector<Contact> probes;
    for (const Place from : strays) {
        for (const Place to : strays) {
            if (can_probe(survey, from, to)) probes.push_back({from, to});
        }
    }
    return probes;
}

std::vector<std::string> describe_strays(const Survey& survey, const Wiring& wiring, std::span<const Contact> traced) {
    std::vector<std::string> sentences;
    std::set<Place> described;
    const auto is_new = [&](Place place) { return described.insert(interface_of(survey, place)).second; };
    for (const Segment& segment : wiring.segments) {
        if (!segment.working.empty()) continue;
        std::ranges::for_each(segment.dead, is_new);
        sentences.push_back(fmt::format("the cable between {} and {} is missing or broken",
                                        describe(survey, segment.dead[0]), describe(survey, segment.dead[1])));
    }
    std::set<std::pair<Place, Place>> miswired;
    for (const auto& [from, to] : traced) {
        if (!is_in_subnet(survey, from, to)) miswired.insert(std::minmax(from, to));
    }
    for (const auto& [one, other] : miswired) {
        std::ranges::for_each(std::array{one, other}, is_new);
        sentences.push_back(fmt::format("a cable is miswired: it joins {} to {}, which is in another subnet",
                                        describe(survey, one), describe(survey, other)));
    }
    for (const Place stray : wiring.strays) {
        if (is_new(stray)) sentences.push_back(describe(survey, stray) + " reaches no other host of its subnet");
    }
    return sentences;
}

std::vector<std::vector<Contact>> plan_measurements(const Survey& survey, const Wiring& wiring) {
    std::vector<std::vector<Contact>> rounds;
    std::vector<std::set<size_t>> busy_rounds(survey.hosts.size());
    const auto add = [&](Place from, Place to) {
        size_t round = 0;
        while (busy_rounds[from.host].contains(round) || busy_rounds[to.host].contains(round)) ++round;
        rounds.resize(std::max(rounds.size(), round + 1));
        rounds[round].push_back({from, to});
        for (const Place place : {from, to}) busy_rounds[place.host].insert(round);
    };
    // Switches come first, so that their slow measurements share their rounds.
    for (const bool switches : {true, false}) {
        for (const Segment& segment : wiring.segments) {
            const std::vector<Place>& ports = segment.working;
            if (segment.is_switch != switches) continue;
            // With two partners each, a port is not blamed for one slow neighbour.
            for (size_t i = 0; i < (ports.size() == 2 ? 1 : ports.size()); ++i) {
                size_t next = (i + 1) % ports.size();
                while (next != i && !is_in_subnet(survey, ports[i], ports[next])) next = (next + 1) % ports.size();
                if (next != i) add(ports[i], ports[next]);
            }
        }
    }
    return rounds;
}

}  // namespace yuba::discovery
