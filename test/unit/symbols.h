#pragma once

#include <bitset>
#include <unordered_map>
#include <vector>

#include "byte_runs.h"

// Bytes that say where they came from. Everything here throws an Error at the first thing that makes no sense.
namespace yuba::test {

using RankSet = std::bitset<320>;

// An expression over the ranks' contributions. Equal numbers mean equal expressions, and so equal bits.
using TermId = int;
inline constexpr TermId unwritten = -1;

struct Term {
    enum class Kind { number, accumulator, rounded };

    Kind kind = Kind::number;
    RankSet ranks{};
    int first_rank = 0;
    int last_rank = 0;
    bool is_in_order = true;
};

// So many bytes of a term, taken at the bytes from `origin` on of each contribution.
struct Stretch {
    size_t size;
    TermId term;
    ptrdiff_t origin;
};
using Symbols = std::vector<Stretch>;

class Algebra {
public:
    Algebra(int ranks, size_t element_size, size_t accumulator_size);

    static TermId contribution_of(int rank) { return rank; }
    [[nodiscard]] const Term& operator[](TermId id) const { return terms_[id]; }

    Symbols combine(const Symbols& first, const Symbols& second);
    Symbols widen(Symbols numbers);
    Symbols round(Symbols accumulators);

private:
    TermId combine(TermId first, TermId second);
    TermId convert(TermId id, Term::Kind kind);
    [[nodiscard]] size_t count_elements(const Stretch& stretch) const;

    size_t element_size_;
    size_t accumulator_size_;
    std::vector<Term> terms_;
    std::unordered_map<int64_t, TermId> known_;
};

class SymbolicMemory {
public:
    Symbols read(schedule::Region region);
    void write(schedule::Region region, const Symbols& symbols);

private:
    struct Content {
        TermId term = unwritten;
        ptrdiff_t origin_less_offset = 0;
    };

    ByteRuns<Content> contents_;
};

}  // namespace yuba::test
