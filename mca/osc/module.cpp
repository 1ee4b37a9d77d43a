#include "osc/module.h"

#include "osc/window.h"

// Open MPI's arguments and error codes, to and from a Window's.
namespace yuba::mca::osc {
namespace {

struct Module : ompi_osc_base_module_t {
    Window window;
};

template <typename Call>
int with_window(ompi_win_t* handle, Call call) noexcept {
    return attempt([&] { call(static_cast<Module*>(handle->w_osc_module)->window); });
}

template <auto call, typename... Args>
int synchronize(Args... args, ompi_win_t* handle) noexcept {
    return with_window(handle, [&](Window& window) { (window.epochs().*call)(args...); });
}

// Returns null if the program wants no request. What completes at once keeps the one that is always complete.
ompi_request_t** prepared(ompi_request_t** request) {
    if (request != nullptr) *request = &ompi_request_empty;
    return request;
}

Place place_of(int rank, ptrdiff_t displacement, int count, ompi_datatype_t* type) {
    return {rank, displacement, static_cast<size_t>(count), type};
}

[[gnu::flatten]] int rput(const void* origin, int count, ompi_datatype_t* type, int target, ptrdiff_t displacement,
                          int target_count, ompi_datatype_t* target_type, ompi_win_t* handle,
                          ompi_request_t** request) noexcept {
    return with_window(handle, [&](Window& window) {
        window.put(TypedData::of(origin, count, type), place_of(target, displacement, target_count, target_type),
                   prepared(request));
    });
}

[[gnu::flatten]] int rget(void* origin, int count, ompi_datatype_t* type, int target, ptrdiff_t displacement,
                          int target_count, ompi_datatype_t* target_type, ompi_win_t* handle,
                          ompi_request_t** request) noexcept {
    return with_window(handle, [&](Window& window) {
        window.get(TypedData::of(origin, count, type), place_of(target, displacement, target_count, target_type),
                   prepared(request));
    });
}

int accumulate(const TypedData& origin, const TypedData* result, const Place& place, ompi_op_t* op, ompi_win_t* handle,
               ompi_request_t** request) noexcept {
    prepared(request);
    if (place.count == 0 || place.size() == 0) return MPI_SUCCESS;
    return with_window(handle, [&](Window& window) { window.accumulate(op, origin, result, place, request); });
}

[[gnu::flatten]] int raccumulate(const void* origin, int count, ompi_datatype_t* type, int target,
                                 ptrdiff_t displacement, int target_count, ompi_datatype_t* target_type, ompi_op_t* op,
                                 ompi_win_t* handle, ompi_request_t** request) noexcept {
    return accumulate(TypedData::of(origin, count, type), nullptr,
                      place_of(target, displacement, target_count, target_type), op, handle, request);
}

[[gnu::flatten]] int rget_accumulate(const void* origin, int count, ompi_datatype_t* type, void* result,
                                     int result_count, ompi_datatype_t* result_type, int target, ptrdiff_t displacement,
                                     int target_count, ompi_datatype_t* target_type, ompi_op_t* op, ompi_win_t* handle,
                                     ompi_request_t** request) noexcept {
    const TypedData before = TypedData::of(result, result_count, result_type);
    return accumulate(TypedData::of(origin, count, type), result_count != 0 ? &before : nullptr,
                      place_of(target, displacement, target_count, target_type), op, handle, request);
}

int fetch_and_op(const void* origin, void* result, ompi_datatype_t* type, int target, ptrdiff_t displacement,
                 ompi_op_t* op, ompi_win_t* handle) noexcept {
    return rget_accumulate(origin, 1, type, result, 1, type, target, displacement, 1, type, op, handle, nullptr);
}

int compare_and_swap(const void* origin, const void* comparand, void* result, ompi_datatype_t* type, int target,
                     ptrdiff_t displacement, ompi_win_t* handle) noexcept {
    return with_window(handle, [&](Window& window) {
        const TypedData before = TypedData::of(result, 1, type);
        window.accumulate(Arithmetic::compare_and_swap(type, comparand), TypedData::of(origin, 1, type), &before,
                          place_of(target, displacement, 1, type), nullptr);
    });
}

// Open MPI leaves this rank unchecked.
template <Completion completion>
[[gnu::flatten]] int flush(int target, ompi_win_t* handle) noexcept {
    if (target == MPI_PROC_NULL) return MPI_SUCCESS;
    if (ompi_win_peer_invalid(handle, target)) return MPI_ERR_RANK;
    return with_window(handle, [&](Window& window) { window.epochs().flush(target, completion); });
}

template <Completion completion>
int flush_all(ompi_win_t* handle) noexcept {
    return with_window(handle, [](Window& window) { window.epochs().flush_all(completion); });
}

int shared_query(ompi_win_t* handle, int rank, size_t* size, int* unit, void* base) noexcept {
    return with_window(handle, [&](Window& window) {
        const Part& part = window.shared_part(rank);
        *size = part.size;
        *unit = part.unit;
        *static_cast<void**>(base) = part.base;
    });
}

// MPI_Finalize frees forgotten windows when every rank is done, and not in the same order on each.
int free_module(ompi_win_t* handle) noexcept {
    const bool is_forgotten = ompi_mpi_state >= OMPI_MPI_STATE_FINALIZE_PAST_COMM_SELF_DESTRUCT;
    const int result = is_forgotten ? MPI_SUCCESS : synchronize<&Epochs::quiesce>(handle);
    delete static_cast<Module*>(std::exchange(handle->w_osc_module, nullptr));
    handle->w_flags |= OMPI_WIN_FREED;
    return result;
}

const ompi_osc_base_module_t functions = {
    .osc_win_shared_query = shared_query,
    .osc_win_attach =
        [](ompi_win_t* handle, void* base, size_t size) {
            return with_window(handle, [&](Window& window) { window.attach(base, size); });
        },
    .osc_win_detach =
        [](ompi_win_t* handle, const void* base) {
            return with_window(handle, [&](Window& window) { window.detach(base); });
        },
    .osc_free = free_module,
    .osc_put = [](auto... args) { return rput(args..., nullptr); },
    .osc_get = [](auto... args) { return rget(args..., nullptr); },
    .osc_accumulate = [](auto... args) { return raccumulate(args..., nullptr); },
    .osc_compare_and_swap = compare_and_swap,
    .osc_fetch_and_op = fetch_and_op,
    .osc_get_accumulate = [](auto... args) { return rget_accumulate(args..., nullptr); },
    .osc_rput = rput,
    .osc_rget = rget,
    .osc_raccumulate = raccumulate,
    .osc_rget_accumulate = rget_accumulate,
    .osc_fence = synchronize<&Epochs::fence, int>,
    .osc_start = synchronize<&Epochs::start, ompi_group_t*, int>,
    .osc_complete = synchronize<&Epochs::complete>,
    .osc_post = synchronize<&Epochs::post, ompi_group_t*, int>,
    .osc_wait = synchronize<&Epochs::wait>,
    .osc_test =
        [](ompi_win_t* handle, int* flag) {
            return with_window(handle, [&](Window& window) { *flag = window.epochs().test() ? 1 : 0; });
        },
    .osc_lock = synchronize<&Epochs::lock, int, int, int>,
    .osc_unlock = synchronize<&Epochs::unlock, int>,
    .osc_lock_all = synchronize<&Epochs::lock_all, int>,
    .osc_unlock_all = synchronize<&Epochs::unlock_all>,
    .osc_sync = synchronize<&Epochs::sync>,
    .osc_flush = flush<Completion::remote>,
    .osc_flush_all = flush_all<Completion::remote>,
    .osc_flush_local = flush<Completion::local>,
    .osc_flush_local_all = flush_all<Completion::local>,
};

// MPI_Win_get_info lists the hints that have a subscriber. None but the first changes anything here.
void declare_hints(ompi_win_t* handle) {
    for (const auto& [key, preset] : {std::pair{"alloc_shared_noncontig", "false"},
                                      {"no_locks", "false"},
                                      {"accumulate_ordering", "rar,raw,war,waw"},
                                      {"accumulate_ops", "same_op_no_op"},
                                      {"same_size", "false"},
                                      {"same_disp_unit", "false"}}) {
        opal_infosubscribe_subscribe(&handle->super, const_cast<char*>(key), const_cast<char*>(preset),
                                     [](auto* /*window*/, auto /*key*/, auto value) { return value; });
    }
}

}  // namespace

void* install_module(ompi_win_t* handle, ompi_communicator_t* communicator, const Wish& wish) {
    auto* module = new Module{functions, Window(handle, communicator, wish)};
    handle->w_osc_module = module;
    declare_hints(handle);
    return module->window.memory().own_part().base;
}

}  // namespace yuba::mca::osc
