#include "coll/module.h"

#include "coll/arguments.h"
#include "coll/duplications.h"
#include "common/component.h"

namespace yuba::mca::coll {
namespace {

struct Module : mca_coll_base_module_t {
    Communicator* communicator;
};

Communicator& communicator_of(mca_coll_base_module_t* module) { return *static_cast<Module*>(module)->communicator; }

template <typename Body>
int collective_entry_point(Body body) noexcept {
    return entry_point([&] {
        try {
            return body();
        } catch (const arguments::OwnBlockMismatch& mismatch) {
            log_line(mismatch.what());
            return MPI_ERR_TRUNCATE;
        }
    });
}

// The three forms of the collective whose arguments `describe` explains.
template <stall::Routine routine, auto describe>
struct Forms;

template <stall::Routine routine, typename... Arguments, void (*describe)(Invocation&, Arguments...)>
struct Forms<routine, describe> {
    static int blocking(Arguments... arguments, ompi_communicator_t* /*handle*/,
                        mca_coll_base_module_t* module) noexcept {
        return collective_entry_point([&]() __attribute__((flatten)) {
            count(Counter::collectives);
            Invocation invocation(communicator_of(module));
            describe(invocation, arguments...);
            if (invocation.is_void()) return MPI_SUCCESS;
            const stall::Ledger::Stay stay(invocation.communicator().blocking_calls(),
                                           {routine, stall::Form::blocking, invocation.call().root});
            invocation.pack();
            const int result = invocation.communicator().run(invocation.job());
            if (result == MPI_SUCCESS) invocation.unpack();
            return result;
        });
    }

    static int nonblocking(Arguments... arguments, ompi_communicator_t* /*handle*/, ompi_request_t** request,
                           mca_coll_base_module_t* module) noexcept {
        return make_request(arguments..., false, request, module);
    }

    static int persistent(Arguments... arguments, ompi_communicator_t* /*handle*/, ompi_info_t* /*info*/,
                          ompi_request_t** request, mca_coll_base_module_t* module) noexcept {
        return make_request(arguments..., true, request, module);
    }

    static int make_request(Arguments... arguments, bool is_persistent, ompi_request_t** handle,
                            mca_coll_base_module_t* module) noexcept {
        return collective_entry_point([&] {
            auto request = std::make_unique<Request>(communicator_of(module), is_persistent);
            describe(request->invocation(), arguments...);
            request->set_up(routine);
            if (!is_persistent) start_in_turn(*request);
            *handle = &request.release()->super;
            return MPI_SUCCESS;
        });
    }
};

template <stall::Routine routine, auto describe>
void offer(auto& blocking, auto& nonblocking, auto& persistent) {
    blocking = Forms<routine, describe>::blocking;
    nonblocking = Forms<routine, describe>::nonblocking;
    persistent = Forms<routine, describe>::persistent;
}

void construct(Module* module) {
    using arguments::Type;
    using stall::Routine;
    Module& m = *module;
    m.communicator = nullptr;
    m.coll_module_enable = [](mca_coll_base_module_t* /*module*/, ompi_communicator_t* /*handle*/) -> int {
        return OMPI_SUCCESS;
    };
    offer<Routine::barrier, arguments::barrier>(m.coll_barrier, m.coll_ibarrier, m.coll_barrier_init);
    offer<Routine::bcast, arguments::bcast>(m.coll_bcast, m.coll_ibcast, m.coll_bcast_init);
    offer<Routine::reduce, arguments::reduce>(m.coll_reduce, m.coll_ireduce, m.coll_reduce_init);
    offer<Routine::allreduce, arguments::allreduce>(m.coll_allreduce, m.coll_iallreduce, m.coll_allreduce_init);
    offer<Routine::scan, arguments::scan>(m.coll_scan, m.coll_iscan, m.coll_scan_init);
    offer<Routine::exscan, arguments::exscan>(m.coll_exscan, m.coll_iexscan, m.coll_exscan_init);
    offer<Routine::reduce_scatter, arguments::reduce_scatter>(m.coll_reduce_scatter, m.coll_ireduce_scatter,
                                                              m.coll_reduce_scatter_init);
    offer<Routine::reduce_scatter_block, arguments::reduce_scatter_block>(
        m.coll_reduce_scatter_block, m.coll_ireduce_scatter_block, m.coll_reduce_scatter_block_init);
    offer<Routine::allgather, arguments::allgather>(m.coll_allgather, m.coll_iallgather, m.coll_allgather_init);
    offer<Routine::allgatherv, arguments::allgatherv>(m.coll_allgatherv, m.coll_iallgatherv, m.coll_allgatherv_init);
    offer<Routine::gather, arguments::gather>(m.coll_gather, m.coll_igather, m.coll_gather_init);
    offer<Routine::gatherv, arguments::gatherv>(m.coll_gatherv, m.coll_igatherv, m.coll_gatherv_init);
    offer<Routine::scatter, arguments::scatter>(m.coll_scatter, m.coll_iscatter, m.coll_scatter_init);
    offer<Routine::scatterv, arguments::scatterv>(m.coll_scatterv, m.coll_iscatterv, m.coll_scatterv_init);
    offer<Routine::alltoall, arguments::alltoall>(m.coll_alltoall, m.coll_ialltoall, m.coll_alltoall_init);
    offer<Routine::alltoallv, arguments::uneven_alltoall<Type>>(m.coll_alltoallv, m.coll_ialltoallv,
                                                                m.coll_alltoallv_init);
    offer<Routine::alltoallw, arguments::uneven_alltoall<const Type*>>(m.coll_alltoallw, m.coll_ialltoallw,
                                                                       m.coll_alltoallw_init);
}

void destruct(Module* module) { delete module->communicator; }

OBJ_CLASS_INSTANCE(Module, mca_coll_base_module_t, construct, destruct);  // NOLINT: Open MPI's macro

}  // namespace

mca_coll_base_module_t* create_module(ompi_communicator_t* communicator) {
    Module* module = OBJ_NEW(Module);  // NOLINT: Open MPI's macro
    if (module == nullptr) throw std::bad_alloc();
    module->communicator = new Communicator(communicator);
    return module;
}

}  // namespace yuba::mca::coll
