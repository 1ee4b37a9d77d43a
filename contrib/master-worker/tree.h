#pragma once

#include <mpi.h>

#include <span>
#include <vector>

namespace yuba::master_worker {

// EMDC's virtual tree. Rank 0 is the master, and the others form chassis of three: Left, Center and Right. The master
// talks to each Center, and a Center to its Left and Right.
class Tree {
public:
    explicit Tree(MPI_Comm comm);

    // From the master to all.
    void distribute(std::span<double> values) const;
    // Leaves the sum over all ranks with the master.
    void gather_sum(std::span<double> values) const;

private:
    MPI_Comm comm_;
    int parent_ = MPI_PROC_NULL;
    std::vector<int> children_;
};

}  // namespace yuba::master_worker
