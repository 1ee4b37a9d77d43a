#pragma once

#include <optional>
#include <span>

#include "endpoint/atomics.h"
#include "endpoint/operation.h"

// Remote memory. An endpoint exposes regions under keys, and its peers read, write and update them without its help.
// One origin's accesses take effect at one target in the order started, each exactly once. They are not ordered with
// messages. No other access through the target's endpoint sees half of an update.
namespace yuba::endpoint {

inline constexpr size_t max_update_size = 64 * 1024;  // bytes of the target's memory
inline constexpr size_t max_extents = 1024;
inline constexpr size_t max_immediate_size = 4096;

enum class Action : uint8_t {
    write,
    read,
    update,  // needs the right to write unless it changes nothing, and the right to read if it fetches
    flush,   // touches nothing; fails if an access that had finished as `reusable` was refused since the last flush
};

// An access that has taken effect, as its target sees it.
struct Effect {
    Peer* origin = nullptr;
    bool has_written = false;
    bool has_fetched = false;
    bool is_update = false;
    std::byte* start = nullptr;
    size_t size = 0;
    std::optional<uint32_t> data;
};

class Watcher {
public:
    // Called inside the endpoint, possibly on its background thread, so it must not call the endpoint. If it returns an
    // operation, that one finishes as any other does, which takes the news to the application's thread.
    virtual Operation* on_access(const Effect& effect) noexcept = 0;

protected:
    ~Watcher() = default;
};

struct Region {
    std::byte* base = nullptr;
    size_t size = 0;
    uint64_t address = 0;  // what peers call the byte at `base`
    bool readable = true;
    bool writable = true;
    bool is_shared = true;       // if nothing but this endpoint updates it, updates need no atomic instructions
    Watcher* watcher = nullptr;  // hears of writes and updates
    bool watches_reads = false;  // which costs them a copy
};

// `count` blocks of `length` bytes, each `stride` after the last. All must lie in one region.
struct Extent {
    uint64_t address = 0;
    uint64_t length = 0;
    uint64_t stride = 0;
    uint64_t count = 1;
};

// What an access is to do, and where.
struct Intent {
    Action action = Action::write;
    Atomic atomic{};  // for an update
    uint64_t key = 0;
    uint64_t address = 0;
    std::optional<uint32_t> data{};  // for the region's watcher
};

// `buffer` holds the bytes to write, or an update's operands. If the target refuses an access, for its key, bounds or
// rights, nothing has changed there and the status is `refused`.
class Access : public Operation {
public:
    Peer* peer = nullptr;
    Intent intent;
    // If there are any, they stand for `intent.address`. Their bytes add up to the buffers' size, and each block holds
    // whole elements. They must last until the access has finished.
    std::span<const Extent> extents;
    Buffer comparands;
    Buffer result;  // of a read; for an update, empty or room for the elements' old values
    // Anything but `reusable` waits until the access has taken effect, as one with a result and a flush always do.
    Until until = Until::delivered;

    // The engine's.
    bool is_answered = false;
    size_t fetched = 0;

protected:
    ~Access() = default;
};

}  // namespace yuba::endpoint
