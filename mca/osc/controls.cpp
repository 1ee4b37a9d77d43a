#include "osc/controls.h"

namespace yuba::mca::osc {
namespace {

template <typename Counters>
TypedData bytes_of(const Counters& counters) {
    return as_typed(std::as_bytes(std::span(&counters, 1)));
}

Order addition(size_t offset, const TypedData& addends) {
    return {.action = endpoint::Action::update,
            .atomic = {endpoint::Change::combine, Number::uint32, Operator::sum},
            .area = Area::control,
            .place = placed_at(offset, addends),
            .size = addends.size(),
            .operands = &addends};
}

}  // namespace

LockState Controls::change_lock(int rank, size_t offset, const LockState& change) const {
    LockState before;
    if (courier_ != nullptr) {
        const TypedData addends = bytes_of(change);
        const TypedData result = bytes_of(before);
        Order order = addition(offset, addends);
        order.result = &result;
        courier_->send(rank, order);
        courier_->await(rank, Completion::local);
        return before;
    }
    Control& control = *memory_.part(rank).control;
    auto& state = *reinterpret_cast<LockState*>(reinterpret_cast<std::byte*>(&control) + offset);
    const std::scoped_lock latched(control.latch);
    before = state;
    state = {before.readers + change.readers, before.tickets + change.tickets, before.served + change.served,
             before.claims + change.claims};
    return before;
}

void Controls::post_to_lock(int rank, size_t offset, const LockState& change) const {
    if (courier_ != nullptr) return courier_->send(rank, addition(offset, bytes_of(change)));
    change_lock(rank, offset, change);
}

void Controls::increment(int rank, size_t offset, bool is_last) const {
    const uint32_t one = 1;
    if (courier_ == nullptr) {
        memory_.part(rank).control->counter_at(offset).fetch_add(one);
        return;
    }
    const TypedData addends = bytes_of(one);
    Order order = addition(offset, addends);
    order.is_last = is_last;
    courier_->send(rank, order);
}

}  // namespace yuba::mca::osc
