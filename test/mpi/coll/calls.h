#pragma once

#include <mpi.h>

#include <array>
#include <string_view>

// Every collective in every form, behind one signature.
namespace yuba::test {

enum class Kind {
    barrier,
    bcast,
    gather,
    gatherv,
    scatter,
    scatterv,
    allgather,
    allgatherv,
    alltoall,
    alltoallv,
    alltoallw,
    reduce,
    allreduce,
    reduce_scatter,
    reduce_scatter_block,
    scan,
    exscan,
};
enum class Form { blocking, nonblocking, persistent };
inline constexpr std::array forms = {Form::blocking, Form::nonblocking, Form::persistent};

// Who has a buffer, and with how many blocks.
enum class Holding { none, root_one, all_one, root_each, all_each };
// How a buffer with a block for each rank is described.
enum class Listing { regular, by_counts, by_types };

struct Traits {
    Kind kind;
    std::string_view name;
    Holding sending;
    Holding receiving;
    Listing listing = Listing::regular;

    [[nodiscard]] bool reduces() const { return kind >= Kind::reduce; }
    [[nodiscard]] bool has_root() const {
        return (kind >= Kind::bcast && kind <= Kind::scatterv) || kind == Kind::reduce;
    }
};

inline constexpr auto collectives = std::to_array<Traits>({
    {Kind::barrier, "Barrier", Holding::none, Holding::none},
    {Kind::bcast, "Bcast", Holding::none, Holding::all_one},
    {Kind::gather, "Gather", Holding::all_one, Holding::root_each},
    {Kind::gatherv, "Gatherv", Holding::all_one, Holding::root_each, Listing::by_counts},
    {Kind::scatter, "Scatter", Holding::root_each, Holding::all_one},
    {Kind::scatterv, "Scatterv", Holding::root_each, Holding::all_one, Listing::by_counts},
    {Kind::allgather, "Allgather", Holding::all_one, Holding::all_each},
    {Kind::allgatherv, "Allgatherv", Holding::all_one, Holding::all_each, Listing::by_counts},
    {Kind::alltoall, "Alltoall", Holding::all_each, Holding::all_each},
    {Kind::alltoallv, "Alltoallv", Holding::all_each, Holding::all_each, Listing::by_counts},
    {Kind::alltoallw, "Alltoallw", Holding::all_each, Holding::all_each, Listing::by_types},
    {Kind::reduce, "Reduce", Holding::all_one, Holding::root_one},
    {Kind::allreduce, "Allreduce", Holding::all_one, Holding::all_one},
    {Kind::reduce_scatter, "Reduce_scatter", Holding::all_each, Holding::all_one, Listing::by_counts},
    {Kind::reduce_scatter_block, "Reduce_scatter_block", Holding::all_each, Holding::all_one},
    {Kind::scan, "Scan", Holding::all_one, Holding::all_one},
    {Kind::exscan, "Exscan", Holding::all_one, Holding::all_one},
});
inline const Traits& traits_of(Kind kind) { return collectives.at(static_cast<size_t>(kind)); }

// The defaults are for a side that MPI says is not significant: whoever reads them fails.
struct Side {
    void* buffer = nullptr;
    int count = -1;
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int* counts = nullptr;
    const int* displacements = nullptr;
    const MPI_Datatype* types = nullptr;
};

// A broadcast uses only `receive`. A reduction takes its counts and type from `send`.
struct Arguments {
    MPI_Comm comm = MPI_COMM_NULL;
    Side send{};
    Side receive{};
    MPI_Op op = MPI_OP_NULL;
    int root = 0;
};

// Runs a blocking call, starts a nonblocking one, or makes an inactive persistent request.
MPI_Request call(Kind kind, Form form, const Arguments& arguments);

// Takes a call of any form to its end.
void complete(Kind kind, Form form, const Arguments& arguments);

}  // namespace yuba::test
