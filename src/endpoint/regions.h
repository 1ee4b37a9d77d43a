#pragma once

#include <boost/container/small_vector.hpp>
#include <map>

#include "base/strided_blocks.h"
#include "endpoint/request.h"

namespace yuba::endpoint {

// Goes once through the memory that an access names.
class Walk final : public Scattered {  // NOLINT(bugprone-exception-escape): moving a small_vector allocates nothing
public:
    // Adds the extent's blocks, the first of them at `start`.
    void add(std::byte* start, const Extent& extent, const Region* region);
    void clear();
    // Becomes a walk through memory that is in no region.
    void go_through(std::span<std::byte> bytes);

    // The rest of the current block.
    [[nodiscard]] std::span<std::byte> ahead() const;
    [[nodiscard]] const Region& region() const { return *runs_[run_].region; }
    void advance(size_t size);
    void pack(std::span<std::byte> piece) override;
    void unpack(std::span<const std::byte> piece) override;

    [[nodiscard]] bool touches(const Region& region) const;

private:
    struct Run {
        StridedBlocks blocks;
        size_t bytes_left;
        const Region* region;
    };

    void count_off(size_t size);

    boost::container::small_vector<Run, 1> runs_;
    size_t run_ = 0;
};

// The memory that an endpoint exposes.
class Regions {
public:
    [[nodiscard]] bool is_empty() const { return regions_.empty(); }
    bool add(uint64_t key, const Region& region);
    void remove(uint64_t key, uint64_t address) { regions_.erase({key, address}); }
    // The region that has this address, or ends at it.
    [[nodiscard]] const Region* find(uint64_t key, uint64_t address) const;

    // Adds the extent to the walk and returns its region, if the key, the bounds and the rights allow the request.
    const Region* admit(const Request& request, const Extent& extent, Walk& walk) const;

private:
    std::map<std::pair<uint64_t, uint64_t>, Region> regions_;  // by key and address
};

}  // namespace yuba::endpoint
