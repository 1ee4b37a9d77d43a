#pragma once

#include <optional>

#include "common/typed_data.h"
#include "endpoint/atomics.h"

namespace yuba::mca::osc {

// What an accumulation does to each element of its target.
class Arithmetic {
public:
    // Throws a Failure if MPI does not define the operation on the elements of that type.
    Arithmetic(ompi_op_t* op, ompi_datatype_t* type);
    static Arithmetic compare_and_swap(ompi_datatype_t* type, const void* comparand);

    // False for a derived type, whose handle may come back as another's.
    [[nodiscard]] bool is_for(const ompi_op_t* op, const ompi_datatype_t* type) const {
        return op == op_ && type == element_type_;
    }
    // The same for a target's engine, if it knows the operation and the type.
    [[nodiscard]] const std::optional<endpoint::Atomic>& atomic() const { return atomic_; }
    [[nodiscard]] size_t element_size() const { return element_type_ != nullptr ? element_type_->super.size : 1; }
    [[nodiscard]] const std::byte* comparand() const { return comparand_.data(); }
    [[nodiscard]] bool has_operands() const { return op_ != MPI_NO_OP; }

    // Both are packed. It is for the caller to keep others out.
    void apply(std::span<std::byte> elements, const std::byte* operands) const {
        if (kernel_.combine == nullptr) return apply_without_kernel(elements, operands);
        kernel_.combine(elements.data(), operands, elements.data(), elements.size());
    }

private:
    Arithmetic() = default;
    void apply_without_kernel(std::span<std::byte> elements, const std::byte* operands) const;

    ompi_op_t* op_ = nullptr;
    ompi_datatype_t* element_type_ = nullptr;
    std::optional<endpoint::Atomic> atomic_;
    Kernel kernel_;
    std::array<std::byte, sizeof(uint64_t)> comparand_{};
};

}  // namespace yuba::mca::osc
