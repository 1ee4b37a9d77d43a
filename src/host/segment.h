#pragma once

#include <cstddef>
#include <memory>

#include "base/descriptor.h"

namespace yuba::host {

// Shared memory without a name in any file system, so nothing is left when its last user ends. It also shows the
// others whether its creator is still there.
class Segment {
public:
    // Zeroed. Pages cost nothing until they are touched.
    static std::unique_ptr<Segment> create(const char* name, size_t body_size);
    // Throws an Error unless `file` is a segment of that size.
    static std::unique_ptr<Segment> attach(const Descriptor& file, size_t body_size);

    Segment(const Segment&) = delete;
    Segment& operator=(const Segment&) = delete;
    ~Segment();

    template <typename Layout>
    [[nodiscard]] Layout& body() const {
        return *reinterpret_cast<Layout*>(base_ + header_size);
    }
    [[nodiscard]] size_t body_size() const { return body_size_; }
    // Only the creator keeps this.
    [[nodiscard]] const Descriptor& file() const { return file_; }

    // The creator counts as present until the thread that calls this ends, however it ends.
    void hold_lifeline();
    // The creator says that its going is no accident.
    void mark_closed();

    enum class Creator { present, closed, dead };
    [[nodiscard]] Creator creator() const;

private:
    struct Header;
    static constexpr size_t header_size = 4096;

    Segment(const Descriptor& file, size_t body_size);
    [[nodiscard]] Header& header() const;

    std::byte* base_;
    size_t body_size_;
    Descriptor file_;
};

}  // namespace yuba::host
