#include "endpoint/request.h"

namespace yuba::endpoint {

const char* Request::flaw() const {
    if (action > Action::flush) return "an unknown action";
    if (size > max_message_size) return "too many bytes";
    if (extent_count > max_extents) return "too many extents";
    if (action == Action::flush && (size != 0 || extent_count != 0)) return "bytes to flush";
    if (action != Action::update && (fetches != 0) != (action == Action::read)) return "a result that does not fit";
    if (is_answered == 0 && (fetches != 0 || action == Action::flush)) return "nobody to answer";
    if (action != Action::update) return nullptr;
    if (!atomic.is_defined()) return "an undefined atomic operation";
    if (size > max_update_size) return "too many bytes to update";
    return size % atomic.element_size() != 0 ? "a part of an element" : nullptr;
}

const char* Request::flaw_in(std::span<const Extent> extents) const {
    const size_t unit = action == Action::update ? atomic.element_size() : 1;
    uint64_t rest = size;
    for (const Extent& extent : extents) {
        uint64_t bytes = 0;
        if (__builtin_mul_overflow(extent.length, extent.count, &bytes) || bytes > rest) return "extents too long";
        if (extent.length % unit != 0) return "a part of an element";
        rest -= bytes;
    }
    return !extents.empty() && rest != 0 ? "extents too short" : nullptr;
}

}  // namespace yuba::endpoint
