#pragma once

#include <optional>
#include <vector>

#include "base/settings.h"
#include "host/interfaces.h"
#include "net/trunk.h"

namespace yuba::net {

// One way to a peer.
struct Way {
    link::Call call;             // opens its first trunk
    Route route{};               // has steps only if the way meets a relay
    topology::Path hops{};       // on a fabric
    double speed = 0;            // of its slowest link, in bytes a second; 0 if unknown
    bool is_roundabout = false;  // longer than the route, or far slower

    [[nodiscard]] bool is_relayed() const { return !route.steps.empty(); }
};

// What an endpoint or a relay knows of the ways to others: from the job's fabric, or else from addresses alone.
class Atlas {
public:
    // The job, if there is one, must outlive this.
    Atlas(const link::Address& own, const Settings& settings, const job::Job* job);

    [[nodiscard]] const link::Address& own_address() const { return own_; }
    // These three are only for those who have a name.
    [[nodiscard]] link::Name own_name() const { return *own_name_; }
    [[nodiscard]] const topology::Fabric& fabric() const { return *job_->fabric; }
    [[nodiscard]] link::Address address_of(link::Name name) const { return name.address(job_->key); }

    [[nodiscard]] bool is_on_fabric() const { return own_name_.has_value(); }
    [[nodiscard]] std::optional<link::Name> name_of(const link::Address& address) const;
    [[nodiscard]] Callsign callsign_of(const link::Address& address) const;
    [[nodiscard]] double speed_of(link::PortId port) const;

    // Ways that share no link. A peer on one plain network has none: the last resort is its only way.
    [[nodiscard]] std::vector<Way> ways_to(const link::Address& peer) const;
    // The same for a peer on the fabric, avoiding the faults.
    [[nodiscard]] std::vector<Way> detours_to(const link::Address& peer, topology::Faults faults) const;
    // Throws a ProtocolError if the fabric has no such step from here.
    [[nodiscard]] link::Call call_over(const Step& step, link::Name callee) const;

    // Adds the part of the fabric that this trouble at one of a way's hops points to, if any.
    void blame(const topology::Path& hops, size_t hop, link::Trouble trouble, topology::Faults& faults) const;

private:
    [[nodiscard]] std::optional<Way> way_along(topology::Path hops, link::Name peer) const;
    [[nodiscard]] std::vector<Way> ways_over_shared_networks(const link::Address& peer) const;

    link::Address own_;
    const Settings& settings_;
    const job::Job* job_;
    std::optional<link::Name> own_name_;
    std::optional<topology::Router> router_;
    std::vector<topology::NodeId> without_relay_;
    std::vector<host::Interface> interfaces_;
};

}  // namespace yuba::net
