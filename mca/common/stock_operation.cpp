#include "common/stock_operation.h"

#include <algorithm>
#include <cstring>

#include "common/typed_data.h"

namespace yuba::mca {

StockOperation::StockOperation(ompi_op_t* op, ompi_datatype_t* type) : op_(op), type_(type) {
    retain(op);
    retain(type);
}

StockOperation::~StockOperation() {
    release(op_);
    release(type_);
}

// Returns the base that the elements have there, which is as aligned as an allocation's.
void* StockOperation::unpack(std::vector<std::byte>& room, const std::byte* packed, size_t count) const {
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

void StockOperation::combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) {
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

}  // namespace yuba::mca
