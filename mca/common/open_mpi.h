#pragma once

// Open MPI's internal headers, made fit for C++. The order matters.

// clang-format off
#include <ompi_config.h>

#include <opal/threads/thread_usage.h>
// request.h passes a void* where C++ wants a void**.
#undef OPAL_THREAD_COMPARE_EXCHANGE_STRONG_PTR
#define OPAL_THREAD_COMPARE_EXCHANGE_STRONG_PTR(place, expected, desired) \
    opal_thread_compare_exchange_strong_ptr((volatile intptr_t*)(place), (void**)(expected), (void*)(desired))

// This header does not say that its functions are C.
extern "C" {
#include <opal/util/proc.h>
}

#include <ompi/datatype/ompi_datatype.h>
// op.h passes void* buffers.
inline int32_t ompi_datatype_copy_content_same_ddt(const ompi_datatype_t* type, size_t count, void* to, void* from) {
    return ompi_datatype_copy_content_same_ddt(type, count, static_cast<char*>(to), static_cast<char*>(from));
}

#include <ompi/communicator/communicator.h>
#include <ompi/mca/coll/base/coll_tags.h>
#include <ompi/mca/coll/coll.h>
#include <ompi/mca/pml/base/base.h>
#include <ompi/mca/pml/base/pml_base_bsend.h>
#include <ompi/mca/pml/pml.h>
#include <ompi/mca/topo/base/base.h>
#include <ompi/message/message.h>
#include <ompi/op/op.h>
#include <ompi/request/request.h>
#include <ompi/runtime/mpiruntime.h>
#include <opal/datatype/opal_convertor.h>
#include <opal/datatype/opal_datatype_internal.h>
#include <opal/mca/pmix/pmix.h>
#include <opal/runtime/opal_progress.h>
// clang-format on

namespace yuba::mca {

template <typename Object>
void retain(Object* object) {
    OBJ_RETAIN(object);
}

template <typename Object>
void release(Object* object) {
    OBJ_RELEASE(object);  // NOLINT: Open MPI's macro
}

}  // namespace yuba::mca
