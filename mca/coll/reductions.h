#pragma once

#include "collective/job.h"
#include "common/stock_operation.h"

namespace yuba::mca::coll {

// What Yuba itself can do for an operation on a type. MPI demands the same of both on all ranks, so all decide alike.
struct Builtin {
    Kernel kernel{};  // `combine` is null if there is nothing
    schedule::Order order = schedule::Order::any;
    const schedule::ExactSum* exact = nullptr;
};

// Remembers its last answer.
class KernelFinder {
public:
    const Builtin& find(const ompi_op_t* op, const ompi_datatype_t* type) {
        if (op != op_ || type != type_) [[unlikely]]
            look_up(op, type);
        return builtin_;
    }

private:
    void look_up(const ompi_op_t* op, const ompi_datatype_t* type);

    const ompi_op_t* op_ = nullptr;
    const ompi_datatype_t* type_ = nullptr;
    Builtin builtin_;
};

// For any other operation.
class OpCombiner final : public collective::Combiner {
public:
    OpCombiner(ompi_op_t* op, ompi_datatype_t* type) : operation_(op, type) {}

    void combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) override {
        operation_.combine(result, first, second, bytes);
    }

private:
    StockOperation operation_;
};

}  // namespace yuba::mca::coll
