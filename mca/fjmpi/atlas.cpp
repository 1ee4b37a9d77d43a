#include "fjmpi/atlas.h"

#include <map>

#include "common/open_mpi.h"
#include "job/job.h"
#include "yuba/mpi-ext.h"

namespace yuba::mca::fjmpi {
namespace {

using topology::Coordinates;
using topology::Position;
using topology::RankMap;

constexpr topology::NodeId no_node = UINT32_MAX;

RankMap ring_of_hosts(const topology::Fabric* fabric) {
    std::map<std::string, Position> known;
    std::vector<Position> positions;
    std::vector<topology::NodeId> nodes;
    for (int rank = 0; rank < ompi_comm_size(MPI_COMM_WORLD); ++rank) {
        const std::string name = host_of(*ompi_comm_peer_lookup(MPI_COMM_WORLD, rank));
        const auto [host, is_new] = known.try_emplace(name, known.size());
        positions.push_back(host->second);
        if (is_new && fabric != nullptr) nodes.push_back(job::find_host(*fabric, name).value_or(no_node));
    }
    return {topology::Grid({{static_cast<uint32_t>(known.size()), true}}), std::move(positions), std::move(nodes)};
}

const topology::Fabric* job_fabric() {
    const job::Job* job = job::current();
    return job != nullptr && job->fabric ? &*job->fabric : nullptr;
}

RankMap find_rank_map() {
    // A spawned job inherits its parent's description, but not its places.
    const job::Job* job = job::current();
    if (job != nullptr && !job->placement.empty() && std::getenv("OMPI_PARENT_PORT") == nullptr) {
        RankMap map = topology::decode_rank_map(job->placement);
        if (std::ssize(map.positions) == ompi_comm_size(MPI_COMM_WORLD)) return map;
    }
    return ring_of_hosts(job_fabric());
}

Coordinates logical(const topology::Grid& grid, Position position) {
    Coordinates coordinates{};
    std::ranges::copy(grid.coordinates(position), coordinates.begin());
    return coordinates;
}

}  // namespace

Atlas::Atlas() : map_(find_rank_map()), physical_(map_.grid.size()) {
    const topology::Fabric* fabric = job_fabric();
    std::fill_n(origin_.begin(), topology::max_job_axes, UINT32_MAX);
    for (Position position = 0; position < physical_.size(); ++position) {
        if (fabric == nullptr || !fabric->shape()) {
            physical_[position] = logical(map_.grid, position);
        } else if (map_.nodes.at(position) < fabric->size()) {
            physical_[position] = fabric->shape()->coordinates(map_.nodes[position]);
        }
        const Coordinates place = physical_[position].value_or(origin_);
        for (size_t axis = 0; axis < origin_.size(); ++axis) origin_[axis] = std::min(origin_[axis], place[axis]);
    }
}

const Atlas& Atlas::of_this_job() {
    static const Atlas atlas;
    return atlas;
}

bool Atlas::is_view(int view) { return view == FJMPI_LOGICAL || view == FJMPI_TOFU_SYS || view == FJMPI_TOFU_REL; }

size_t Atlas::dimensions(int view) const { return view == FJMPI_LOGICAL ? grid().dimensions() : topology::max_axes; }

std::optional<Coordinates> Atlas::coordinates(int world_rank, int view) const {
    const Position position = map_.positions.at(world_rank);
    if (view == FJMPI_LOGICAL) return logical(grid(), position);
    std::optional<Coordinates> place = physical_[position];
    if (place && view == FJMPI_TOFU_REL) std::ranges::transform(*place, origin_, place->begin(), std::minus());
    return place;
}

}  // namespace yuba::mca::fjmpi
