#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>

// Explains a collective that does not end. Each rank keeps a ledger of its calls, and one that has waited too long asks
// the others for theirs.
namespace yuba::stall {

enum class Routine : uint16_t {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    reduce,
    allreduce,
    reduce_scatter,
    reduce_scatter_block,
    scan,
    exscan,
};
enum class Form : uint16_t { blocking, nonblocking, persistent };

// What the ranks' calls must have in common.
struct alignas(8) Signature {
    Routine routine{};
    Form form{};
    int32_t root = 0;

    bool operator==(const Signature&) const = default;
};

constexpr bool has_root(Routine routine) {
    return (routine >= Routine::bcast && routine <= Routine::scatterv) || routine == Routine::reduce;
}

// One rank's latest calls in a series that all ranks go through in the same order: a communicator's blocking calls, its
// nonblocking ones, or the starts of a persistent request. They are numbered from 1. Any thread may read it.
class Ledger {
public:
    static constexpr uint64_t remembered = 31;

    // The time in a blocking call, which costs three plain stores.
    class Stay {
    public:
        Stay(Ledger& ledger, Signature signature) : ledger_(ledger), call_(ledger.enter(signature)) {}
        Stay(const Stay&) = delete;
        Stay& operator=(const Stay&) = delete;
        ~Stay() { ledger_.ended_.store(call_, std::memory_order_relaxed); }

        [[nodiscard]] uint64_t call() const { return call_; }

    private:
        Ledger& ledger_;
        uint64_t call_;
    };

    uint64_t enter(Signature signature) {
        const uint64_t call = entered_.load(std::memory_order_relaxed) + 1;
        latest_[call % latest_.size()].store(signature, std::memory_order_release);
        entered_.store(call, std::memory_order_release);
        return call;
    }
    // For a request, which may end on any thread.
    void end_oldest() { ended_.fetch_add(1, std::memory_order_relaxed); }

    [[nodiscard]] uint64_t entered() const { return entered_.load(std::memory_order_acquire); }
    // The oldest call that has not ended, or 0.
    [[nodiscard]] uint64_t unfinished() const {
        const uint64_t next = ended_.load(std::memory_order_relaxed) + 1;
        return next <= entered() ? next : 0;
    }
    // Unless the call is yet to come, or long past.
    [[nodiscard]] std::optional<Signature> signature_of(uint64_t call) const {
        if (call == 0 || call > entered()) return std::nullopt;
        const Signature signature = latest_[call % latest_.size()].load(std::memory_order_acquire);
        return entered() - call < remembered ? std::optional(signature) : std::nullopt;
    }

private:
    std::atomic<uint64_t> entered_ = 0;
    std::atomic<uint64_t> ended_ = 0;
    std::array<std::atomic<Signature>, remembered + 1> latest_{};  // one may be being written
};

}  // namespace yuba::stall
