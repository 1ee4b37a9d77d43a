#include "osc/company.h"

#include <algorithm>
#include <numeric>

namespace yuba::mca::osc {

// A duplicate would run the program's callbacks for copying attributes.
Company::Company(ompi_communicator_t* parent) {
    if (ompi_comm_create(parent, parent->c_local_group, &communicator_) != OMPI_SUCCESS)
        throw Failure(MPI_ERR_WIN, "cannot create a communicator for a window");
}

Company::~Company() { ompi_comm_free(&communicator_); }

std::vector<int> Company::ranks_of(ompi_group_t* group) const {
    const int count = ompi_group_size(group);
    std::vector<int> in_group(count);
    std::vector<int> ranks(count);
    std::iota(in_group.begin(), in_group.end(), 0);
    ompi_group_translate_ranks(group, count, in_group.data(), communicator_->c_local_group, ranks.data());
    if (std::ranges::count(ranks, MPI_UNDEFINED) != 0)
        throw Failure(MPI_ERR_GROUP, "the group holds a process that is not in the window");
    return ranks;
}

void Company::barrier() const {
    const mca_coll_base_comm_coll_t& table = *communicator_->c_coll;
    if (table.coll_barrier(communicator_, table.coll_barrier_module) != OMPI_SUCCESS)
        throw Error("the ranks of a window cannot reach each other");
}

}  // namespace yuba::mca::osc
