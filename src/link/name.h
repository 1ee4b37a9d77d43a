#pragma once

#include <bit>
#include <optional>

#include "job/job.h"
#include "link/address.h"

namespace yuba::link {

// What packets call an endpoint or a relay of a job that runs on a fabric. It is no secret, but with the job's key it
// gives the token, so a relay can call any rank that a packet names.
struct Name {
    uint16_t node = 0;
    uint16_t tcp_port = 0;  // 0 for the node's relay
    uint32_t serial = 0;    // tells an endpoint from an earlier one at its port

    static Name of_relay(topology::NodeId node) { return {static_cast<uint16_t>(node)}; }
    // None for a token of another job.
    static std::optional<Name> of(const Token& token, const job::Key& key);

    [[nodiscard]] bool is_relay() const { return tcp_port == 0; }
    [[nodiscard]] uint64_t bits() const { return std::bit_cast<uint64_t>(*this); }
    [[nodiscard]] Token token(const job::Key& key) const;
    // It lacks the host, the process and the IP addresses.
    [[nodiscard]] Address address(const job::Key& key) const { return {.port = tcp_port, .token = token(key)}; }

    bool operator==(const Name&) const = default;
};
static_assert(topology::max_listed_nodes - 1 <= UINT16_MAX);

}  // namespace yuba::link
