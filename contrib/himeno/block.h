#pragma once

#include <mpi.h>

#include <array>
#include <cstddef>

namespace yuba::himeno {

// One number for each of the axes i, j and k. In memory, k varies fastest.
using Triple = std::array<int, 3>;

// This rank's part of a grid, with a layer of ghost or boundary points all round.
class Block {
public:
    // Collective. If the grid cannot be cut into a block for every rank, the highest ranks get an empty one.
    Block(MPI_Comm comm, const Triple& grid);
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;
    ~Block();

    [[nodiscard]] bool empty() const { return comm_ == MPI_COMM_NULL; }
    // The ranks whose blocks are not empty.
    [[nodiscard]] MPI_Comm comm() const { return comm_; }
    [[nodiscard]] const Triple& grid() const { return grid_; }
    [[nodiscard]] const Triple& blocks() const { return blocks_; }
    // The outer layer counts in both: the origin is the place in the grid of the local point (0, 0, 0).
    [[nodiscard]] const Triple& origin() const { return origin_; }
    [[nodiscard]] const Triple& extent() const { return extent_; }

    [[nodiscard]] std::ptrdiff_t index(int i, int j, int k) const {
        return (std::ptrdiff_t{i} * extent_[1] + j) * extent_[2] + k;
    }
    [[nodiscard]] std::ptrdiff_t points() const { return index(extent_[0], 0, 0); }

    // Fills the ghost layer of a field from the neighbours, edges and corners included.
    void exchange_ghosts(float* field) const;

private:
    struct Faces {
        MPI_Datatype type = MPI_DATATYPE_NULL;  // one layer across the axis
        std::ptrdiff_t stride = 0;              // from a layer to the next
        int below = MPI_PROC_NULL;
        int above = MPI_PROC_NULL;
    };

    [[nodiscard]] Faces faces_across(int axis) const;

    MPI_Comm comm_ = MPI_COMM_NULL;
    Triple grid_;
    Triple blocks_;
    Triple origin_{};
    Triple extent_{};
    std::array<Faces, 3> faces_;
};

}  // namespace yuba::himeno
