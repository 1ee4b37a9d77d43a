#include "block.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace yuba::himeno {
namespace {

constexpr int axes = 3;

// The most blocks, up to one a rank, that each hold an interior point. The cuts across k, whose faces are
// scattered most, are the fewest.
Triple choose_blocks(MPI_Comm comm, const Triple& grid) {
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    for (;; --ranks) {
        Triple blocks{};
        MPI_Dims_create(ranks, axes, blocks.data());
        if (std::ranges::equal(blocks, grid, [](int count, int points) { return count <= points - 2; })) return blocks;
    }
}

}  // namespace

Block::Block(MPI_Comm comm, const Triple& grid) : grid_(grid), blocks_(choose_blocks(comm, grid)) {
    const Triple periodic{};
    MPI_Cart_create(comm, axes, blocks_.data(), periodic.data(), /*reorder=*/1, &comm_);
    if (empty()) return;

    int rank = 0;
    Triple place{};
    MPI_Comm_rank(comm_, &rank);
    MPI_Cart_coords(comm_, rank, axes, place.data());
    for (int axis = 0; axis < axes; ++axis) {
        const int interior = grid[axis] - 2;
        origin_[axis] = interior * place[axis] / blocks_[axis];
        extent_[axis] = interior * (place[axis] + 1) / blocks_[axis] - origin_[axis] + 2;
    }
    for (int axis = 0; axis < axes; ++axis) faces_[axis] = faces_across(axis);
}

Block::~Block() {
    if (empty()) return;
    for (Faces& faces : faces_) MPI_Type_free(&faces.type);
    MPI_Comm_free(&comm_);
}

Block::Faces Block::faces_across(int axis) const {
    const int runs = std::reduce(extent_.begin(), extent_.begin() + axis, 1, std::multiplies());
    const int run_length = std::reduce(extent_.begin() + axis + 1, extent_.end(), 1, std::multiplies());
    Faces faces{.stride = run_length};
    MPI_Type_vector(runs, run_length, run_length * extent_[axis], MPI_FLOAT, &faces.type);
    MPI_Type_commit(&faces.type);
    MPI_Cart_shift(comm_, axis, 1, &faces.below, &faces.above);
    return faces;
}

// One axis after another, so that each face carries on the ghosts that the earlier ones brought.
void Block::exchange_ghosts(float* field) const {
    for (int axis = axes - 1; axis >= 0; --axis) {
        if (blocks_[axis] == 1) continue;
        auto [type, stride, below, above] = faces_[axis];
        float* const last = field + stride * (extent_[axis] - 1);
        std::array<MPI_Request, 4> requests{};
        MPI_Irecv(field, 1, type, below, axis, comm_, &requests.at(0));
        MPI_Irecv(last, 1, type, above, axis, comm_, &requests.at(1));
        MPI_Isend(field + stride, 1, type, below, axis, comm_, &requests.at(2));
        MPI_Isend(last - stride, 1, type, above, axis, comm_, &requests.at(3));
        MPI_Waitall(requests.size(), requests.data(), MPI_STATUSES_IGNORE);
    }
}

}  // namespace yuba::himeno
