#pragma once

#include "support.h"
#include "topology/fabric.h"

namespace yuba::test {

// A connected graph with parallel cables and overlapping switches.
inline topology::Fabric random_fabric(Random& random, size_t hosts, bool with_speeds) {
    topology::FabricBuilder builder;
    const auto end_at = [&](size_t node) {
        const topology::BitsPerSecond speed = with_speeds ? random.below(4) * 333'333'333 : 0;
        return topology::FabricBuilder::End{static_cast<topology::NodeId>(node), {.speed = speed}};
    };
    auto join = [&, count = 0](const std::vector<size_t>& members) mutable {
        const topology::SwitchId id = builder.add_switch(fmt::format("s{}", count++));
        for (const size_t node : members) builder.plug(id, end_at(node));
    };
    for (size_t node = 0; node < hosts; node++) {
        builder.add_host(fmt::format("h{}", node));
        if (node == 0) continue;
        const size_t earlier = random.below(node);
        random.one_in(5) ? join({node, earlier, random.below(node)}) : builder.add_cable(end_at(node), end_at(earlier));
    }
    for (size_t extra = random.below(2 * hosts); extra > 0; extra--) {
        const size_t one = random.below(hosts);
        const size_t other = random.below(hosts);
        if (one != other) builder.add_cable(end_at(one), end_at(other));
    }
    return std::move(builder).build();
}

// Hosts h0, h1, ... in a shape, with an Ethernet on all of them unless its speed is 0.
inline topology::Fabric cabled(std::string_view shape_text, const char* cables, topology::BitsPerSecond ethernet) {
    const topology::Shape shape = topology::Shape::parse(shape_text);
    topology::FabricBuilder builder(shape);
    for (topology::NodeId node = 0; node < shape.size(); node++) builder.add_host(fmt::format("h{}", node));
    builder.add_links_of_shape(topology::parse_speed(cables));
    if (ethernet != 0) {
        const topology::SwitchId lan = builder.add_switch("lan");
        for (topology::NodeId node = 0; node < shape.size(); node++) builder.plug(lan, {node, {.speed = ethernet}});
    }
    return std::move(builder).build();
}

inline std::vector<topology::Port> ports_of(const topology::Fabric& fabric) {
    std::vector<topology::Port> ports;
    for (topology::NodeId node = 0; node < fabric.size(); node++) {
        for (topology::Port port{node, 0}; port.number < fabric.port_count(node); port.number++) {
            if (fabric.link(port).kind != topology::Link::Kind::none) ports.push_back(port);
        }
    }
    return ports;
}

}  // namespace yuba::test
