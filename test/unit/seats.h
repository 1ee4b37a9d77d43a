#pragma once

#include <numeric>

#include "schedule/call.h"
#include "schedule/layout.h"
#include "support.h"

namespace yuba::test {

using Seats = std::vector<schedule::Seat>;

inline Seats on_hosts(const std::vector<int>& hosts) {
    Seats seats;
    for (const int host : hosts) seats.push_back({{static_cast<uint64_t>(host), std::nullopt}, {}});
    return seats;
}

inline Seats on_hosts_of_their_own(int count) {
    std::vector<int> hosts(count);
    std::iota(hosts.begin(), hosts.end(), 0);
    return on_hosts(hosts);
}

inline Seats on_working_nodes(const topology::Fabric& fabric) {
    Seats seats;
    for (topology::NodeId node = 0; node < fabric.size(); ++node) {
        if (fabric.works(node, {})) seats.push_back({{node, node}, {}});
    }
    return seats;
}

inline Seats shuffled(Seats seats, Random& random) {
    for (size_t count = seats.size(); count > 1; --count) std::swap(seats[count - 1], seats[random.below(count)]);
    return seats;
}

enum class Fault { none, node, cable };

inline topology::Fabric with_fault(const char* shape_text, Fault fault, Random& random) {
    const topology::Fabric whole = topology::Fabric::from_shape(shape_text);
    const auto victim = static_cast<topology::NodeId>(random.below(whole.size()));
    topology::FabricBuilder builder(whole.shape());
    for (topology::NodeId node = 0; node < whole.size(); ++node) builder.add_host(fmt::format("h{}", node));
    if (fault == Fault::node) builder.fail_host(victim);
    for (topology::NodeId node = 0; node < whole.size(); ++node) {
        for (const topology::NodeId other : whole.cabled_neighbours(node, {})) {
            const bool fails = fault == Fault::cable && (node == victim || other == victim);
            if (node < other) builder.add_cable({node, {}, fails}, {other});
            if (fails) fault = Fault::none;
        }
    }
    return std::move(builder).build();
}

inline std::vector<schedule::Collective> collectives_of(Task task) {
    using enum schedule::Collective;
    constexpr std::array first = {broadcast, reduce, allreduce, scan,    reduce_scatter,
                                  allgather, gather, scatter,   alltoall};
    if (task == Task::scan) return {scan, exclusive_scan};
    return {first[static_cast<size_t>(task)]};
}

}  // namespace yuba::test
