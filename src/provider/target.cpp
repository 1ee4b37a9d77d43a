#include "provider/target.h"

#include "provider/info.h"

namespace yuba::provider {

// Brings an access's data to the completion queue.
class Target::Notice final : public endpoint::Operation {
public:
    Notice(const Target& target, const endpoint::Effect& effect) : target_(target), effect_(effect) {}

    // NOLINTNEXTLINE(bugprone-exception-escape): only if memory runs out, and a completion must not be lost
    void on_finished() noexcept override {
        const uint64_t flags = (effect_.is_update ? FI_ATOMIC : FI_RMA) | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA;
        const bool names_source = (target_.caps_ & FI_SOURCE) != 0;
        target_.receiving_.report({.entry = {nullptr, flags, effect_.size, nullptr, effect_.data.value_or(0), 0},
                                   .source = names_source ? target_.peers_.index_of(effect_.origin) : FI_ADDR_NOTAVAIL},
                                  FI_COMPLETION);
        delete this;
    }

private:
    const Target& target_;
    endpoint::Effect effect_;
};

void Target::expose(const MemoryRegion& memory) {
    if ((caps_ & target_caps) == 0) return;
    endpoint::Region region = memory.region();
    region.readable &= (caps_ & FI_REMOTE_READ) != 0;
    region.writable &= (caps_ & FI_REMOTE_WRITE) != 0;
    region.watcher = &exposures_.try_emplace(&memory, *this, memory).first->second;
    region.watches_reads = reads.counter != nullptr;
    // The domain has seen to it that the key is free.
    std::ignore = engine_.expose(memory.key, region);
}

void Target::conceal(const MemoryRegion& memory) {
    if (is_inherited()) return;
    engine_.conceal(memory.key, memory.region().address);
    exposures_.erase(&memory);
}

// An update that fetches counts as a read, as it does at its origin.
endpoint::Operation* Target::Exposure::on_access(const endpoint::Effect& effect) noexcept {
    (effect.has_fetched ? target.reads : target.writes).note();
    if (effect.has_written) memory.note_write();
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): as in Notice
    return effect.data ? new Notice(target, effect) : nullptr;
}

}  // namespace yuba::provider
