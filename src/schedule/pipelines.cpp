#include "schedule/pipelines.h"

#include "schedule/slices.h"

namespace yuba::schedule {
namespace {

// Scratch for the pieces of one sender, which may be this many ahead.
class Inlet {
public:
    Inlet(const Party& party, size_t share, size_t pieces)
        : slot_size_((share / party.element_size / pieces + 1) * party.element_size),
          slots_(party.builder.scratch(std::min(pieces, slot_count) * slot_size_)) {}

    [[nodiscard]] Region slot(size_t piece, size_t bytes) const {
        return slots_.part(piece % slot_count * slot_size_, bytes);
    }

private:
    static constexpr size_t slot_count = 8;

    size_t slot_size_;
    Region slots_;
};

// One node's place in one tree of a forest.
class Branch {
public:
    Branch(const Party& party, const Forest& forest, size_t tree, size_t pieces)
        : party_(party),
          trees_(forest.size()),
          tree_(tree),
          pieces_(pieces),
          parent_(forest[tree].parent_of(party.node)),
          children_(forest[tree].children_of(party.node)) {}

    [[nodiscard]] bool is_root() const { return parent_ == Tree::nobody; }

    void send_down(Region whole, size_t piece) const {
        const Region data = piece_of(whole, piece);
        if (!is_root()) party_.builder.receive(party_.ranks[parent_], data);
        for (const int child : children_) party_.builder.send(party_.ranks[child], data);
    }

    void combine_up(Region input, Region output, size_t piece) {
        Builder& builder = party_.builder;
        while (inlets_.size() < children_.size()) inlets_.emplace_back(party_, share_of(input).size, pieces_);
        Region sum = piece_of(input, piece);
        for (size_t index = children_.size(); index-- > 0;) {
            const Region theirs = inlets_[index].slot(piece, sum.size);
            const Region target = is_root() ? piece_of(output, piece) : theirs;
            builder.receive(party_.ranks[children_[index]], theirs);
            const bool are_earlier = children_[index] < party_.node;
            builder.combine(target, are_earlier ? theirs : sum, are_earlier ? sum : theirs);
            sum = target;
        }
        if (!is_root()) builder.send(party_.ranks[parent_], sum);
    }

private:
    [[nodiscard]] Region share_of(Region whole) const { return slice_of(whole, party_.element_size, trees_, tree_); }
    [[nodiscard]] Region piece_of(Region whole, size_t piece) const {
        return slice_of(share_of(whole), party_.element_size, pieces_, piece);
    }

    const Party& party_;
    size_t trees_;
    size_t tree_;
    size_t pieces_;
    int parent_;
    std::vector<int> children_;
    std::vector<Inlet> inlets_;
};

template <typename Pass>
void for_each_piece(const Party& party, const Forest& forest, size_t pieces, const Pass& pass) {
    for (size_t tree = 0; tree < forest.size(); ++tree) {
        Branch branch(party, forest, tree, pieces);
        for (size_t piece = 0; piece < pieces; ++piece) {
            party.builder.use_strand(static_cast<int>(tree));
            pass(branch, tree, piece);
        }
    }
    party.builder.use_strand(0);
}

}  // namespace

void send_down(const Party& party, const Forest& forest, size_t pieces, Region data) {
    for_each_piece(party, forest, pieces, [&](Branch& branch, size_t, size_t piece) { branch.send_down(data, piece); });
}

void combine_up(const Party& party, const Forest& forest, size_t pieces, Region input, Region output) {
    for_each_piece(party, forest, pieces,
                   [&](Branch& branch, size_t, size_t piece) { branch.combine_up(input, output, piece); });
}

void combine_up_and_send_down(const Party& party, const Forest& forest, size_t pieces, Region input, Region output) {
    for_each_piece(party, forest, pieces, [&](Branch& branch, size_t tree, size_t piece) {
        branch.combine_up(input, output, piece);
        // Later pieces must go on rising while this one is on its way down.
        if (pieces > 1) party.builder.use_strand(static_cast<int>(forest.size() + tree));
        branch.send_down(output, piece);
    });
}

void scan_along_chain(const Party& party, size_t pieces, Region input, Region output, bool is_exclusive) {
    Builder& builder = party.builder;
    const bool is_first = party.node == 0;
    const bool is_last = party.node + 1 == party.network.size();
    const Inlet inlet(party, is_first ? 0 : input.size, pieces);
    const Inlet outlet(party, is_exclusive && !is_first && !is_last ? input.size : 0, pieces);
    for (size_t piece = 0; piece < pieces; ++piece) {
        const Region own = slice_of(input, party.element_size, pieces, piece);
        const Region result = slice_of(output, party.element_size, pieces, piece);
        Region before = own;
        Region with_own = own;
        if (!is_first) {
            before = inlet.slot(piece, own.size);
            with_own = is_exclusive ? outlet.slot(piece, own.size) : result;
            builder.receive(party.ranks[party.node - 1], before);
            if (!is_exclusive || !is_last) builder.combine(with_own, before, own);
        }
        if (!is_last) builder.send(party.ranks[party.node + 1], with_own);
        // The first node's inclusive result is its input, and any other's exclusive one is what it received.
        if (is_first != is_exclusive) builder.copy(result, before);
    }
}

}  // namespace yuba::schedule
