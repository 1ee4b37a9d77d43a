#include "osc/window.h"

#include "base/counters.h"

namespace yuba::mca::osc {
namespace {

using endpoint::Action;

// A few operands are copied too, so that a program may fetch into the variable that holds them.
const std::byte* packed_operands(const Order& order, Staging& room) {
    if (order.operands == nullptr) return nullptr;
    const bool stages =
        (order.result != nullptr && order.size <= Staging::small_size) || !order.operands->is_one_block();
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

[[gnu::noinline]] void Window::refuse_size(size_t size, size_t room) {
    throw Failure(MPI_ERR_TRUNCATE, "an operation on a window moves {} bytes into room for {}", size, room);
}

[[gnu::noinline]] void Window::refuse_range(Wide first, Wide end, int rank) const {
    throw Failure(MPI_ERR_RMA_RANGE, "bytes {} to {} are outside the {} that rank {} has in the window", first, end - 1,
                  memory_.part(rank).size, rank);
}

// Other MPIs are done with an access to the own rank when its call returns, and some programs free the buffers then.
void Window::send(int rank, const Order& order, ompi_request_t** request) {
    courier_->send(rank, order, request);
    if (rank == company_.rank()) courier_->await(rank, Completion::local);
}

void Window::send_write(TypedData origin, TypedData target, int rank, ompi_request_t** request) {
    send(rank, {.action = Action::write, .place = target, .size = origin.size(), .operands = &origin}, request);
}

void Window::send_read(TypedData origin, TypedData target, int rank, ompi_request_t** request) {
    send(rank, {.action = Action::read, .place = target, .size = target.size(), .result = &origin}, request);
}

[[gnu::flatten]] void Window::accumulate(const Arithmetic& arithmetic, const TypedData& origin, const TypedData* result,
                                         const Place& place, ompi_request_t** request) {
    const size_t size = arithmetic.has_operands() ? origin.size() : place.size();
    if (size == 0 || place.size() == 0 || (result == nullptr && !arithmetic.has_operands())) return;
    require_room(size, place.size());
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
[[gnu::noinline]] void Window::accumulate_at_origin(const Arithmetic& arithmetic, Order order, int rank) {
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
