#pragma once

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

    // For a dynamic window.
    void attach(void* base, size_t size) { dynamic_courier().attach(base, size); }
    void detach(const void* base) { dynamic_courier().detach(base); }
    // For a shared window. MPI_PROC_NULL stands for the first rank that has any memory.
    [[nodiscard]] const Part& shared_part(int rank) const;

    [[nodiscard]] const Memory& memory() const { return memory_; }
    [[nodiscard]] int size() const { return company_.size(); }
    Epochs& epochs() { return epochs_; }

private:
    Courier& dynamic_courier();
    TypedData enter(const Place& place);
    [[nodiscard]] TypedData in_reach(int rank, const TypedData& target) const;
    void send(int rank, const Order& order, ompi_request_t** request);
    void accumulate_in_reach(const Arithmetic& arithmetic, const Order& order, int rank) const;
    void accumulate_at_origin(const Arithmetic& arithmetic, Order order, int rank);

    const int flavor_;
    Company company_;
    Memory memory_;
    std::unique_ptr<Courier> courier_;
    Controls controls_{memory_, courier_.get()};
    Epochs epochs_{company_, controls_, courier_.get(), flavor_};
};

}  // namespace yuba::mca::osc
