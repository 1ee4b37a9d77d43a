#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "topology/faults.h"
#include "topology/shape.h"

namespace yuba::topology {

using SwitchId = uint32_t;
using BitsPerSecond = uint64_t;  // 0 where unknown

inline constexpr size_t max_ports = 255;
inline constexpr NodeId max_listed_nodes = 1 << 16;  // of a fabric that is built or read, not a bare shape

// Whatever is not known stays empty.
struct Interface {
    std::string name{};
    std::string address{};  // IPv4 or IPv6, with no prefix length
    std::string mac{};
    BitsPerSecond speed = 0;

    bool operator==(const Interface&) const = default;
};

// What a port is joined to.
struct Link {
    enum class Kind : uint8_t { none, cable, to_switch };  // none: the port faces the open end of a bare shape

    Kind kind = Kind::none;
    Port peer{};             // of a cable
    SwitchId switch_id = 0;  // of a link to a switch

    [[nodiscard]] bool is_cable() const { return kind == Kind::cable; }
    [[nodiscard]] bool is_switch() const { return kind == Kind::to_switch; }
    bool operator==(const Link&) const = default;
};

// Hosts, and the cables and switches between them. It never changes, and copies share their data.
//
// A bare shape stores nothing: its links are computed, and its hosts are called n0, n1, ... Any other fabric comes
// from a FabricBuilder. If it has a shape, node numbers are the shape's, and a position may lack its host or cables.
class Fabric {
public:
    // Where a cable of a bare shape leads.
    struct Heading {
        uint8_t axis;
        int8_t direction;  // +1, -1, or 0 on an axis of length 2, whose one port leads to the other node
    };

    explicit Fabric(const Shape& shape);
    // Takes what Shape::parse does, and also "switch:8" (hosts on one switch) and "chassis:3" (EMDC's, of three hosts).
    static Fabric from_shape(std::string_view text, std::string_view wrap = {});

    [[nodiscard]] NodeId size() const { return size_; }
    [[nodiscard]] const std::optional<Shape>& shape() const { return shape_; }
    [[nodiscard]] bool is_bare_shape() const { return !listing_; }

    [[nodiscard]] bool has_host(NodeId node) const;
    [[nodiscard]] std::string host_name(NodeId node) const;
    // Ignores letter case.
    [[nodiscard]] std::optional<NodeId> find_host(std::string_view name) const;
    // Users name a node by its host name or its coordinates. Throws if there is none such.
    [[nodiscard]] NodeId parse_node(std::string_view text) const;
    // The coordinates on a bare shape or where no host is, and otherwise the host name.
    [[nodiscard]] std::string node_text(NodeId node) const;

    [[nodiscard]] PortNumber port_count(NodeId node) const;
    [[nodiscard]] Link link(Port port) const;
    // By port number, the same for every node of a bare shape. A crossbar's port follows these.
    [[nodiscard]] std::span<const Heading> headings() const { return {headings_.data(), shape_cables_}; }
    [[nodiscard]] const Interface& interface(Port port) const;
    // The interface's name; or else "x+", "a" and so on for a bare shape; or else "port 3".
    [[nodiscard]] std::string port_text(Port port) const;
    // That of the slower end for a cable.
    [[nodiscard]] BitsPerSecond speed(Port port) const;

    [[nodiscard]] SwitchId switch_count() const;
    [[nodiscard]] std::string switch_name(SwitchId id) const;
    [[nodiscard]] std::optional<SwitchId> find_switch(std::string_view name) const;
    [[nodiscard]] std::vector<Port> switch_ports(SwitchId id) const;

    // What the file or the builder marked as failed.
    [[nodiscard]] const Faults& known_faults() const;
    // These, like all routing, heed the known faults as well as `faults`. A port works if its node does and, for a
    // cable, the port and node at the far end too.
    [[nodiscard]] bool works(NodeId node, const Faults& faults) const;
    [[nodiscard]] bool works(Port port, const Faults& faults) const { return works(port, link(port), faults); }
    [[nodiscard]] bool works(Port port, const Link& link, const Faults& faults) const;
    // The nodes at the far ends of the working cables, each once.
    [[nodiscard]] std::vector<NodeId> cabled_neighbours(NodeId node, const Faults& faults) const;
    // The ports of `from` with a cable to `to`, working or not.
    [[nodiscard]] std::vector<Port> cables_between(NodeId from, NodeId to) const;

private:
    friend class FabricBuilder;
    struct Listing;

    Fabric(const std::optional<Shape>& shape, std::shared_ptr<const Listing> listing);
    [[nodiscard]] Link link_of_shape(Port port) const;

    std::optional<Shape> shape_;
    std::shared_ptr<const Listing> listing_;
    NodeId size_;
    std::array<Heading, 2 * max_axes> headings_{};
    PortNumber shape_cables_ = 0;
};

// Builds a fabric. Each call throws an Error if what it adds is malformed or contradicts the rest.
//
// A node's ports are numbered with its cables first and then its switches, each in the order added.
class FabricBuilder {
public:
    struct End {
        NodeId node = 0;
        Interface interface {};
        bool failed = false;
    };

    explicit FabricBuilder(const std::optional<Shape>& shape = std::nullopt);

    // With a shape, the host stands at `coordinates`, or by default at the node after the last host's.
    NodeId add_host(const std::string& name, const std::optional<Coordinates>& coordinates = std::nullopt);
    void fail_host(NodeId node);
    [[nodiscard]] std::optional<NodeId> find_host(std::string_view name) const;

    void add_cable(const End& one, const End& other);
    // Adds every cable and crossbar that the shape calls for between the hosts added so far.
    void add_links_of_shape(BitsPerSecond speed);
    SwitchId add_switch(const std::string& name);
    void plug(SwitchId id, const End& end);

    [[nodiscard]] Fabric build() &&;

private:
    [[nodiscard]] End checked_end(End end) const;
    Port add_port(const End& end, const Link& link);

    std::optional<Shape> shape_;
    std::shared_ptr<Fabric::Listing> listing_;
    std::vector<std::vector<std::pair<SwitchId, End>>> plugs_;  // by node; they get their port numbers last
    NodeId next_node_ = 0;
};

// Takes "10 Gbit/s", "200mbit", "2.5G" and "5 GB/s".
BitsPerSecond parse_speed(std::string_view text);
// Exact, so that parse_speed returns the same number.
std::string speed_text(BitsPerSecond speed);

}  // namespace yuba::topology
