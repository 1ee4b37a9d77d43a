#pragma once

#include "coll/communicator.h"
#include "coll/packed_copy.h"

namespace yuba::mca::coll {

// One call of an MPI collective, turned into a job on plain bytes. Data with gaps goes through a packed copy.
// It needs none of the call's arrays and handles afterwards.
class Invocation {
public:
    enum class Use {
        read,
        read_before_overwritten,  // the output is the same memory, but not in the way that a plan expects
        write,
        update,  // in place
    };

    explicit Invocation(Communicator& communicator) : communicator_(communicator) {}

    [[nodiscard]] Communicator& communicator() const { return communicator_; }
    collective::Job& job() { return job_; }
    schedule::Call& call() { return job_.call; }

    // A vector, or equal blocks end to end.
    void add_buffer(Use use, const TypedData& data) {
        if (!data.is_one_block() || use == Use::read_before_overwritten) [[unlikely]]
            return add_copy(use, {data});
        set_buffer(use, data.block().data());
    }
    // A block for each rank, each with its base at some distance from `base`.
    void add_blocks(Use use, const void* base, std::vector<TypedData> blocks);

    // `count` is the number of elements in the longest result that a rank gets.
    void reduce_with(ompi_op_t* op, ompi_datatype_t* type, size_t count) {
        const Builtin builtin = communicator_.find_builtin(op, type);
        if (builtin.kernel.combine == nullptr) [[unlikely]]
            return reduce_through_open_mpi(op, type);
        const bool is_exact = builtin.exact != nullptr && count <= Process::get().settings().exact_sum_limit;
        job_.arithmetic = {is_exact ? builtin.exact->add : builtin.kernel, is_exact ? builtin.exact : nullptr};
        job_.call.element_size = builtin.kernel.element_size;
        job_.call.order = is_exact ? schedule::Order::any : builtin.order;
        job_.call.accumulator_size = is_exact ? builtin.exact->accumulator_size : 0;
    }

    // Open MPI passes on such a call from some ranks and not from others, so it must leave no trace.
    [[nodiscard]] bool is_void() const {
        const schedule::Call& call = job_.call;
        return call.bytes == 0 && call.collective != schedule::Collective::barrier &&
               call.collective < schedule::Collective::uneven_gather && schedule::extent_of(call) == 0;
    }

    // Before each run, and after each that succeeds.
    void pack() {
        if (extras_) [[unlikely]]
            pack_copies();
    }
    void unpack() {
        if (extras_ && extras_->output) [[unlikely]]
            extras_->output->unpack();
    }

private:
    // What most calls do without.
    struct Extras {
        std::optional<PackedCopy> input;
        std::optional<PackedCopy> output;
        std::optional<OpCombiner> combiner;
    };

    void set_buffer(Use use, std::byte* bytes) {
        if (use < Use::write) {
            job_.input = bytes;
        } else {
            job_.output = bytes;
        }
        if (use == Use::update) job_.call.in_place = true;
    }
    Extras& extras();
    void add_copy(Use use, std::vector<TypedData> parts);
    void reduce_through_open_mpi(ompi_op_t* op, ompi_datatype_t* type);
    void pack_copies();

    Communicator& communicator_;
    collective::Job job_;
    std::unique_ptr<Extras> extras_;
};

}  // namespace yuba::mca::coll
