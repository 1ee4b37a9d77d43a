#include "schedule/on_host.h"

#include <algorithm>
#include <numeric>
#include <optional>

namespace yuba::schedule {
namespace {

// A shorter round takes longer to signal than to copy.
constexpr size_t least_round_bytes = 8 * 1024;
// A longer chunk would have left the first cache by the time it is used again.
constexpr size_t longest_chunk = 32 * 1024;
// Members that share a core then get through several rounds in each turn.
constexpr size_t chunks_ahead = 5;
static_assert(chunks_ahead < round_slots);
// With so many rounds, the first and the last, in which one side idles, hardly count.
constexpr size_t wanted_rounds = 4;
// What a core can read from another in the time of one more round.
constexpr size_t bytes_worth_a_round = 4 * 1024;
// Slices of this size are still cached when they are handed out.
constexpr size_t longest_slice = 128 * 1024;

Region clip(Region region, size_t start, size_t size) {
    start = std::min(start, region.size);
    return region.part(start, std::min(size, region.size - start));
}

size_t divide_up(size_t dividend, size_t divisor) { return (dividend + divisor - 1) / divisor; }

}  // namespace

Region OnHost::Chunk::of(Region block) const { return clip(block, start, capacity); }

OnHost::OnHost(Builder& builder, int members, int member, size_t element_size, Summing summing)
    : builder_(builder), everyone_(members), member_(member), element_size_(element_size), summing_(summing) {
    std::iota(everyone_.begin(), everyone_.end(), 0);
}

std::vector<int> OnHost::others_among(std::span<const int> members) const {
    std::vector<int> others(members.begin(), members.end());
    std::erase(others, member_);
    return others;
}

Region OnHost::spare(size_t bytes) {
    if (bytes > spare_.size) spare_ = builder_.scratch(bytes);
    return spare_.part(0, bytes);
}

// Laying out runs ahead of taking, so that members who do both seldom wait.
void OnHost::stream(size_t places, size_t longest, const ChunkAction& lay_out, const ChunkAction& take) {
    const size_t unit = std::lcm(element_size_, size_t{64});
    const size_t room = std::clamp(longest / wanted_rounds, least_round_bytes, longest_chunk);
    const size_t most = std::min(room, piece_capacity / places);
    const size_t whole = most >= unit ? most / unit * unit : std::max<size_t>(most / element_size_, 1) * element_size_;
    const size_t capacity = std::min(longest, whole);

    std::vector<Chunk> chunks;
    size_t taken = 0;
    for (size_t start = 0; chunks.empty() || start < longest; start += capacity) {
        // A lone member only copies.
        const auto round = everyone_.size() > 1 ? builder_.next_round(places * capacity) : Builder::Round{};
        lay_out(chunks.emplace_back(Chunk{round, start, capacity}));
        if (chunks.size() > chunks_ahead) take(chunks[taken++]);
    }
    while (taken < chunks.size()) take(chunks[taken++]);
}

// A chunk without capacity is a bare signal. Otherwise a block that has ended has no part in a round.
void OnHost::share(const Chunk& chunk, size_t place, Region block, std::span<const int> audience) {
    const Region part = chunk.of(block);
    if (part.size != 0 || chunk.capacity == 0) builder_.share(chunk.round, place * chunk.capacity, part, audience);
}

void OnHost::take(const Chunk& chunk, int member, size_t place, Region block) {
    const Region part = chunk.of(block);
    if (part.size == 0 && chunk.capacity != 0) return;
    builder_.copy(part, builder_.fetch(member, chunk.round, place * chunk.capacity, part.size));
}

void OnHost::share_blocks(const Chunk& chunk, std::span<const int> members, std::span<const Region> blocks) {
    for (size_t place = 0; place < members.size(); ++place) {
        if (members[place] != member_) share(chunk, place, blocks[place], members.subspan(place, 1));
    }
}

// Each begins with its successor, so that not all read from one core at a time.
void OnHost::take_blocks(const Chunk& chunk, std::span<const int> members, size_t place,
                         std::span<const Region> blocks) {
    const size_t own = std::ranges::find(members, member_) - members.begin();
    for (size_t distance = 1; distance < members.size(); ++distance) {
        const size_t index = (own + distance) % members.size();
        take(chunk, members[index], place, blocks[index]);
    }
}

void OnHost::fold(const Chunk& chunk, std::span<const int> members, size_t place, Region own_block,
                  Region result_block) {
    const Region own = chunk.of(own_block);
    const Region result = chunk.of(result_block);
    if (members.empty() || (result.size == 0 && chunk.capacity != 0)) return;
    const auto term_of = [&](int member) {
        return member == member_ ? own : builder_.fetch(member, chunk.round, place * chunk.capacity, result.size);
    };
    if (summing_ == Summing::exactly) return sum_exactly(members, term_of, result);

    Region partial = term_of(members.front());
    for (const int member : members.subspan(1)) {
        const bool would_lose_own = result == own && member < member_ && member_ <= members.back();
        const Region target = would_lose_own ? spare(result.size) : result;
        if (partial.space == Space::shared && member != member_) {
            builder_.copy(target, partial);
            partial = target;
        }
        builder_.combine(target, partial, term_of(member));
        partial = target;
    }
    builder_.copy(result, partial);
}

void OnHost::sum_exactly(std::span<const int> members, const std::function<Region(int)>& term_of, Region result) {
    const Region terms = spare(members.size() * result.size);
    // The own term is at hand while the others are still on their way.
    std::vector<int> order = others_among(members);
    if (order.size() < members.size()) order.insert(order.begin(), member_);
    for (size_t index = 0; index < order.size(); ++index)
        builder_.copy(terms.part(index * result.size, result.size), term_of(order[index]));
    builder_.sum(result, terms);
}

void OnHost::broadcast(std::span<const Level> levels, Region data) {
    if (levels.empty()) return;
    std::optional<int> parent;
    std::vector<int> children;
    for (const Level& level : levels) {
        if (level.circle.empty()) break;
        if (level.speaker == member_) {
            const std::vector<int> others = others_among(level.circle);
            children.insert(children.end(), others.begin(), others.end());
        } else {
            parent = level.speaker;
        }
    }
    const auto pass_on = [&](const Chunk& chunk) {
        if (parent) take(chunk, *parent, 0, data);
        share(chunk, 0, data, children);
    };
    stream(1, data.size, pass_on, [](const Chunk& /*chunk*/) {});
}

Region OnHost::reduce(const Level& level, Audience audience, Region input, Region output) {
    // What the busiest member reads from others. In slices, a speaker also lays out nearly all of its own input.
    const size_t read_whole = (level.widest - 1) * input.size;
    const size_t read_in_slices = (audience == Audience::circle ? 2 : 3) * read_whole / level.narrowest;
    const bool is_alone = level.circle.size() <= 1;
    const Level absent{.circle = {}, .widest = level.widest, .narrowest = level.narrowest};
    if (read_whole <= read_in_slices + bytes_worth_a_round) {
        reduce_whole(is_alone ? absent : level, audience, input, output);
    } else {
        reduce_in_slices(is_alone ? absent : level, audience, input, output);
    }
    return is_alone ? input : output;
}

void OnHost::reduce_whole(const Level& level, Audience audience, Region input, Region output) {
    const bool all_want_it = audience == Audience::circle;
    const std::vector<int> readers = others_among(all_want_it ? level.circle : std::span(&level.speaker, 1));
    const auto lay_out = [&](const Chunk& chunk) {
        if (!level.circle.empty()) share(chunk, 0, input, readers);
    };
    stream(1, input.size, lay_out, [&](const Chunk& chunk) {
        if (all_want_it || level.speaker == member_) fold(chunk, level.circle, 0, input, output);
    });
}

// Each member combines one slice of all inputs and hands it out. So all cores work, and each byte crosses twice.
void OnHost::reduce_in_slices(const Level& level, Audience audience, Region input, Region output) {
    const std::span<const int> circle = level.circle;
    const size_t own = std::ranges::find(circle, member_) - circle.begin();
    const bool wants_it = audience == Audience::circle || level.speaker == member_;
    const std::vector<int> readers = others_among(audience == Audience::circle ? circle : std::span(&level.speaker, 1));
    // All circles of a level need the same rounds, so all cut as many slices as the narrowest has members.
    const size_t elements = divide_up(input.size / element_size_, level.narrowest);
    const size_t slice = std::clamp<size_t>(longest_slice / element_size_, 1, elements) * element_size_;
    const Region workspace = builder_.scratch(wants_it || circle.empty() ? 0 : slice);

    for (size_t start = 0; start < input.size; start += level.narrowest * slice) {
        std::vector<Region> inputs(circle.size() + 1);
        std::vector<Region> outputs(circle.size() + 1);
        for (size_t place = 0; place < std::min(level.narrowest, circle.size()); ++place) {
            inputs[place] = clip(input, start + place * slice, slice);
            outputs[place] = clip(output, start + place * slice, slice);
        }
        const Region result = wants_it ? outputs[own] : workspace.part(0, inputs[own].size);
        stream(
            level.narrowest, slice, [&](const Chunk& chunk) { share_blocks(chunk, circle, inputs); },
            [&](const Chunk& chunk) { fold(chunk, circle, own, inputs[own], result); });
        stream(
            1, slice, [&](const Chunk& chunk) { share(chunk, 0, result, readers); },
            [&](const Chunk& chunk) {
                if (wants_it) take_blocks(chunk, circle, 0, outputs);
            });
    }
}

void OnHost::scan(Region input, Region output, bool is_exclusive) {
    const std::span<const int> everyone = everyone_;
    stream(
        1, input.size, [&](const Chunk& chunk) { share(chunk, 0, input, everyone.subspan(member_ + 1)); },
        [&](const Chunk& chunk) { fold(chunk, everyone.first(member_ + (is_exclusive ? 0 : 1)), 0, input, output); });
}

void OnHost::reduce_scatter(std::span<const Region> blocks, Region own, size_t longest) {
    stream(
        everyone_.size(), longest, [&](const Chunk& chunk) { share_blocks(chunk, everyone_, blocks); },
        [&](const Chunk& chunk) { fold(chunk, everyone_, member_, blocks[member_], own); });
}

void OnHost::allgather(Region own, std::span<const Region> blocks, size_t longest) {
    const std::vector<int> others = others_among(everyone_);
    const auto lay_out = [&](const Chunk& chunk) {
        share(chunk, 0, own, others);
        builder_.copy(chunk.of(blocks[member_]), chunk.of(own));
    };
    stream(1, longest, lay_out, [&](const Chunk& chunk) { take_blocks(chunk, everyone_, 0, blocks); });
}

void OnHost::gather(Region own, std::span<const Region> blocks, size_t longest, int root) {
    if (longest == 0) return;
    const auto lay_out = [&](const Chunk& chunk) {
        if (member_ == root) return builder_.copy(chunk.of(blocks[root]), chunk.of(own));
        share(chunk, 0, own, {&root, 1});
    };
    stream(1, longest, lay_out, [&](const Chunk& chunk) {
        if (member_ == root) take_blocks(chunk, everyone_, 0, blocks);
    });
}

void OnHost::scatter(std::span<const Region> blocks, Region own, size_t longest, int root) {
    if (longest == 0) return;
    const auto lay_out = [&](const Chunk& chunk) {
        if (member_ == root) share_blocks(chunk, everyone_, blocks);
    };
    stream(everyone_.size(), longest, lay_out, [&](const Chunk& chunk) {
        if (member_ == root) return builder_.copy(chunk.of(own), chunk.of(blocks[root]));
        take(chunk, root, member_, own);
    });
}

void OnHost::alltoall(std::span<const Region> outgoing, std::span<const Region> incoming) {
    const auto lay_out = [&](const Chunk& chunk) {
        share_blocks(chunk, everyone_, outgoing);
        builder_.copy(chunk.of(incoming[member_]), chunk.of(outgoing[member_]));
    };
    stream(everyone_.size(), outgoing.front().size, lay_out,
           [&](const Chunk& chunk) { take_blocks(chunk, everyone_, member_, incoming); });
}

}  // namespace yuba::schedule
