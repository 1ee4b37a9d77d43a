#include "schedule/flow_steps.h"

#include <boost/range/adaptor/reversed.hpp>
#include <utility>

#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// Some bytes of a block.
struct Cut {
    int block;
    size_t offset;
    size_t size;

    [[nodiscard]] Region in(std::span<const Region> blocks) const { return blocks[block].part(offset, size); }
};
using Message = std::vector<Cut>;

// Long parts go in pieces, straight from where they lie. Short ones travel together.
std::vector<Message> messages_of(const Party& party, const Flow& flow, const Flow::Bundle& bundle,
                                 std::span<const Region> blocks) {
    const Cabling& cabling = party.network.cabling();
    std::vector<Message> messages;
    size_t room = 0;  // in the last message
    for (const Flow::Part& part : bundle.parts) {
        const Region whole{.size = blocks[part.block].size};
        const Region bytes = slices_of(whole, party.element_size, flow.grains, part.first_grain, part.end_grain);
        const size_t pieces = fewest_pieces(cabling, bytes.size);
        for (size_t index = 0; index < pieces; ++index) {
            const Region piece = slice_of(bytes, party.element_size, pieces, index);
            if (piece.size == 0) continue;
            const bool is_long = piece.size >= least_piece_bytes;
            if (is_long || piece.size > room) {
                messages.emplace_back();
                room = is_long ? piece.size : most_piece_bytes(cabling);
            }
            messages.back().push_back({part.block, static_cast<size_t>(piece.offset), piece.size});
            room -= piece.size;
        }
    }
    return messages;
}

// Joins those that lie end to end.
std::vector<Region> joined(std::span<const Region> regions) {
    std::vector<Region> runs;
    for (const Region& region : regions) {
        if (!runs.empty() && runs.back().part(runs.back().size, region.size) == region) {
            runs.back().size += region.size;
        } else {
            runs.push_back(region);
        }
    }
    return runs;
}

std::vector<Region> regions_of(const Message& message, std::span<const Region> blocks) {
    std::vector<Region> regions;
    for (const Cut& cut : message) regions.push_back(cut.in(blocks));
    return regions;
}

void send_bundles(const Party& party, const Flow& flow, std::span<const Flow::Bundle> bundles,
                  std::span<const Region> blocks) {
    for (const Flow::Bundle& bundle : bundles) {
        for (const Message& message : messages_of(party, flow, bundle, blocks)) {
            send_together(party, bundle.peer, regions_of(message, blocks));
        }
    }
}

void receive_bundles(const Party& party, const Flow& flow, std::span<const Flow::Bundle> bundles,
                     std::span<const Region> blocks) {
    for (const Flow::Bundle& bundle : bundles) {
        for (const Message& message : messages_of(party, flow, bundle, blocks)) {
            const std::vector<Region> runs = joined(regions_of(message, blocks));
            const Region packed = runs.size() == 1 ? runs[0] : party.builder.scratch(total_size(runs));
            party.builder.receive(party.ranks[bundle.peer], packed);
            size_t offset = 0;
            for (const Region& run : runs) {
                party.builder.copy(run, packed.part(offset, run.size));
                offset += run.size;
            }
        }
    }
}

class Summation {
public:
    Summation(const Party& party, const Flow& flow, std::span<const Region> inputs, std::vector<Region> sums)
        : party_(party), flow_(flow), values_(inputs.begin(), inputs.end()), sums_(std::move(sums)) {}

    void pass(const Flow::Stage& stage) {
        send_bundles(party_, flow_, stage.arrivals, values_);
        for (const Flow::Bundle& bundle : stage.departures) add(bundle);
    }

private:
    void add(const Flow::Bundle& bundle) {
        Builder& builder = party_.builder;
        for (const Flow::Part& part : bundle.parts) {
            Region& value = values_[part.block];
            Region& sum = sums_[part.block];
            if (sum.size == 0) sum = builder.scratch(value.size);
            // The first addition to a whole block reads the input where it is.
            if (part.end_grain - part.first_grain < flow_.grains) builder.copy(sum, std::exchange(value, sum));
        }
        for (const Message& message : messages_of(party_, flow_, bundle, values_)) {
            const Region packed = builder.scratch(total_size(regions_of(message, values_)));
            builder.receive(party_.ranks[bundle.peer], packed);
            size_t offset = 0;
            for (const Cut& cut : message) {
                builder.combine(cut.in(sums_), cut.in(values_), packed.part(offset, cut.size));
                offset += cut.size;
            }
        }
        for (const Flow::Part& part : bundle.parts) values_[part.block] = sums_[part.block];
    }

    const Party& party_;
    const Flow& flow_;
    std::vector<Region> values_;  // each block's input, until it has a sum
    std::vector<Region> sums_;
};

}  // namespace

void send_together(const Party& party, int node, std::span<const Region> regions) {
    const std::vector<Region> runs = joined(regions);
    const Region packed = runs.size() == 1 ? runs[0] : party.builder.scratch(total_size(runs));
    size_t offset = 0;
    for (const Region& run : runs) {
        party.builder.copy(packed.part(offset, run.size), run);
        offset += run.size;
    }
    party.builder.send(party.ranks[node], packed);
}

void spread(const Party& party, const Flow& flow, std::span<const Region> blocks) {
    for (const Flow::Stage& stage : flow.stages) {
        send_bundles(party, flow, stage.departures, blocks);
        receive_bundles(party, flow, stage.arrivals, blocks);
    }
}

void collect(const Party& party, const Flow& flow, std::span<const Region> blocks) {
    for (const Flow::Stage& stage : boost::adaptors::reverse(flow.stages)) {
        send_bundles(party, flow, stage.arrivals, blocks);
        receive_bundles(party, flow, stage.departures, blocks);
    }
}

void collect_sums(const Party& party, const Flow& flow, std::span<const Region> inputs, std::vector<Region> sums) {
    Summation summation(party, flow, inputs, std::move(sums));
    for (const Flow::Stage& stage : boost::adaptors::reverse(flow.stages)) summation.pass(stage);
}

}  // namespace yuba::schedule
