#include "net/bulletins.h"

#include <fmt/core.h>

namespace yuba::net {

using link::Trouble;

std::string Bulletins::link_of(const Path& path) const {
    const Trouble trouble = path.failure.trouble;
    if (!path.way.call.wire || (trouble != Trouble::no_carrier && trouble != Trouble::silence)) return {};
    if (path.way.hops.empty()) {
        // Hosts often share a subnet that was never meant to join them.
        if (!path.has_worked) return {};
        const link::Wire& wire = *path.way.call.wire;
        const auto [one, other] = std::minmax({wire.own_ip->text(), wire.far_ip.text()});
        return fmt::format("the link between {} and {}", one, other);
    }
    topology::Faults blamed;
    atlas_.blame(path.way.hops, path.failed_hop, trouble, blamed);
    const topology::Fabric& fabric = atlas_.fabric();
    const auto describe = [&](topology::Port port) {
        return fmt::format("{} ({})", fabric.host_name(port.node), fabric.port_text(port));
    };
    const topology::Port port = blamed.ports().front();
    const topology::Link link = fabric.link(port);
    if (link.is_cable()) return fmt::format("the cable between {} and {}", describe(port), describe(link.peer));
    return fmt::format("the link between {} and the switch {}", describe(port), fabric.switch_name(link.switch_id));
}

void Bulletins::on_failed(const Path& path) {
    if (path.failure.trouble == Trouble::refusal && !path.is_refused_by_peer()) {
        return job::announce_lost_relay(path.way.hops[path.failed_hop].node);
    }
    const std::string link = link_of(path);
    if (link.empty() || changes_[link] % 2 != 0) return;
    const char* how =
        path.failure.trouble == Trouble::no_carrier ? "has failed: it has no carrier" : "has failed: it is silent";
    job::announce(fmt::format("{} {}", link, ++changes_[link]), fmt::format("{} {}", link, how));
}

void Bulletins::on_mended(const Path& path) {
    const std::string link = link_of(path);
    if (link.empty() || changes_[link] % 2 == 0) return;
    job::announce(fmt::format("{} {}", link, ++changes_[link]), fmt::format("{} is back in use", link));
}

}  // namespace yuba::net
