#include "tree.h"

#include <algorithm>
#include <functional>

namespace yuba::master_worker {
namespace {

constexpr int tag = 1;

// The last chassis may lack its Center.
int parent_of(int rank, int ranks) {
    const int center = (rank - 1) / 3 * 3 + 2;
    return rank == center || center >= ranks ? 0 : center;
}

}  // namespace

Tree::Tree(MPI_Comm comm) : comm_(comm) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    if (rank != 0) parent_ = parent_of(rank, ranks);
    for (int other = 1; other < ranks; ++other) {
        if (parent_of(other, ranks) == rank) children_.push_back(other);
    }
}

void Tree::distribute(std::span<double> values) const {
    const int count = static_cast<int>(values.size());
    MPI_Recv(values.data(), count, MPI_DOUBLE, parent_, tag, comm_, MPI_STATUS_IGNORE);
    std::vector<MPI_Request> sends;
    for (const int child : children_) {
        MPI_Isend(values.data(), count, MPI_DOUBLE, child, tag, comm_, &sends.emplace_back());
    }
    MPI_Waitall(static_cast<int>(sends.size()), sends.data(), MPI_STATUSES_IGNORE);
}

void Tree::gather_sum(std::span<double> values) const {
    const int count = static_cast<int>(values.size());
    std::vector<std::vector<double>> parts(children_.size(), std::vector<double>(count));
    std::vector<MPI_Request> receives(children_.size());
    for (size_t i = 0; i < parts.size(); ++i) {
        MPI_Irecv(parts[i].data(), count, MPI_DOUBLE, children_[i], tag, comm_, &receives[i]);
    }
    MPI_Waitall(static_cast<int>(receives.size()), receives.data(), MPI_STATUSES_IGNORE);
    for (const std::vector<double>& part : parts) std::ranges::transform(values, part, values.begin(), std::plus());
    MPI_Send(values.data(), count, MPI_DOUBLE, parent_, tag, comm_);
}

}  // namespace yuba::master_worker
