#pragma once

#include "collective/pool.h"

namespace yuba::collective {

// What a process tells all others about itself, once.
struct Card {
    static constexpr uint32_t outside_fabric = UINT32_MAX;

    link::Address board;
    host::Locality locality;
    uint32_t node = outside_fabric;
    uint64_t fabric = 0;  // 0 for none; jobs that connect to each other may have different ones

    static Card draw(const Pool& pool);
};
static_assert(std::is_trivially_copyable_v<Card>);

}  // namespace yuba::collective
