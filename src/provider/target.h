#pragma once

#include <unistd.h>

#include <unordered_map>

#include "provider/completion_queue.h"
#include "provider/memory_region.h"
#include "provider/peer_table.h"

namespace yuba::provider {

// An endpoint as the target of its peers' accesses: exposes the domain's regions, and tells of what is done to them.
class Target {
public:
    Target(endpoint::Endpoint& engine, const PeerTable& peers, const Reporting& receiving, uint64_t caps)
        : engine_(engine), peers_(peers), receiving_(receiving), caps_(caps) {}

    endpoint::Endpoint& engine() { return engine_; }
    // A forked child's exit handlers may close things, but the engine is the parent's.
    [[nodiscard]] bool is_inherited() const { return process_ != getpid(); }
    void expose(const MemoryRegion& memory);
    void conceal(const MemoryRegion& memory);

    Tally reads;
    Tally writes;

private:
    struct Exposure final : endpoint::Watcher {
        Exposure(const Target& target, const MemoryRegion& memory) : target(target), memory(memory) {}
        endpoint::Operation* on_access(const endpoint::Effect& effect) noexcept override;

        const Target& target;
        const MemoryRegion& memory;
    };
    class Notice;

    endpoint::Endpoint& engine_;
    const PeerTable& peers_;
    const Reporting& receiving_;
    uint64_t caps_;
    pid_t process_ = getpid();
    std::unordered_map<const MemoryRegion*, Exposure> exposures_;
};

}  // namespace yuba::provider
