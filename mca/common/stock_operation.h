#pragma once

#include <vector>

#include "common/open_mpi.h"

namespace yuba::mca {

// Applies any operation through Open MPI. Yuba moves elements packed, and Open MPI wants them as the type says.
class StockOperation {
public:
    StockOperation(ompi_op_t* op, ompi_datatype_t* type);
    StockOperation(const StockOperation&) = delete;
    StockOperation& operator=(const StockOperation&) = delete;
    ~StockOperation();

    // Like a kernel's.
    void combine(std::byte* result, const std::byte* first, const std::byte* second, size_t bytes);

private:
    void* unpack(std::vector<std::byte>& room, const std::byte* packed, size_t count) const;

    ompi_op_t* op_;
    ompi_datatype_t* type_;
    std::vector<std::byte> first_;
    std::vector<std::byte> second_;
};

}  // namespace yuba::mca
