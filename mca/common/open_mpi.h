#pragma once

// Open MPI's internal headers, made fit for C++, and all that differs between versions 4.1 and 5.0. The order matters.

// clang-format off
#include <ompi_config.h>

#if OMPI_MAJOR_VERSION >= 5
#include <opal/util/event.h>
}  // It opens extern "C" twice and closes it once.
#else
#include <opal/threads/thread_usage.h>
// request.h passes a void* where C++ wants a void**.
#undef OPAL_THREAD_COMPARE_EXCHANGE_STRONG_PTR
#define OPAL_THREAD_COMPARE_EXCHANGE_STRONG_PTR(place, expected, desired) \
    opal_thread_compare_exchange_strong_ptr((volatile intptr_t*)(place), (void**)(expected), (void*)(desired))
#endif

// These headers do not say that their functions are C.
extern "C" {
#include <opal/util/info_subscriber.h>
#include <opal/util/proc.h>
}

#include <opal/class/opal_hash_table.h>
// Version 5's communicator.h passes a void* where C++ wants a void**.
inline int opal_hash_table_get_value_ptr(opal_hash_table_t* table, const void* key, size_t size, void* value) {
    return opal_hash_table_get_value_ptr(table, key, size, static_cast<void**>(value));
}

#include <ompi/datatype/ompi_datatype.h>
// op.h passes void* buffers.
inline int32_t ompi_datatype_copy_content_same_ddt(const ompi_datatype_t* type, size_t count, void* to, void* from) {
    return ompi_datatype_copy_content_same_ddt(type, count, static_cast<char*>(to), static_cast<char*>(from));
}

#include <ompi/communicator/communicator.h>
#include <ompi/mca/coll/base/coll_base_util.h>
#include <ompi/mca/coll/coll.h>
#include <ompi/mca/osc/osc.h>
#include <ompi/mca/pml/base/base.h>
#include <ompi/mca/pml/base/pml_base_bsend.h>
#include <ompi/mca/pml/pml.h>
#include <ompi/mca/topo/base/base.h>
#include <ompi/message/message.h>
#include <ompi/op/op.h>
#include <ompi/request/request.h>
#include <ompi/runtime/mpiruntime.h>
#include <ompi/runtime/params.h>
#include <ompi/win/win.h>
#include <opal/datatype/opal_convertor.h>
#include <opal/datatype/opal_datatype_internal.h>
#include <opal/runtime/opal_progress.h>

#if OMPI_MAJOR_VERSION >= 5
#include <opal/mca/pmix/pmix-internal.h>
#define OPAL_PMIX_GLOBAL PMIX_GLOBAL
#define MCA_PML_BASE_VERSION MCA_PML_BASE_VERSION_2_1_0
#define MCA_COLL_BASE_VERSION MCA_COLL_BASE_VERSION_2_4_0
#else
#include <opal/mca/pmix/pmix.h>
#define MCA_PML_BASE_VERSION MCA_PML_BASE_VERSION_2_0_0
#define MCA_COLL_BASE_VERSION MCA_COLL_BASE_VERSION_2_0_0
#endif
// clang-format on

#include <cstdlib>
#include <memory>
#include <string>

namespace yuba::mca {

using TopologyOffer = mca_topo_base_module_t*(int* priority, uint32_t type);

#if OMPI_MAJOR_VERSION >= 5

// The same on all its ranks under pml/yuba, but not under every other pml.
inline uint32_t context_of(const ompi_communicator_t* communicator) { return communicator->c_index; }
// The same on all its ranks under any pml.
inline uint64_t common_context_of(const ompi_communicator_t* communicator) {
    return communicator->c_contextid.cid_base << 32U ^ communicator->c_contextid.cid_sub.u64;
}

inline std::string host_of(const ompi_proc_t& process) {
    return std::unique_ptr<char, void (*)(void*)>(opal_get_proc_hostname(&process.super), std::free).get();
}

template <TopologyOffer offer>
mca_topo_base_module_t* topology_query(const ompi_communicator_t* /*parent*/, const ompi_group_t* /*group*/,
                                       int* priority, uint32_t type) noexcept {
    return offer(priority, type);
}

#else

inline uint32_t context_of(const ompi_communicator_t* communicator) { return communicator->c_contextid; }
inline uint64_t common_context_of(const ompi_communicator_t* communicator) { return communicator->c_contextid; }

inline std::string host_of(const ompi_proc_t& process) { return opal_get_proc_hostname(&process.super); }

template <TopologyOffer offer>
mca_topo_base_module_t* topology_query(const ompi_communicator_t* /*parent*/, int* priority, uint32_t type) noexcept {
    return offer(priority, type);
}

#endif

// With `mpirun --with-ft ulfm`.
inline bool tolerates_faults() {
#if OPAL_ENABLE_FT_MPI
    return ompi_ftmpi_enabled;
#else
    return false;
#endif
}

template <typename Object>
void retain(Object* object) {
    OBJ_RETAIN(object);
}

template <typename Object>
void release(Object* object) {
    OBJ_RELEASE(object);  // NOLINT: Open MPI's macro
}

}  // namespace yuba::mca
