#include "symbols.h"

#include "base/error.h"

namespace yuba::test {
namespace {

int64_t key_of_pair(TermId first, int second) { return int64_t{first} * (int64_t{1} << 32) + second; }

}  // namespace

Algebra::Algebra(int ranks, size_t element_size, size_t accumulator_size)
    : element_size_(element_size), accumulator_size_(accumulator_size) {
    for (int rank = 0; rank < ranks; ++rank) terms_.push_back({Term::Kind::number, RankSet().set(rank), rank, rank});
}

size_t Algebra::count_elements(const Stretch& stretch) const {
    const size_t unit = terms_[stretch.term].kind == Term::Kind::accumulator ? accumulator_size_ : element_size_;
    if (stretch.size % unit != 0 || stretch.origin % unit != 0) throw Error("an element is cut");
    return stretch.size / unit;
}

TermId Algebra::combine(TermId first, TermId second) {
    const auto [known, is_new] = known_.try_emplace(key_of_pair(first, second), terms_.size());
    if (!is_new) return known->second;
    const Term one = terms_[first];
    const Term other = terms_[second];
    const Term::Kind kind = accumulator_size_ == 0 ? Term::Kind::number : Term::Kind::accumulator;
    if (one.kind != kind || other.kind != kind) throw Error("an exact sum is rounded on the way");
    if ((one.ranks & other.ranks).any()) throw Error("a contribution counts twice");
    const bool is_in_order = one.is_in_order && other.is_in_order && one.last_rank < other.first_rank;
    terms_.push_back({kind, one.ranks | other.ranks, one.first_rank, other.last_rank, is_in_order});
    return known->second;
}

TermId Algebra::convert(TermId id, Term::Kind kind) {
    const auto [known, is_new] = known_.try_emplace(key_of_pair(id, -static_cast<int>(kind)), terms_.size());
    if (is_new) {
        Term term = terms_[id];
        term.kind = kind;
        terms_.push_back(term);
    }
    return known->second;
}

Symbols Algebra::combine(const Symbols& first, const Symbols& second) {
    Symbols result;
    auto other = second.begin();
    size_t used = 0;  // of the other
    for (const Stretch& one : first) {
        for (size_t done = 0; done < one.size;) {
            if (other == second.end()) throw Error("operands differ in size");
            const Stretch part{std::min(one.size - done, other->size - used), combine(one.term, other->term),
                               one.origin + static_cast<ptrdiff_t>(done)};
            if (part.origin != other->origin + static_cast<ptrdiff_t>(used))
                throw Error("unlike elements are combined");
            if (count_elements(part) != 0) result.push_back(part);
            done += part.size;
            used += part.size;
            if (used < other->size) continue;
            ++other;
            used = 0;
        }
    }
    if (other != second.end()) throw Error("operands differ in size");
    return result;
}

Symbols Algebra::widen(Symbols numbers) {
    for (Stretch& stretch : numbers) {
        if (terms_[stretch.term].kind != Term::Kind::number) throw Error("what is widened is no contribution");
        stretch = {count_elements(stretch) * accumulator_size_, convert(stretch.term, Term::Kind::accumulator),
                   static_cast<ptrdiff_t>(stretch.origin / element_size_ * accumulator_size_)};
    }
    return numbers;
}

Symbols Algebra::round(Symbols accumulators) {
    for (Stretch& stretch : accumulators) {
        if (terms_[stretch.term].kind != Term::Kind::accumulator) throw Error("what is rounded is no accumulator");
        stretch = {count_elements(stretch) * element_size_, convert(stretch.term, Term::Kind::rounded),
                   static_cast<ptrdiff_t>(stretch.origin / accumulator_size_ * element_size_)};
    }
    return accumulators;
}

Symbols SymbolicMemory::read(schedule::Region region) {
    Symbols symbols;
    contents_.visit(region, [&](ptrdiff_t offset, size_t size, const Content& content) {
        if (content.term == unwritten) throw Error("unwritten bytes are read, at offset {}", offset);
        const ptrdiff_t origin = offset + content.origin_less_offset;
        Stretch* last = symbols.empty() ? nullptr : &symbols.back();
        if (last != nullptr && last->term == content.term &&
            last->origin + static_cast<ptrdiff_t>(last->size) == origin) {
            last->size += size;
        } else {
            symbols.push_back({size, content.term, origin});
        }
    });
    return symbols;
}

void SymbolicMemory::write(schedule::Region region, const Symbols& symbols) {
    size_t done = 0;
    for (const Stretch& stretch : symbols) {
        const schedule::Region part = region.part(done, stretch.size);
        contents_.assign(part, {stretch.term, stretch.origin - part.offset});
        done += stretch.size;
    }
    if (done != region.size) throw Error("{} bytes are written to a region of {}", done, region.size);
}

}  // namespace yuba::test
