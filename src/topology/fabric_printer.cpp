#include <fmt/format.h>

#include "topology/fabric_file.h"

namespace yuba::topology {
namespace {

// The builder lets no control character in.
std::string toml_string(std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) {
        if (letter == '"' || letter == '\\') result += '\\';
        result += letter;
    }
    return result + '"';
}

std::string host_entry(const Fabric& fabric, NodeId node) {
    std::string details;
    if (const std::optional<Shape>& shape = fabric.shape()) {
        const Coordinates at = shape->coordinates(node);
        details = fmt::format(", at = [{}]", fmt::join(std::span(at).first(shape->dimensions()), ", "));
    }
    if (fabric.known_faults().has(node)) details += ", failed = true";
    const std::string name = toml_string(fabric.host_name(node));
    return details.empty() ? name : fmt::format("{{ name = {}{} }}", name, details);
}

std::string port_entry(const Fabric& fabric, Port port, BitsPerSecond inherited_speed) {
    const Interface& interface = fabric.interface(port);
    std::string details;
    if (!interface.address.empty()) details += ", address = " + toml_string(interface.address);
    if (!interface.mac.empty()) details += ", mac = " + toml_string(interface.mac);
    if (interface.speed != inherited_speed) details += ", speed = " + toml_string(speed_text(interface.speed));
    if (fabric.known_faults().has(port)) details += ", failed = true";

    const std::string host = fabric.host_name(port.node);
    if (details.empty()) return toml_string(interface.name.empty() ? host : host + ':' + interface.name);
    if (!interface.name.empty()) details.insert(0, ", interface = " + toml_string(interface.name));
    return fmt::format("{{ host = {}{} }}", toml_string(host), details);
}

// States a speed once if all the ports have it.
std::string port_list(const Fabric& fabric, std::string_view key, std::span<const Port> ports) {
    BitsPerSecond speed = ports.empty() ? 0 : fabric.interface(ports[0]).speed;
    if (std::ranges::any_of(ports, [&](Port port) { return fabric.interface(port).speed != speed; })) speed = 0;
    std::string text = speed == 0 ? "" : fmt::format("speed = \"{}\"\n", speed_text(speed));
    text += fmt::format("{} = [\n", key);
    for (const Port port : ports) text += fmt::format("    {},\n", port_entry(fabric, port, speed));
    return text + "]\n";
}

// An order that gives each port its number again: a cable is due when it is the next one at both of its ends.
std::vector<Port> cables_in_order(const Fabric& fabric) {
    std::vector<Port> cables;
    std::vector<PortNumber> next(fabric.size());
    std::vector<NodeId> pending;
    for (NodeId node = fabric.size(); node-- > 0;) pending.push_back(node);
    while (!pending.empty()) {
        const Port port{pending.back(), next[pending.back()]};
        pending.pop_back();
        if (port.number == fabric.port_count(port.node)) continue;
        const Link link = fabric.link(port);
        if (!link.is_cable() || next[link.peer.node] != link.peer.number) continue;
        cables.push_back(std::min(port, link.peer));
        for (const NodeId end : {link.peer.node, port.node}) {
            next[end]++;
            pending.push_back(end);
        }
    }
    return cables;
}

}  // namespace

std::string print_fabric(const Fabric& fabric) {
    std::string text = fmt::format("version = {}\n", fabric_file_version);
    if (const std::optional<Shape>& shape = fabric.shape()) {
        text += fmt::format("shape = \"{}\"\nwrap = \"{}\"\n", shape->text(), shape->wrap_text());
    }
    if (fabric.is_bare_shape()) return text;

    text += "\nhosts = [\n";
    for (NodeId node = 0; node < fabric.size(); node++) {
        if (fabric.has_host(node)) text += fmt::format("    {},\n", host_entry(fabric, node));
    }
    text += "]\n";

    const std::vector<Port> cables = cables_in_order(fabric);
    if (cables.empty() && fabric.shape()) text += "cables = []\n";
    for (const Port port : cables) {
        text += "\n[[cables]]\n" + port_list(fabric, "ends", std::array{port, fabric.link(port).peer});
    }
    for (SwitchId id = 0; id < fabric.switch_count(); id++) {
        text += fmt::format("\n[[switches]]\nname = {}\n", toml_string(fabric.switch_name(id)));
        text += port_list(fabric, "ports", fabric.switch_ports(id));
    }
    return text;
}

}  // namespace yuba::topology
