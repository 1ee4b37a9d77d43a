#include "osc/window.h"

#include <algorithm>

#include "base/counters.h"

namespace yuba::mca::osc {
namespace {

using endpoint::Action;
__extension__ using Wide = __int128;

size_t size_of(const Place& place) { return place.count * place.type->super.size; }

void require_room(size_t size, size_t room) {
    if (size > room) [[unlikely]]
        throw Failure(MPI_ERR_TRUNCATE, "an operation on a window moves {} bytes into room for {}", size, room);
}

// A few operands are copied too, so that a program may fetch into the variable that holds them.
const std::byte* packed_operands(const Order& order, Staging& room) {
    if (order.operands == nullptr) return nullptr;
    const bool stages = order.size <= Staging::small_size || !order.operands->is_one_block();
    return (stages ? room.fill(*order.operands, order.size) : order.operands->block()).data();
}

}  // namespace

Window::Window(ompi_win_t* handle, ompi_communicator_t* communicator, const Wish& wish)
    : flavor_(wish.flavor),
      company_(communicator),
      memory_(company_, wish),
      courier_(memory_.is_mapped() ? nullptr : std::make_unique<Courier>(company_, memory_, handle)) {
    count(Counter::windows);
    if (memory_.is_mapped()) count(Counter::mapped_windows);
}

// Checks an access, and gives the target's data with its offset in the target's part for a base. Only the target knows
// the bounds of a dynamic window.
TypedData Window::enter(const Place& place) {
    const Part& part = memory_.part(place.rank);
    const Wide offset = Wide{place.displacement} * part.unit;
    if (flavor_ != MPI_WIN_FLAVOR_DYNAMIC) {
        const opal_datatype_t& type = place.type->super;
        const Wide last_item = Wide{type.ub - type.lb} * static_cast<ptrdiff_t>(place.count - 1);
        const Wide first = offset + type.true_lb + std::min(last_item, Wide{0});
        const Wide end = offset + type.true_ub + std::max(last_item, Wide{0});
        if (first < 0 || end > part.size) [[unlikely]] {
            throw Failure(MPI_ERR_RMA_RANGE, "bytes {} to {} are outside the {} that rank {} has in the window", first,
                          end - 1, part.size, place.rank);
        }
    }
    epochs_.admit(place.rank);
    return placed_at(static_cast<uintptr_t>(offset), {nullptr, place.count, place.type});
}

TypedData Window::in_reach(int rank, const TypedData& target) const {
    return {memory_.part(rank).base + reinterpret_cast<intptr_t>(target.base), target.count, target.type};
}

// Other MPIs are done with an access to the own rank when its call returns, and some programs free the buffers then.
void Window::send(int rank, const Order& order, ompi_request_t** request) {
    courier_->send(rank, order, request);
    if (rank == company_.rank()) courier_->await(rank, Completion::local);
}

void Window::put(const TypedData& origin, const Place& place, ompi_request_t** request) {
    const size_t size = origin.size();
    if (size == 0 || size_of(place) == 0) return;
    require_room(size, size_of(place));
    const TypedData target = enter(place);
    if (memory_.part(place.rank).is_in_reach) return copy(origin, in_reach(place.rank, target), size);
    send(place.rank, {.action = Action::write, .place = target, .size = size, .operands = &origin}, request);
}

void Window::get(const TypedData& origin, const Place& place, ompi_request_t** request) {
    const size_t size = size_of(place);
    if (size == 0 || origin.size() == 0) return;
    require_room(size, origin.size());
    const TypedData target = enter(place);
    if (memory_.part(place.rank).is_in_reach) return copy(in_reach(place.rank, target), origin, size);
    send(place.rank, {.action = Action::read, .place = target, .size = size, .result = &origin}, request);
}

void Window::accumulate(const Arithmetic& arithmetic, const TypedData& origin, const TypedData* result,
                        const Place& place, ompi_request_t** request) {
    const size_t size = arithmetic.has_operands() ? origin.size() : size_of(place);
    if (size == 0 || size_of(place) == 0 || (result == nullptr && !arithmetic.has_operands())) return;
    require_room(size, size_of(place));
    if (result != nullptr) require_room(size, result->size());
    const Order order{.action = Action::update,
                      .atomic = arithmetic.atomic().value_or(endpoint::Atomic{}),
                      .place = enter(place),
                      .size = size,
                      .element_size = arithmetic.element_size(),
                      .operands = arithmetic.has_operands() ? &origin : nullptr,
                      .comparand = arithmetic.comparand(),
                      .result = result};
    if (memory_.is_mapped()) return accumulate_in_reach(arithmetic, order, place.rank);
    if (arithmetic.atomic()) return send(place.rank, order, request);
    accumulate_at_origin(arithmetic, order, place.rank);
}

void Window::accumulate_in_reach(const Arithmetic& arithmetic, const Order& order, int rank) const {
    const TypedData target = in_reach(rank, order.place);
    Staging operand_room;
    const std::byte* operands = packed_operands(order, operand_room);

    const std::scoped_lock latched(memory_.part(rank).control->latch);
    if (order.result != nullptr) copy(target, *order.result, order.size);
    if (operands == nullptr) return;
    if (target.is_one_block()) return arithmetic.apply(target.block().first(order.size), operands);
    Staging elements;
    arithmetic.apply(elements.fill(target, order.size), operands);
    unpack_all(elements.bytes(), target);
}

// Takes two round trips, and is over when it returns.
void Window::accumulate_at_origin(const Arithmetic& arithmetic, Order order, int rank) {
    Staging operand_room;
    Staging element_room;
    const std::byte* operands = packed_operands(order, operand_room);
    const TypedData elements = as_typed(element_room.reserve(order.size));
    const TypedData* result = order.result;
    const auto move_elements = [&](endpoint::Change change) {
        order.atomic = {.change = change, .number = Number::uint8};
        order.operands = change == endpoint::Change::replace ? &elements : nullptr;
        order.result = change == endpoint::Change::none ? &elements : nullptr;
        courier_->send(rank, order);
        courier_->await(rank, Completion::local);
    };

    const Lock lock(controls_, rank, offsetof(Control, arithmetic_lock));
    lock.take_exclusive();
    try {
        move_elements(endpoint::Change::none);
        if (result != nullptr) copy(elements, *result, order.size);
        arithmetic.apply(element_room.bytes(), operands);
        move_elements(endpoint::Change::replace);
    } catch (...) {
        lock.release_exclusive();
        throw;
    }
    lock.release_exclusive();
}

Courier& Window::dynamic_courier() {
    if (flavor_ != MPI_WIN_FLAVOR_DYNAMIC) throw Failure(MPI_ERR_RMA_FLAVOR, "the window is not dynamic");
    return *courier_;
}

const Part& Window::shared_part(int rank) const {
    if (flavor_ != MPI_WIN_FLAVOR_SHARED) throw Failure(MPI_ERR_RMA_FLAVOR, "the window is not a shared one");
    if (rank != MPI_PROC_NULL) return memory_.part(rank);
    for (int other = 0; other < company_.size(); ++other) {
        if (memory_.part(other).size != 0) return memory_.part(other);
    }
    return memory_.part(0);
}

}  // namespace yuba::mca::osc
