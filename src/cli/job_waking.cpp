#include "cli/job_waking.h"

#include "base/error.h"
#include "cli/output.h"

namespace yuba::cli {
namespace {

using IfAsleep = power::RollCall::IfAsleep;
using Sites = std::vector<RelaySite>;

class JobWaker {
public:
    JobWaker(Holds& holds, const JobShapeOptions& shape, job::Job& job, std::vector<std::string>& arguments)
        : holds_(holds), shape_(shape), job_(job), given_arguments_(arguments), arguments_(arguments) {}

    Sites wake() && {
        const auto coverage = holds_.wakes_spares() ? job::Coverage::routes_and_alternatives : job::Coverage::routes;
        Sites sites;
        do {
            place();
            sites = choose_relay_sites(job_.fabric, arguments_, down_.nodes, coverage);
            holds_.take(hosts_of(sites), IfAsleep::wake);
        } while (leave_out_those_down(sites));
        if (job_.fabric && !holds_.wakes_spares()) sites = with_spares_that_are_awake(*job_.fabric, sites);
        holds_.keep_only(hosts_of(sites));
        return sites;
    }

private:
    void place() try {
        arguments_ = given_arguments_;
        place_job(shape_, job_, arguments_, down_);
    } catch (const Error& error) {
        if (down_.names.empty()) throw;
        throw Error("without {}, {}", some_of(down_.names), error.what());
    }

    // Returns whether there were any.
    bool leave_out_those_down(const Sites& sites) {
        const size_t before = down_.names.size();
        std::vector<std::string> indispensable;
        for (const RelaySite& site : sites) {
            const std::optional<std::string> why = holds_.why_down(site.host);
            if (!why) continue;
            complain(fmt::format("{} is down: {}", site.host.name, *why));
            down_.names.push_back(site.host.name);
            if (site.node) down_.nodes.fail(*site.node);
            if (site.holds_ranks && job_.placement.empty()) indispensable.push_back(site.host.name);
        }
        if (!indispensable.empty())
            throw Error("the job needs {}; with --job-shape it can take other hosts", some_of(indispensable));
        return down_.names.size() > before;
    }

    // Stripes and detours are worth a hold on a host, but not waking it.
    Sites with_spares_that_are_awake(const topology::Fabric& fabric, const Sites& needed) {
        Sites sites = choose_relay_sites(fabric, arguments_, down_.nodes);
        holds_.take(hosts_of(sites), IfAsleep::leave);
        if (std::erase_if(sites, [&](const RelaySite& site) { return holds_.why_down(site.host); }) == 0) return sites;
        // Some of those that are awake may now lead nowhere.
        const std::vector<topology::NodeId> awake = nodes_of(sites);
        topology::Faults unheld;
        for (topology::NodeId node = 0; node < fabric.size(); ++node) {
            if (!std::ranges::binary_search(awake, node)) unheld.fail(node);
        }
        return awake.size() == needed.size() ? needed : choose_relay_sites(fabric, arguments_, unheld);
    }

    Holds& holds_;
    const JobShapeOptions& shape_;
    job::Job& job_;
    const std::vector<std::string> given_arguments_;
    std::vector<std::string>& arguments_;
    DownHosts down_;
};

}  // namespace

Sites place_and_wake(Holds& holds, const JobShapeOptions& shape, job::Job& job,
                     std::vector<std::string>& mpirun_arguments) {
    return JobWaker(holds, shape, job, mpirun_arguments).wake();
}

}  // namespace yuba::cli
