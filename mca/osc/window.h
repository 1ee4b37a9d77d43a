#pragma once

#include <algorithm>
#include <optional>

#include "osc/arithmetic.h"
#include "osc/epochs.h"

namespace yuba::mca::osc {

// The four arguments by which MPI names data in a window.
struct Place {
    int rank;
    ptrdiff_t displacement;
    size_t count;
    ompi_datatype_t* type;

    [[nodiscard]] size_t size() const { return count * type->super.size; }
};

// One rank's view of an MPI window. What is in reach is copied at once, and the rest is the courier's. Accumulations
// must exclude each other, so those on one window all go the same way: under a latch if it is mapped, and otherwise
// through the target's engine.
class Window {
public:
    // All ranks must call it.
    Window(ompi_win_t* handle, ompi_communicator_t* communicator, const Wish& wish);

    // `request` is null, or it is set unless the operation completes locally at once.
    void put(const TypedData& origin, const Place& place, ompi_request_t** request);
    void get(const TypedData& origin, const Place& place, ompi_request_t** request);
    void accumulate(const Arithmetic& arithmetic, const TypedData& origin, const TypedData* result, const Place& place,
                    ompi_request_t** request);
    void accumulate(ompi_op_t* op, const TypedData& origin, const TypedData* result, const Place& place,
                    ompi_request_t** request) {
        if (ompi_mpi_thread_multiple) return accumulate(Arithmetic(op, place.type), origin, result, place, request);
        if (!last_arithmetic_ || !last_arithmetic_->is_for(op, place.type)) last_arithmetic_.emplace(op, place.type);
        accumulate(*last_arithmetic_, origin, result, place, request);
    }

    // For a dynamic window.
    void attach(void* base, size_t size) { dynamic_courier().attach(base, size); }
    void detach(const void* base) { dynamic_courier().detach(base); }
    // For a shared window. MPI_PROC_NULL stands for the first rank that has any memory.
    [[nodiscard]] const Part& shared_part(int rank) const;

    [[nodiscard]] const Memory& memory() const { return memory_; }
    [[nodiscard]] int size() const { return company_.size(); }
    Epochs& epochs() { return epochs_; }

private:
    __extension__ using Wide = __int128;

    static void require_room(size_t size, size_t room) {
        if (size > room) [[unlikely]]
            refuse_size(size, room);
    }
    [[noreturn]] static void refuse_size(size_t size, size_t room);
    [[noreturn]] void refuse_range(Wide first, Wide end, int rank) const;

    Courier& dynamic_courier();
    TypedData enter(const Place& place);
    [[nodiscard]] TypedData in_reach(int rank, const TypedData& target) const;
    void send(int rank, const Order& order, ompi_request_t** request);
    void send_write(TypedData origin, TypedData target, int rank, ompi_request_t** request);
    void send_read(TypedData origin, TypedData target, int rank, ompi_request_t** request);
    void accumulate_in_reach(const Arithmetic& arithmetic, const Order& order, int rank) const;
    void accumulate_at_origin(const Arithmetic& arithmetic, Order order, int rank);

    const int flavor_;
    Company company_;
    Memory memory_;
    std::unique_ptr<Courier> courier_;
    Controls controls_{memory_, courier_.get()};
    Epochs epochs_{company_, controls_, courier_.get(), flavor_};
    std::optional<Arithmetic> last_arithmetic_;
};

// These are inline so that an access in reach keeps its arguments in registers.

// Checks an access, and gives the target's data with its offset in the target's part for a base. Only the target knows
// the bounds of a dynamic window.
inline TypedData Window::enter(const Place& place) {
    const Part& part = memory_.part(place.rank);
    const Wide offset = Wide{place.displacement} * part.unit;
    if (flavor_ != MPI_WIN_FLAVOR_DYNAMIC) {
        const opal_datatype_t& type = place.type->super;
        const Wide last_item = Wide{type.ub - type.lb} * static_cast<ptrdiff_t>(place.count - 1);
        const Wide first = offset + type.true_lb + std::min(last_item, Wide{0});
        const Wide end = offset + type.true_ub + std::max(last_item, Wide{0});
        if (first < 0 || end > part.size) [[unlikely]]
            refuse_range(first, end, place.rank);
    }
    epochs_.admit(place.rank);
    return placed_at(static_cast<uintptr_t>(offset), {nullptr, place.count, place.type});
}

inline TypedData Window::in_reach(int rank, const TypedData& target) const {
    return {memory_.part(rank).base + reinterpret_cast<intptr_t>(target.base), target.count, target.type};
}

inline void Window::put(const TypedData& origin, const Place& place, ompi_request_t** request) {
    const size_t size = origin.size();
    if (size == 0 || place.size() == 0) return;
    require_room(size, place.size());
    const TypedData target = enter(place);
    if (memory_.part(place.rank).is_in_reach) return copy(origin, in_reach(place.rank, target), size);
    send_write(origin, target, place.rank, request);
}

inline void Window::get(const TypedData& origin, const Place& place, ompi_request_t** request) {
    const size_t size = place.size();
    if (size == 0 || origin.size() == 0) return;
    require_room(size, origin.size());
    const TypedData target = enter(place);
    if (memory_.part(place.rank).is_in_reach) return copy(in_reach(place.rank, target), origin, size);
    send_read(origin, target, place.rank, request);
}

}  // namespace yuba::mca::osc
