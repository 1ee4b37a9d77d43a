#include "topo/cartesian.h"

#include <numeric>

#include "common/component.h"
#include "host/identity.h"
#include "host/locality.h"
#include "job/job.h"
#include "topology/rank_placement.h"

namespace yuba::mca::topo {
namespace {

using topology::Grid;
using topology::Position;
using topology::Seat;

static_assert(std::is_trivially_copyable_v<Seat>);

// None if the arguments are wrong, which is for Open MPI to report.
std::optional<Grid> grid_of(int dimensions, const int* lengths, const int* periods, int ranks) {
    std::vector<topology::Axis> axes;
    for (int axis = 0; axis < dimensions; ++axis) {
        if (lengths[axis] < 1 || lengths[axis] > ranks) return std::nullopt;
        ranks /= lengths[axis];
        axes.push_back({static_cast<uint32_t>(lengths[axis]), periods[axis] != 0});
    }
    return Grid(std::move(axes));
}

const Seat& own_seat() {
    static const Seat seat = [] {
        const host::Locality locality = host::find_locality();
        const job::Job* job = job::current();
        return Seat{host::identity(), job != nullptr ? job->here : std::nullopt, locality.numa_node, locality.cache};
    }();
    return seat;
}

// One rank decides, so that the others' cores and memory are spared and no two can disagree.
int agree_on_ranks(ompi_communicator_t* parent, const Grid& grid, std::vector<Position>& new_ranks) {
    const bool decides = ompi_comm_rank(parent) == 0;
    const int size = ompi_comm_size(parent);
    std::vector<Seat> seats(decides ? size : 0);
    const int status = parent->c_coll->coll_gather(&own_seat(), sizeof(Seat), MPI_BYTE, seats.data(), sizeof(Seat),
                                                   MPI_BYTE, 0, parent, parent->c_coll->coll_gather_module);
    if (status != OMPI_SUCCESS) return status;

    new_ranks.resize(size);
    std::iota(new_ranks.begin(), new_ranks.end(), 0);
    if (decides) {
        const job::Job* job = job::current();
        const topology::Fabric* fabric = job != nullptr && job->fabric ? &*job->fabric : nullptr;
        std::ranges::copy(place_ranks(grid, std::span(seats).first(grid.size()), fabric), new_ranks.begin());
    }
    return parent->c_coll->coll_bcast(new_ranks.data(), size, MPI_UINT32_T, 0, parent,
                                      parent->c_coll->coll_bcast_module);
}

}  // namespace

int create_cartesian(mca_topo_base_module_t* module, ompi_communicator_t* parent, int dimensions, const int* lengths,
                     const int* periods, bool reorder, ompi_communicator_t** created) noexcept {
    std::vector<Position> new_ranks;
    int status = OMPI_SUCCESS;
    or_abort([&] {
        const std::optional<Grid> grid = grid_of(dimensions, lengths, periods, ompi_comm_size(parent));
        if (reorder && grid && grid->size() > 2) status = agree_on_ranks(parent, *grid, new_ranks);
    });
    if (status != OMPI_SUCCESS) return status;
    if (std::ranges::is_sorted(new_ranks)) {
        return mca_topo_base_cart_create(module, parent, dimensions, lengths, periods, reorder, created);
    }

    ompi_communicator_t* ordered = nullptr;
    status = ompi_comm_split(parent, 0, static_cast<int>(new_ranks[ompi_comm_rank(parent)]), &ordered, false);
    if (status != OMPI_SUCCESS) return status;
    status = mca_topo_base_cart_create(module, ordered, dimensions, lengths, periods, reorder, created);
    ompi_comm_free(&ordered);
    return status;
}

}  // namespace yuba::mca::topo
