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

// Appends where the first `size` bytes of the data lie, in batches of at most `batch_size` bytes. No element of a
// power-of-two size is cut. With `may_stride`, evenly spaced blocks of one length become one extent.
std::vector<Batch> list_extents(const TypedData& data, size_t size, size_t batch_size, bool may_stride,
                                std::vector<endpoint::Extent>& extents);

}  // namespace yuba::mca::osc
