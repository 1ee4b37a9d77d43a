#pragma once

#include <vector>

#include "collective/job.h"
#include "common/open_mpi.h"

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

// Applies any other operation through Open MPI. Collectives move elements packed, and it wants them as the type says.
class OpCombiner final : public collective::Combiner {
public:
    OpCombiner(ompi_op_t* op, ompi_datatype_t* type);
    OpCombiner(const OpCombiner&) = delete;
    OpCombiner& operator=(const OpCombiner&) = delete;
    ~OpCombiner();

    void combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes) override;

private:
    void* unpack(std::vector<std::byte>& room, const std::byte* packed, size_t count) const;

    ompi_op_t* op_;
    ompi_datatype_t* type_;
    std::vector<std::byte> first_;
    std::vector<std::byte> second_;
};

}  // namespace yuba::mca::coll
