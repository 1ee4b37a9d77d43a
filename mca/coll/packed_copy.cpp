#include "coll/packed_copy.h"

namespace yuba::mca::coll {

PackedCopy::PackedCopy(std::vector<TypedData> parts) : parts_(std::move(parts)) {
    size_t size = 0;
    for (const TypedData& part : parts_) size += part.size();
    bytes_ = std::make_unique_for_overwrite<std::byte[]>(size);
    for (const TypedData& part : parts_) retain(part.type);
}

PackedCopy::~PackedCopy() {
    for (const TypedData& part : parts_) release(part.type);
}

void PackedCopy::pack() {
    std::byte* next = bytes();
    for (const TypedData& part : parts_) {
        pack_all(part, {next, part.size()});
        next += part.size();
    }
}

void PackedCopy::unpack() {
    const std::byte* next = bytes();
    for (const TypedData& part : parts_) {
        unpack_all({next, part.size()}, part);
        next += part.size();
    }
}

}  // namespace yuba::mca::coll
