#include "element.h"

#include <array>
#include <functional>

namespace yuba::test {
namespace {

struct Record {
    char mark;
    double amount;
    short tally;
};

Record any_record(uint64_t bits, int rank) {
    return {static_cast<char>(bits >> 32), tame_real<double>(bits, rank), static_cast<short>(bits >> 40)};
}

struct MergeRecords {
    Record operator()(const Record& left, const Record& right) const {
        return {static_cast<char>(left.mark ^ right.mark), left.amount + right.amount,
                static_cast<short>(left.tally + right.tally)};
    }
    // Leaves the padding alone.
    static void store(Record& target, const Record& value) {
        target.mark = value.mark;
        target.amount = value.amount;
        target.tally = value.tally;
    }
};

Numeral any_numeral(uint64_t bits, int /*rank*/) {
    return {static_cast<uint32_t>(bits >> 32), static_cast<uint32_t>(bits >> 16) | 1};
}

struct JoinNumerals {
    Numeral operator()(Numeral left, Numeral right) const {
        return {left.value * right.scale + right.value, left.scale * right.scale};
    }
    static void store(Numeral& target, Numeral value) { target = value; }
};

// A user's function, for any type whose items are evenly spaced. Like users' own, it counts on their alignment.
template <typename T, typename Combine, int item_size>
void apply_to_items(void* left, void* right, int* count, MPI_Datatype* type) {
    int size = 0;
    MPI_Aint first = 0;
    MPI_Aint extent = 0;
    MPI_Aint unused = 0;
    MPI_Type_size(*type, &size);
    MPI_Type_get_extent(*type, &unused, &extent);
    MPI_Type_get_true_extent(*type, &first, &unused);
    const MPI_Aint items = size / item_size;
    const auto item = [&](void* base, MPI_Aint index) -> T& {
        const MPI_Aint address = reinterpret_cast<MPI_Aint>(base) + first + index * (extent / items);
        if (address % alignof(T) != 0) MPI_Abort(MPI_COMM_WORLD, MPI_ERR_BUFFER);
        return *reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr): the base may be MPI_BOTTOM
    };
    for (MPI_Aint index = 0; index < items * *count; ++index)
        Combine::store(item(right, index), Combine()(item(left, index), item(right, index)));
}

}  // namespace

const Element& octets() {
    static const Element element = element_of<uint8_t, any_integer<uint8_t>, std::bit_xor<>>(MPI_BYTE, MPI_BXOR);
    return element;
}

const Element& ints() {
    static const Element element = element_of<int, any_integer<int>, std::plus<unsigned>>(MPI_INT, MPI_SUM);
    return element;
}

const Element& doubles() {
    static const Element element = element_of<double, tame_real<double>, std::plus<>>(MPI_DOUBLE, MPI_SUM);
    return element;
}

const Element& records() {
    static const Element element = [] {
        Element made = element_of<Record, any_record, MergeRecords>(MPI_DATATYPE_NULL, MPI_OP_NULL);
        const std::array lengths = {1, 1, 1};
        const std::array<MPI_Aint, 3> offsets = {offsetof(Record, mark), offsetof(Record, amount),
                                                 offsetof(Record, tally)};
        const std::array types = {MPI_CHAR, MPI_DOUBLE, MPI_SHORT};
        MPI_Type_create_struct(3, lengths.data(), offsets.data(), types.data(), &made.type);
        MPI_Type_commit(&made.type);
        MPI_Type_set_name(made.type, "records");
        MPI_Op_create(apply_to_items<Record, MergeRecords, 1 + 8 + 2>, /*commute=*/1, &made.op);
        made.fields = {{offsetof(Record, mark), 1}, {offsetof(Record, amount), 8}, {offsetof(Record, tally), 2}};
        made.takes_derived_types = true;
        return made;
    }();
    return element;
}

MPI_Op create_numeral_join() {
    MPI_Op op = MPI_OP_NULL;
    MPI_Op_create(apply_to_items<Numeral, JoinNumerals, sizeof(Numeral)>, /*commute=*/0, &op);
    return op;
}

const Element& numerals() {
    static const Element element = [] {
        Element made = element_of<Numeral, any_numeral, JoinNumerals>(MPI_UINT64_T, create_numeral_join());
        made.takes_derived_types = true;
        return made;
    }();
    return element;
}

}  // namespace yuba::test
