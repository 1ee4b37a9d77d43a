#pragma once

#include <rdma/fabric.h>

#include <unordered_map>
#include <utility>
#include <vector>

#include "endpoint/endpoint.h"
#include "provider/backlog.h"

namespace yuba::provider {

struct Remote {
    endpoint::Peer* peer = nullptr;
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    Backlog backlog;
};

// One endpoint's peers, by their places in its address vector. A Remote outlives its removal: sends may refer to it.
class PeerTable {
public:
    explicit PeerTable(endpoint::Endpoint& engine) : engine_(engine) {}

    void insert(fi_addr_t index, const link::Address& address) {
        endpoint::Peer& peer = engine_.peer(address);
        Remote& remote = by_peer_[&peer];
        remote.peer = &peer;
        remote.index = index;
        if (index >= by_index_.size()) by_index_.resize(index + 1);
        by_index_[index] = &remote;
    }

    void remove(fi_addr_t index) { std::exchange(by_index_[index], nullptr)->index = FI_ADDR_NOTAVAIL; }

    [[nodiscard]] Remote* find(fi_addr_t index) const { return index < by_index_.size() ? by_index_[index] : nullptr; }

    [[nodiscard]] fi_addr_t index_of(const endpoint::Peer* peer) const {
        const auto found = by_peer_.find(peer);
        return found != by_peer_.end() ? found->second.index : FI_ADDR_NOTAVAIL;
    }

private:
    endpoint::Endpoint& engine_;
    std::vector<Remote*> by_index_;
    std::unordered_map<const endpoint::Peer*, Remote> by_peer_;
};

}  // namespace yuba::provider
