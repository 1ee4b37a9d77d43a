#pragma once

#include <memory>
#include <vector>

#include "common/typed_data.h"

namespace yuba::mca::coll {

// Stands in for one of a call's buffers, with the bytes of its parts end to end. It keeps their types alive.
class PackedCopy {
public:
    explicit PackedCopy(std::vector<TypedData> parts);
    PackedCopy(const PackedCopy&) = delete;
    PackedCopy& operator=(const PackedCopy&) = delete;
    ~PackedCopy();

    [[nodiscard]] std::byte* bytes() const { return bytes_.get(); }
    void pack();
    void unpack();

private:
    std::vector<TypedData> parts_;
    std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace yuba::mca::coll
