#pragma once

#include <vector>

#include "common/typed_data.h"
#include "endpoint/access.h"

namespace yuba::mca::osc {

// As many of a datatype's extents as one access can carry.
struct Batch {
    size_t extents = 0;
    size_t size = 0;
};

struct Batching {
    size_t max_size;  // a whole number of elements
    size_t element_size;
    bool may_stride;  // whether evenly spaced blocks of one length become one extent
};

// Appends where the first `size` bytes of the data lie, in batches of whole elements.
std::vector<Batch> list_extents(const TypedData& data, size_t size, const Batching& batching,
                                std::vector<endpoint::Extent>& extents);

}  // namespace yuba::mca::osc
