#include "cli/job_shape.h"

#include <fmt/format.h>

#include <map>
#include <numeric>

#include "base/error.h"
#include "cli/files.h"
#include "cli/job_hosts.h"
#include "cli/output.h"
#include "cli/rank_arguments.h"
#include "cli/relays.h"
#include "topology/rank_placement.h"
#include "topology/virtual_torus.h"
#include "topology/wiring.h"

namespace yuba::cli {
namespace {

using topology::NodeId;
using topology::Position;
using Hosts = std::vector<JobHost>;

class JobPlacer {
public:
    JobPlacer(const JobShapeOptions& options, topology::RankMap map, const job::Job& job,
              const std::vector<std::string>& arguments, const DownHosts& down)
        : request_(read_rank_request(arguments)),
          map_(std::move(map)),
          fabric_(job.fabric),
          down_(down),
          hosts_(job_hosts(arguments)) {
        std::erase_if(hosts_, [&](const JobHost& host) { return std::ranges::count(down.names, host.name) != 0; });
        if (!fabric_ && hosts_.empty()) throw Error("no host is left");
        if (fabric_) find_usable_nodes(named_hosts(arguments).empty() && slurm_allocation().empty());
        const size_t ranks = count_ranks();
        if (ranks > max_placed_ranks)
            throw Error("a job shape takes at most {} ranks, not {}", max_placed_ranks, ranks);
        if (!options.vcoord_file) {
            map_ = deal_ranks(map_.grid, options.order(), ranks);
        } else if (ranks > map_.positions.size()) {
            throw Error("{} places {} ranks, but the job has {}", *options.vcoord_file, map_.positions.size(), ranks);
        }
        map_.positions.resize(ranks);
    }

    void place(job::Job& job, std::vector<std::string>& arguments) && {
        const std::vector<size_t> host_at = fabric_ ? place_on_fabric(*fabric_) : place_on_plain_hosts();
        std::vector<std::string> names;
        for (const Position position : map_.positions) names.push_back(hosts_[host_at[position]].name);
        // With one host there is nothing to choose, and mpirun knows its cores better than we do.
        const bool leaves_hosts = !fabric_ && hosts_.size() == 1 && down_.names.empty();
        arguments = leaves_hosts ? with_rank_count(arguments, names.size()) : with_host_of_each_rank(arguments, names);
        job.placement = encode(map_);
    }

private:
    // Narrows the hosts to those on the fabric's largest working part.
    void find_usable_nodes(bool takes_whole_fabric) {
        const std::vector<NodeId> usable = topology::Wiring(*fabric_, down_.nodes).largest_part();
        if (takes_whole_fabric) {
            hosts_.clear();
            for (const NodeId node : usable) hosts_.push_back({fabric_->host_name(node), std::nullopt});
            nodes_ = usable;
            return;
        }
        for (const JobHost& host : std::exchange(hosts_, {})) {
            const NodeId node = node_of_job_host(*fabric_, host);
            if (!std::ranges::binary_search(usable, node)) {
                if (!down_.names.empty()) continue;  // this is not the first attempt
                complain(fmt::format("{} is left out: it {}", host.name,
                                     fabric_->works(node, {}) ? "is cut off" : "has failed"));
            } else if (std::ranges::count(nodes_, node) == 0) {
                hosts_.push_back(host);
                nodes_.push_back(node);
            }
        }
    }

    // Unless told, as many on each node as every host has slots for.
    [[nodiscard]] size_t count_ranks() const {
        if (request_.ranks) return *request_.ranks;
        if (!map_.positions.empty()) return map_.positions.size();
        if (request_.ranks_per_node) return *request_.ranks_per_node * map_.grid.size();
        size_t each = hosts_.empty() ? 1 : SIZE_MAX;
        for (const JobHost& host : hosts_) each = std::min(each, host.slots.value_or(1) / most_nodes_on_a_host());
        return std::max<size_t>(each, 1) * map_.grid.size();
    }

    // Plain hosts may each stand for several nodes.
    [[nodiscard]] size_t most_nodes_on_a_host() const {
        return fabric_ ? 1 : (map_.grid.size() + hosts_.size() - 1) / hosts_.size();
    }

    [[nodiscard]] bool has_room(const JobHost& host, size_t ranks) const {
        return request_.oversubscribes || ranks <= host.slots.value_or(UINT_MAX);
    }

    // The hosts that have room for any of the nodes. Throws if there are too few.
    [[nodiscard]] std::vector<size_t> roomy_hosts() const {
        std::vector<size_t> loads(map_.grid.size());
        for (const Position position : map_.positions) ++loads[position];
        const size_t most = std::ranges::max(loads);
        if (most > request_.ranks_per_node.value_or(most)) {
            throw Error("the job puts {} ranks on a node, but -N allows {}", most, *request_.ranks_per_node);
        }
        std::vector<size_t> roomy;
        for (size_t host = 0; host < hosts_.size(); ++host) {
            if (has_room(hosts_[host], most)) roomy.push_back(host);
        }
        if (hosts_.size() < map_.grid.size()) {
            throw Error("the job shape {} needs {} working hosts, and there are {}", map_.grid.text(), map_.grid.size(),
                        hosts_.size());
        }
        if (roomy.size() < map_.grid.size()) {
            throw Error("the job shape {} needs {} hosts with {} slots, and there are {}; add slots or --oversubscribe",
                        map_.grid.text(), map_.grid.size(), most, roomy.size());
        }
        return roomy;
    }

    // These two return the host at each position.
    std::vector<size_t> place_on_fabric(const topology::Fabric& fabric) {
        std::map<NodeId, size_t> host_on;
        std::vector<NodeId> candidates;
        for (const size_t host : roomy_hosts()) {
            host_on[nodes_[host]] = host;
            candidates.push_back(nodes_[host]);
        }
        map_.nodes = place_grid(fabric, down_.nodes, map_.grid, candidates).nodes;
        std::vector<size_t> host_at(map_.nodes.size());
        std::ranges::transform(map_.nodes, host_at.begin(), [&](NodeId node) { return host_on[node]; });
        return host_at;
    }

    [[nodiscard]] std::vector<size_t> place_on_plain_hosts() const {
        std::vector<size_t> host_at(map_.grid.size());
        if (most_nodes_on_a_host() == 1) {
            const std::vector<size_t> roomy = roomy_hosts();
            const std::vector<Position> order = deal_ranks(map_.grid, {}, map_.grid.size()).positions;
            for (size_t i = 0; i < order.size(); ++i) host_at[order[i]] = roomy[i];
            return host_at;
        }
        std::vector<topology::Seat> seats(map_.grid.size());
        for (size_t i = 0; i < seats.size(); ++i) seats[i].host = i * hosts_.size() / seats.size();
        const std::vector<Position> positions = place_ranks(map_.grid, seats, nullptr);
        for (size_t i = 0; i < seats.size(); ++i) host_at[positions[i]] = seats[i].host;

        std::vector<size_t> loads(hosts_.size());
        for (const Position position : map_.positions) ++loads[host_at[position]];
        for (size_t host = 0; host < hosts_.size(); ++host) {
            if (has_room(hosts_[host], loads[host])) continue;
            throw Error(
                "the {} nodes of the job shape {} must share {} hosts, which puts {} ranks on {}; add hosts, "
                "slots or --oversubscribe",
                seats.size(), map_.grid.text(), hosts_.size(), loads[host], hosts_[host].name);
        }
        return host_at;
    }

    RankRequest request_;
    topology::RankMap map_;
    const std::optional<topology::Fabric>& fabric_;
    const DownHosts& down_;
    Hosts hosts_;
    std::vector<NodeId> nodes_;  // of each host, on a fabric
};

}  // namespace

topology::RankOrder JobShapeOptions::order() const {
    if (!by_node.empty()) return {true, by_node};
    return by_chip.empty() ? topology::RankOrder{} : topology::RankOrder{false, by_chip};
}

std::optional<topology::RankMap> JobShapeOptions::read() const {
    constexpr size_t max_vcoord_bytes = size_t{16} << 20;
    const auto grid = shape ? std::optional(topology::Grid::parse(*shape)) : std::nullopt;
    if (vcoord_file) return parse_vcoords(read_input_file(*vcoord_file, max_vcoord_bytes), *vcoord_file, grid);
    return grid ? std::optional(topology::RankMap{*grid, {}}) : std::nullopt;
}

void place_job(const JobShapeOptions& options, job::Job& job, std::vector<std::string>& mpirun_arguments,
               const DownHosts& down) {
    if (std::optional<topology::RankMap> map = options.read()) {
        JobPlacer(options, std::move(*map), job, mpirun_arguments, down).place(job, mpirun_arguments);
    } else if (!options.by_chip.empty() || !options.by_node.empty()) {
        throw Error("--rank-map-bychip and --rank-map-bynode need --job-shape");
    }
}

}  // namespace yuba::cli
