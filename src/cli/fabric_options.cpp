#include "cli/fabric_options.h"

#include "base/error.h"
#include "cli/files.h"
#include "topology/text.h"

namespace yuba::cli {
namespace {

using topology::Fabric;
using topology::NodeId;
using topology::Port;

// The far end may be a node, a switch, or one of the near end's own ports.
std::vector<Port> ports_of_link(const Fabric& fabric, std::string_view text) {
    const size_t colon = text.find(':');
    if (colon == std::string_view::npos) throw Error("a link is NODE:NODE, NODE:SWITCH or NODE:INTERFACE");
    const NodeId near = fabric.parse_node(text.substr(0, colon));
    const std::string_view far = topology::trimmed(text.substr(colon + 1));
    std::vector<Port> ports;
    for (Port port{near, 0}; !fabric.find_host(far) && port.number < fabric.port_count(near); port.number++) {
        const topology::Link link = fabric.link(port);
        if (fabric.port_text(port) == far || (link.is_switch() && link.switch_id == fabric.find_switch(far))) {
            ports.push_back(port);
        }
    }
    if (ports.empty() && !fabric.find_switch(far)) ports = fabric.cables_between(near, fabric.parse_node(far));
    if (ports.empty()) throw Error("no cable joins {} to {}", fabric.node_text(near), far);
    return ports;
}

}  // namespace

Fabric FabricOptions::fabric() const {
    if (!file.empty()) return read_fabric_file(file);
    if (shape.empty()) throw Error("give a --shape, such as 4x3x2x2x3x2, or a --fabric file");
    return Fabric::from_shape(shape, wrap);
}

topology::Faults FabricOptions::faults(const Fabric& fabric) const {
    topology::Faults faults = fabric.known_faults();
    for (const std::string& text : failed_nodes) faults.fail(node_option(fabric, "--fault", text));
    for (const std::string& text : failed_links) {
        try {
            for (const Port port : ports_of_link(fabric, text)) faults.fail(port);
        } catch (const Error& error) {
            throw Error("--fault-link {}: {}", text, error.what());
        }
    }
    return faults;
}

NodeId node_option(const Fabric& fabric, std::string_view option, std::string_view text) try {
    return fabric.parse_node(text);
} catch (const Error& error) {
    throw Error("{}: {}", option, error.what());
}

}  // namespace yuba::cli
