#pragma once

#include <functional>
#include <span>

#include "schedule/builder.h"
#include "schedule/host_levels.h"

namespace yuba::schedule {

// Writes one member's steps for the collectives inside a host. Long data flows in chunks, so that the core that lays
// one out and the cores that take the one before work at the same time.
//
// Every member must make the same calls with regions of the same sizes, even where it has no part or no such buffer.
// An input and an output may be the same region.
class OnHost {
public:
    enum class Summing { by_pairs, exactly };
    enum class Audience { speaker, circle };

    // Summing exactly, a member adds all terms at once. That cannot go on over several levels.
    OnHost(Builder& builder, int members, int member, size_t element_size, Summing summing);

    // From the speaker of the last level to all beneath it.
    void broadcast(std::span<const Level> levels, Region data);
    // Combines a circle's inputs in order. Returns where the audience finds the result: a lone member's stays put.
    Region reduce(const Level& level, Audience audience, Region input, Region output);

    // In the rest all members meet at once. `longest` is the size of the longest block of any member.
    void scan(Region input, Region output, bool is_exclusive);
    void reduce_scatter(std::span<const Region> blocks, Region own, size_t longest);
    void allgather(Region own, std::span<const Region> blocks, size_t longest);
    void gather(Region own, std::span<const Region> blocks, size_t longest, int root);   // `blocks` at the root
    void scatter(std::span<const Region> blocks, Region own, size_t longest, int root);  // likewise
    void alltoall(std::span<const Region> outgoing, std::span<const Region> incoming);

private:
    // One round's share of each block. A member may lay out the chunks of several blocks side by side, in `places`.
    struct Chunk {
        Builder::Round round;
        size_t start;
        size_t capacity;

        [[nodiscard]] Region of(Region block) const;
    };
    using ChunkAction = std::function<void(const Chunk&)>;

    void stream(size_t places, size_t longest, const ChunkAction& lay_out, const ChunkAction& take);
    void share(const Chunk& chunk, size_t place, Region block, std::span<const int> audience);
    void take(const Chunk& chunk, int member, size_t place, Region block);
    void fold(const Chunk& chunk, std::span<const int> members, size_t place, Region own_block, Region result_block);
    void sum_exactly(std::span<const int> members, const std::function<Region(int)>& term_of, Region result);

    void reduce_whole(const Level& level, Audience audience, Region input, Region output);
    void reduce_in_slices(const Level& level, Audience audience, Region input, Region output);
    void share_blocks(const Chunk& chunk, std::span<const int> members, std::span<const Region> blocks);
    void take_blocks(const Chunk& chunk, std::span<const int> members, size_t place, std::span<const Region> blocks);

    [[nodiscard]] std::vector<int> others_among(std::span<const int> members) const;
    Region spare(size_t bytes);

    Builder& builder_;
    std::vector<int> everyone_;
    int member_;
    size_t element_size_;
    Summing summing_;
    Region spare_;
};

}  // namespace yuba::schedule
