#include <algorithm>
#include <initializer_list>
#include <numeric>

#include "base/log.h"
#include "fjmpi/atlas.h"
#include "yuba/mpi-ext.h"

namespace yuba::mca::fjmpi {
namespace {

using Outputs = std::initializer_list<int*>;

template <typename Body>
int with_atlas(Outputs outputs, Body body) noexcept {
    if (std::ranges::count(outputs, nullptr) != 0) return FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT;
    int has_begun = 0;
    int has_ended = 0;
    PMPI_Initialized(&has_begun);
    PMPI_Finalized(&has_ended);
    if (has_begun == 0 || has_ended != 0) return FJMPI_ERR_TOPOLOGY_INVALID_COMM;
    return guarded(FJMPI_ERR_TOPOLOGY_INTERNAL, [&] { return body(Atlas::of_this_job()); });
}

// 0 for what is not an intracommunicator.
int size_of(MPI_Comm comm) {
    int is_inter = 0;
    int size = 0;
    if (comm != nullptr && comm != MPI_COMM_NULL) {
        PMPI_Comm_test_inter(comm, &is_inter);
        PMPI_Comm_size(comm, &size);
    }
    return is_inter != 0 ? 0 : size;
}

// MPI_UNDEFINED for a process that is not in the other communicator.
std::vector<int> translated(std::vector<int> ranks, MPI_Comm from, MPI_Comm to) {
    if (from == to || ranks.empty()) return ranks;
    std::array<MPI_Group, 2> groups{};
    PMPI_Comm_group(from, &groups.front());
    PMPI_Comm_group(to, &groups.back());
    std::vector<int> others(ranks.size());
    PMPI_Group_translate_ranks(groups.front(), static_cast<int>(ranks.size()), ranks.data(), groups.back(),
                               others.data());
    for (MPI_Group& group : groups) PMPI_Group_free(&group);
    return others;
}

int get_coords(const Atlas& atlas, MPI_Comm comm, int rank, int view, int room, int* coords) {
    if (size_of(comm) == 0) return FJMPI_ERR_TOPOLOGY_INVALID_COMM;
    if (!Atlas::is_view(view) || room < static_cast<int>(atlas.dimensions(view))) {
        return FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT;
    }
    if (rank < 0 || rank >= size_of(comm)) return FJMPI_ERR_TOPOLOGY_INVALID_RANK;
    const int world_rank = translated({rank}, comm, MPI_COMM_WORLD)[0];
    if (world_rank == MPI_UNDEFINED) return FJMPI_ERR_TOPOLOGY_INVALID_RANK;
    const auto place = atlas.coordinates(world_rank, view);
    if (!place) return FJMPI_ERR_TOPOLOGY_UNKNOWN_NODE;
    std::copy_n(place->begin(), atlas.dimensions(view), coords);
    return FJMPI_SUCCESS;
}

int get_ranks(const Atlas& atlas, MPI_Comm comm, int view, const int* coords, int room, int* count, int* ranks) {
    if (size_of(comm) == 0) return FJMPI_ERR_TOPOLOGY_INVALID_COMM;
    if (!Atlas::is_view(view) || coords == nullptr || room < 1) return FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT;
    topology::Coordinates wanted{};
    std::copy_n(coords, atlas.dimensions(view), wanted.begin());
    std::vector<int> found(size_of(MPI_COMM_WORLD));
    std::iota(found.begin(), found.end(), 0);
    std::erase_if(found, [&](int world_rank) { return atlas.coordinates(world_rank, view) != wanted; });
    found = translated(std::move(found), MPI_COMM_WORLD, comm);
    std::erase(found, MPI_UNDEFINED);
    if (found.empty()) return FJMPI_ERR_TOPOLOGY_NO_PROCESS;
    std::ranges::sort(found);
    *count = std::min(room, static_cast<int>(found.size()));
    std::copy_n(found.begin(), *count, ranks);
    return FJMPI_SUCCESS;
}

int rank_to_place(int rank, int view, Outputs outputs) {
    return with_atlas(outputs, [&](const Atlas& atlas) {
        if (outputs.size() != atlas.dimensions(view)) return FJMPI_ERR_TOPOLOGY_INVALID_DIMENSION;
        std::array<int, topology::max_axes> coords{};
        const int status = get_coords(atlas, MPI_COMM_WORLD, rank, view, coords.size(), coords.data());
        for (size_t axis = 0; axis < outputs.size() && status == FJMPI_SUCCESS; ++axis) {
            *std::data(outputs)[axis] = coords[axis];
        }
        return status;
    });
}

int place_to_rank(std::initializer_list<int> coords, int view, int* rank) {
    return with_atlas({rank}, [&](const Atlas& atlas) {
        if (coords.size() != atlas.dimensions(view)) return FJMPI_ERR_TOPOLOGY_INVALID_DIMENSION;
        int count = 0;
        return get_ranks(atlas, MPI_COMM_WORLD, view, std::data(coords), 1, &count, rank);
    });
}

}  // namespace

extern "C" {

int FJMPI_Topology_get_dimension(int* size) {
    return with_atlas({size}, [&](const Atlas& atlas) {
        *size = static_cast<int>(atlas.grid().dimensions());
        return FJMPI_SUCCESS;
    });
}

int FJMPI_Topology_get_shape(int* x, int* y, int* z) {
    return with_atlas({x, y, z}, [&](const Atlas& atlas) {
        std::array<int, topology::max_job_axes> lengths{};
        std::ranges::copy(atlas.grid().extent(), lengths.begin());
        *x = lengths[0];
        *y = lengths[1];
        *z = lengths[2];
        return FJMPI_SUCCESS;
    });
}

int FJMPI_Topology_get_coords(MPI_Comm comm, int rank, int view, int maxdims, int* coords) {
    return with_atlas({coords},
                      [&](const Atlas& atlas) { return get_coords(atlas, comm, rank, view, maxdims, coords); });
}

int FJMPI_Topology_get_ranks(MPI_Comm comm, int view, const int* coords, int maxppn, int* outppn, int* ranks) {
    return with_atlas({outppn, ranks},
                      [&](const Atlas& atlas) { return get_ranks(atlas, comm, view, coords, maxppn, outppn, ranks); });
}

int FJMPI_Topology_rank2x(int rank, int* x) { return rank_to_place(rank, FJMPI_LOGICAL, {x}); }
int FJMPI_Topology_rank2xy(int rank, int* x, int* y) { return rank_to_place(rank, FJMPI_LOGICAL, {x, y}); }
int FJMPI_Topology_rank2xyz(int rank, int* x, int* y, int* z) { return rank_to_place(rank, FJMPI_LOGICAL, {x, y, z}); }

int FJMPI_Topology_x2rank(int x, int* rank) { return place_to_rank({x}, FJMPI_LOGICAL, rank); }
int FJMPI_Topology_xy2rank(int x, int y, int* rank) { return place_to_rank({x, y}, FJMPI_LOGICAL, rank); }
int FJMPI_Topology_xyz2rank(int x, int y, int z, int* rank) { return place_to_rank({x, y, z}, FJMPI_LOGICAL, rank); }

int FJMPI_Topology_sys_rank2xyzabc(int rank, int* x, int* y, int* z, int* a, int* b, int* c) {
    return rank_to_place(rank, FJMPI_TOFU_SYS, {x, y, z, a, b, c});
}

int FJMPI_Topology_rel_rank2xyzabc(int rank, int* x, int* y, int* z, int* a, int* b, int* c) {
    return rank_to_place(rank, FJMPI_TOFU_REL, {x, y, z, a, b, c});
}

int FJMPI_Topology_sys_xyzabc2rank(int x, int y, int z, int a, int b, int c, int* rank) {
    return place_to_rank({x, y, z, a, b, c}, FJMPI_TOFU_SYS, rank);
}

int FJMPI_Topology_rel_xyzabc2rank(int x, int y, int z, int a, int b, int c, int* rank) {
    return place_to_rank({x, y, z, a, b, c}, FJMPI_TOFU_REL, rank);
}
}

}  // namespace yuba::mca::fjmpi
