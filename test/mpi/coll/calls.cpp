#include "calls.h"

#if OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name) MPI_##name##_init
#else
#include <mpi-ext.h>
#define PERSISTENT(name) MPIX_##name##_init
#endif

#define FORMS(name, nonblocking) MPI_##name, MPI_##nonblocking, PERSISTENT(name)

namespace yuba::test {

MPI_Request call(Kind kind, Form form, const Arguments& arguments) {
    const auto go = [&](auto blocking, auto nonblocking, auto persistent, auto... leading) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (form == Form::blocking) blocking(leading..., arguments.comm);
        if (form == Form::nonblocking) nonblocking(leading..., arguments.comm, &request);
        if (form == Form::persistent) persistent(leading..., arguments.comm, MPI_INFO_NULL, &request);
        return request;
    };
    const auto& [comm, out, in, op, root] = arguments;  // NOLINT(misc-misplaced-const)
    switch (kind) {
        case Kind::barrier: return go(FORMS(Barrier, Ibarrier));
        case Kind::bcast: return go(FORMS(Bcast, Ibcast), in.buffer, in.count, in.type, root);
        case Kind::gather:
            return go(FORMS(Gather, Igather), out.buffer, out.count, out.type, in.buffer, in.count, in.type, root);
        case Kind::gatherv:
            return go(FORMS(Gatherv, Igatherv), out.buffer, out.count, out.type, in.buffer, in.counts, in.displacements,
                      in.type, root);
        case Kind::scatter:
            return go(FORMS(Scatter, Iscatter), out.buffer, out.count, out.type, in.buffer, in.count, in.type, root);
        case Kind::scatterv:
            return go(FORMS(Scatterv, Iscatterv), out.buffer, out.counts, out.displacements, out.type, in.buffer,
                      in.count, in.type, root);
        case Kind::allgather:
            return go(FORMS(Allgather, Iallgather), out.buffer, out.count, out.type, in.buffer, in.count, in.type);
        case Kind::allgatherv:
            return go(FORMS(Allgatherv, Iallgatherv), out.buffer, out.count, out.type, in.buffer, in.counts,
                      in.displacements, in.type);
        case Kind::alltoall:
            return go(FORMS(Alltoall, Ialltoall), out.buffer, out.count, out.type, in.buffer, in.count, in.type);
        case Kind::alltoallv:
            return go(FORMS(Alltoallv, Ialltoallv), out.buffer, out.counts, out.displacements, out.type, in.buffer,
                      in.counts, in.displacements, in.type);
        case Kind::alltoallw:
            return go(FORMS(Alltoallw, Ialltoallw), out.buffer, out.counts, out.displacements, out.types, in.buffer,
                      in.counts, in.displacements, in.types);
        case Kind::reduce: return go(FORMS(Reduce, Ireduce), out.buffer, in.buffer, out.count, out.type, op, root);
        case Kind::allreduce: return go(FORMS(Allreduce, Iallreduce), out.buffer, in.buffer, out.count, out.type, op);
        case Kind::reduce_scatter:
            return go(FORMS(Reduce_scatter, Ireduce_scatter), out.buffer, in.buffer, out.counts, out.type, op);
        case Kind::reduce_scatter_block:
            return go(FORMS(Reduce_scatter_block, Ireduce_scatter_block), out.buffer, in.buffer, out.count, out.type,
                      op);
        case Kind::scan: return go(FORMS(Scan, Iscan), out.buffer, in.buffer, out.count, out.type, op);
        case Kind::exscan: return go(FORMS(Exscan, Iexscan), out.buffer, in.buffer, out.count, out.type, op);
    }
    return MPI_REQUEST_NULL;
}

void complete(Kind kind, Form form, const Arguments& arguments) {
    MPI_Request request = call(kind, form, arguments);
    if (form == Form::persistent) MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form == Form::persistent) MPI_Request_free(&request);
}

}  // namespace yuba::test
