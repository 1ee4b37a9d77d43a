#pragma once

#include <cstdint>

#include "endpoint/access.h"

namespace yuba::endpoint {

// An access on the wire. Its extents, operands and comparands follow it.
struct Request {
    uint64_t key = 0;
    uint64_t address = 0;
    uint64_t size = 0;  // of the target's memory
    uint32_t data = 0;
    uint32_t extent_count = 0;
    Action action = Action::write;
    Atomic atomic{};
    uint8_t has_data = 0;
    uint8_t fetches = 0;
    uint8_t is_answered = 0;
    uint8_t unused = 0;

    [[nodiscard]] bool modifies() const {
        return action == Action::write || (action == Action::update && atomic.change != Change::none);
    }
    [[nodiscard]] size_t operand_size() const { return modifies() ? size : 0; }
    [[nodiscard]] size_t comparand_size() const {
        return action == Action::update && atomic.has_comparands() ? size : 0;
    }
    // Too long for the target to keep a copy of. So its origin modifies nothing there until it has finished.
    [[nodiscard]] bool is_long_read() const { return fetches != 0 && size > max_update_size; }
    // What the target may have to keep until it has replied.
    [[nodiscard]] size_t cost() const {
        if (is_answered == 0) return 0;
        return 192 + 2 * sizeof(Extent) * extent_count + (fetches != 0 && !is_long_read() ? size : 0);
    }

    // Each says which rule is broken, or else returns null.
    [[nodiscard]] const char* flaw() const;
    [[nodiscard]] const char* flaw_in(std::span<const Extent> extents) const;
};
static_assert(sizeof(Request) == 40 && sizeof(Extent) == 32);

// The cost of the accesses that one origin may have unanswered at one target.
inline constexpr size_t reply_window = 1024 * 1024;

}  // namespace yuba::endpoint
