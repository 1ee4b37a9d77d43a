#include "coll/ballot.h"

#include <cstring>

#include "common/engine.h"

namespace yuba::mca::coll {

void Ballot::start(Request& step, const Agreement& agreement) {
    const collective::Job& job = step.invocation().job();
    if (agreement.is_activating) {
        // It is only a barrier, and pml/yuba keeps a message for a context that is not yet in use like any other.
        if (job.call.in_place && pml_endpoint() != nullptr) return step.skip();
    } else if (job.arithmetic.kernel.combine == find_kernel(Operator::max, Number::int32).combine) {
        return propose(step);
    } else if (is_unanimous() && !tolerates_faults()) {
        // Each rank confirms the number that it has proposed itself. Fault tolerance would also settle an epoch here.
        std::memcpy(job.output, job.input, job.call.bytes);
        return step.skip();
    }
    step.start(Communicator::duplicating);
}

// Open MPI asks only for the greatest number.
void Ballot::propose(Request& step) {
    collective::Job& job = step.invocation().job();
    std::memcpy(proposed_.data(), job.input, sizeof(int32_t));
    proposed_[1] = -proposed_[0];
    // A rank that gives up frees the place for the answer.
    const bool wants_answer = !is_out_of_contexts(job.input);
    step.before_completion([ballot = shared_from_this(), answer = job.output, wants_answer] {
        if (wants_answer) std::memcpy(answer, ballot->extremes_.data(), sizeof(int32_t));
    });
    job.call.bytes = sizeof proposed_;
    job.input = reinterpret_cast<const std::byte*>(proposed_.data());
    job.output = reinterpret_cast<std::byte*>(extremes_.data());
    step.start(Communicator::duplicating);
}

}  // namespace yuba::mca::coll
