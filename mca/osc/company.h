#pragma once

#include <span>
#include <vector>

#include "osc/failure.h"

namespace yuba::mca::osc {

// Each rank's value, in the order of the ranks.
template <typename T>
std::vector<T> gather_from_all(ompi_communicator_t* communicator, const T& own) {
    std::vector<T> all(ompi_comm_size(communicator));
    const mca_coll_base_comm_coll_t& table = *communicator->c_coll;
    const int result = table.coll_allgather(&own, sizeof own, &ompi_mpi_byte.dt, all.data(), sizeof own,
                                            &ompi_mpi_byte.dt, communicator, table.coll_allgather_module);
    if (result != OMPI_SUCCESS) throw Error("the ranks of a new window cannot reach each other");
    return all;
}

// The ranks of a window, with a communicator that nothing else uses.
class Company {
public:
    explicit Company(ompi_communicator_t* parent);
    Company(const Company&) = delete;
    Company& operator=(const Company&) = delete;
    ~Company();

    [[nodiscard]] int rank() const { return ompi_comm_rank(communicator_); }
    [[nodiscard]] int size() const { return ompi_comm_size(communicator_); }
    [[nodiscard]] ompi_proc_t& process(int rank) const { return *ompi_comm_peer_lookup(communicator_, rank); }
    [[nodiscard]] std::vector<int> ranks_of(ompi_group_t* group) const;

    void barrier() const;

    // Every rank takes the step, and gets all the results. If it fails on one, it fails on all, so that none is left
    // waiting.
    template <typename Step>
    auto take_together(Step step) const {
        struct Outcome {
            decltype(step()) value{};
            int error = MPI_SUCCESS;
        } own;
        own.error = attempt([&] { own.value = step(); });
        std::vector<decltype(step())> values;
        for (const Outcome& outcome : gather_from_all(communicator_, own)) {
            if (outcome.error != MPI_SUCCESS)
                throw Failure(outcome.error, "the window's rank {} could not open it", values.size());
            values.push_back(outcome.value);
        }
        return values;
    }

private:
    ompi_communicator_t* communicator_ = nullptr;
};

}  // namespace yuba::mca::osc
