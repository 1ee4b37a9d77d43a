#include "coll/reductions.h"

#include <algorithm>
#include <cstring>

#include "coll/scalar_kernels.h"
#include "common/numbers.h"
#include "common/typed_data.h"

namespace yuba::mca::coll {

void KernelFinder::look_up(const ompi_op_t* op, const ompi_datatype_t* type) {
    // A freed handle may come back as another of the user's, but never as a predefined one.
    op_ = op;
    type_ = type;
    builtin_ = {find_scalar_kernel(op, type), schedule::Order::fixed};
    const std::optional<Operator> known = operator_of(*op);
    if (!known) return;
    // A sum of complex numbers is a sum of twice as many real ones.
    const std::optional<Number> part = known == Operator::sum ? complex_part_of(*type) : std::nullopt;
    const std::optional<Number> number = part ? part : number_of(*type);
    if (!number) return;
    builtin_ = {find_kernel(*known, *number), schedule::Order::any};
    if (number != Number::float32 && number != Number::float64) return;
    builtin_.order = schedule::Order::fixed;
    if (known == Operator::sum) builtin_.exact = &schedule::exact_sum_of(*number);
}

OpCombiner::OpCombiner(ompi_op_t* op, ompi_datatype_t* type) : op_(op), type_(type) {
    retain(op);
    retain(type);
}

OpCombiner::~OpCombiner() {
    release(op_);
    release(type_);
}

// Returns the base that the elements have there, which is as aligned as an allocation's.
void* OpCombiner::unpack(std::vector<std::byte>& room, const std::byte* packed, size_t count) const {
    constexpr ptrdiff_t alignment = 64;
    const opal_datatype_t& layout = type_->super;
    const ptrdiff_t to_last = (layout.ub - layout.lb) * static_cast<ptrdiff_t>(count - 1);
    const ptrdiff_t lowest = layout.true_lb + std::min<ptrdiff_t>(to_last, 0);
    room.resize(layout.true_ub - layout.true_lb + std::abs(to_last) + alignment);
    const intptr_t least_base = reinterpret_cast<intptr_t>(room.data()) - lowest;
    void* base =
        reinterpret_cast<void*>((least_base + alignment - 1) & -alignment);  // NOLINT(performance-no-int-to-ptr)
    unpack_all({packed, count * layout.size}, {base, count, type_});
    return base;
}

void OpCombiner::combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) {
    constexpr size_t batch_span = 64 * 1024;
    const opal_datatype_t& layout = type_->super;
    const bool is_dense = (layout.flags & OPAL_DATATYPE_FLAG_NO_GAPS) != 0 && layout.true_lb == 0;
    const auto is_usable = [&](const std::byte* packed) {
        return is_dense && reinterpret_cast<uintptr_t>(packed) % layout.align == 0;
    };
    const size_t batch =
        std::max<size_t>(batch_span / std::max<size_t>(std::abs(layout.ub - layout.lb), layout.size), 1);

    for (size_t done = 0; done < bytes; done += batch * layout.size) {
        const size_t size = std::min(bytes - done, batch * layout.size);
        const size_t count = size / layout.size;
        // Open MPI leaves the result in the second operand.
        const bool stays = is_usable(first + done) && first != result;
        void* in = stays ? const_cast<std::byte*>(first + done) : unpack(first_, first + done, count);
        if (is_usable(result + done)) {
            if (result != second) std::memcpy(result + done, second + done, size);
            ompi_op_reduce(op_, in, result + done, count, type_);
        } else {
            void* in_out = unpack(second_, second + done, count);
            ompi_op_reduce(op_, in, in_out, count, type_);
            pack_all({in_out, count, type_}, {result + done, size});
        }
    }
}

}  // namespace yuba::mca::coll
