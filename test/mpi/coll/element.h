#pragma once

#include <cstring>
#include <string>

#include "mpi/support.h"

namespace yuba::test {

// The items from `first` on of one rank's vector in a reduction.
struct Draw {
    uint64_t seed;
    int rank;
    int ranks;
    size_t first;
    size_t items;
};

// What a collective's buffers are made of, and how a reduction combines it. Its items lie in `Bytes` as in a C array.
struct Element {
    struct Field {
        size_t offset;
        size_t size;
    };

    MPI_Datatype type;
    MPI_Op op;
    size_t extent;
    Bytes (*draw)(const Draw&);
    Bytes (*fold)(std::span<const Bytes> contributions);  // in rank order
    std::vector<Field> fields{};                          // if the item has padding
    bool moves_padding = false;                           // as the padding of a long double does
    bool takes_derived_types = false;                     // as a user's operation does
};

template <typename T>
T item_at(const uint8_t* place) {
    T item;
    std::memcpy(&item, place, sizeof item);
    return item;
}

// `value(bits, rank)` makes an item from random bits. `Combine` must give the same in any grouping.
template <typename T, auto value, typename Combine>
Element element_of(MPI_Datatype type, MPI_Op op) {
    const auto draw = [](const Draw& part) {
        Bytes bytes(part.items * sizeof(T));
        const uint64_t start = scramble(scramble(part.seed) + part.rank) + part.first;
        for (size_t index = 0; index < part.items; ++index) {
            const T item = value(scramble(start + index), part.rank);
            std::memcpy(&bytes[index * sizeof(T)], &item, sizeof(T));
        }
        return bytes;
    };
    const auto fold = [](std::span<const Bytes> contributions) {
        Bytes total = contributions[0];
        for (const Bytes& next : contributions.subspan(1)) {
            for (size_t at = 0; at < total.size(); at += sizeof(T)) {
                const auto item = static_cast<T>(Combine()(item_at<T>(&total[at]), item_at<T>(&next[at])));
                std::memcpy(&total[at], &item, sizeof(T));
            }
        }
        return total;
    };
    return {type, op, sizeof(T), draw, fold};
}

// Spans the whole range, and is often zero.
template <typename T>
T any_integer(uint64_t bits, int /*rank*/) {
    return static_cast<T>(bits >> 62 == 0 ? 0 : bits >> 9 ^ bits << 7);
}

// Small powers of two, whose sums and products are exact in any order.
template <typename T>
T tame_real(uint64_t bits, int /*rank*/) {
    return static_cast<T>(1 << (bits >> 62)) / (bits >> 61 & 1 ? 2 : -4);
}

const Element& octets();   // MPI_BXOR
const Element& ints();     // MPI_SUM
const Element& doubles();  // MPI_SUM
const Element& records();  // a char, a double and a short, with a user's operation that commutes

// Writes the digits of the right after those of the left, modulo 2^32. It does not commute.
struct Numeral {
    uint32_t value;
    uint32_t scale;  // the base to the power of the number of digits
};
const Element& numerals();
MPI_Op create_numeral_join();

}  // namespace yuba::test
