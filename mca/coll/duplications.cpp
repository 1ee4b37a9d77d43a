#include "coll/duplications.h"

#include <ompi/attribute/attribute.h>

#include <algorithm>
#include <list>

#include "coll/ballot.h"
#include "common/component.h"
#include "host/clock.h"

namespace yuba::mca::coll {
namespace {

// An attribute's copy function is the only code of ours that runs inside MPI_Comm_idup. It leaves the duplicate's
// number as the attribute's value.
using Serial = MPI_Aint;
constexpr Serial no_duplicate = 0;
int serial_key = MPI_KEYVAL_INVALID;

std::optional<Serial> serial_of(ompi_communicator_t* communicator) {
    Serial serial = no_duplicate;
    int is_set = 0;
    ompi_attr_get_aint(communicator->c_keyhash, serial_key, &serial, &is_set);
    return is_set != 0 ? std::optional(serial) : std::nullopt;
}

// One collective of an agreement.
struct Step {
    Request* request;
    Agreement agreement;
    Serial serial;
    bool is_last;
    std::shared_ptr<Ballot> ballot{};  // for the duplicate of an intracommunicator
};

class Turns {
public:
    [[nodiscard]] bool is_idle() const { return is_idle_.load(std::memory_order_acquire); }

    Serial enlist(ompi_communicator_t* parent) {
        std::call_once(first_, open_gate);  // which `agreement_around` needs
        const std::scoped_lock lock(mutex_);
        if (pending_.empty()) opal_progress_register(prevent_deadlock);
        // MPI lets the program free the parent meanwhile, and Open MPI does not hold on to it.
        retain(parent);
        pending_.push_back({.serial = ++last_serial_,
                            .parent = parent,
                            .ballot = OMPI_COMM_IS_INTER(parent) ? nullptr : std::make_shared<Ballot>()});
        last_event_ = host::coarse_time();
        is_idle_ = false;
        return last_serial_;
    }

    void offer(Step step) {
        std::unique_lock lock(mutex_);
        last_event_ = host::coarse_time();
        const auto own = std::ranges::find(pending_, step.serial, &Duplication::serial);
        if (own != pending_.end()) {
            step.ballot = own->ballot;
            // The first step may wait for a rank that is yet to ask for this duplicate, and must not hold others up.
            if (!std::exchange(own->has_begun, true)) polls_until_opening_ = polls_of_prompt_step;
        }
        if (!may_start(step)) return held_.push_back(step);
        lock.unlock();
        if (take(step)) dismiss(step.serial);
    }

    void dismiss(Serial serial) {
        std::unique_lock lock(mutex_);
        if (!remove(serial)) return;
        while (true) {
            const auto next = std::ranges::find_if(held_, [this](const Step& step) { return may_start(step); });
            if (next == held_.end()) return;
            const Step step = *next;
            held_.erase(next);
            lock.unlock();
            const bool was_last = take(step);
            lock.lock();
            if (was_last) remove(step.serial);
        }
    }

private:
    static constexpr unsigned polls_of_prompt_step = 32;

    struct Duplication {
        Serial serial;
        ompi_communicator_t* parent;
        std::shared_ptr<Ballot> ballot;
        bool has_begun = false;
    };

    // The steps within an intercommunicator's group have its ordinary sequence to themselves. Any other constructor
    // than a duplicate's blocks, so its steps keep order with the program's calls.
    static bool take(const Step& step) {
        step.ballot ? step.ballot->start(*step.request, step.agreement) : step.request->start(Communicator::ordinary);
        return step.is_last;
    }

    // A step that is in another sequence waits only so that two agreements do not keep spoiling each other's numbers.
    // It must not wait for a duplicate that has not begun, as it may come from one of that duplicate's copy functions.
    [[nodiscard]] bool may_start(const Step& step) const {
        const auto first = std::ranges::find(pending_, step.agreement.parent, &Duplication::parent);
        if (first == pending_.end() || first->serial == step.serial) return true;
        return step.serial == no_duplicate && !OMPI_COMM_IS_INTER(step.agreement.parent) && !first->has_begun;
    }

    bool remove(Serial serial) {
        const auto found = std::ranges::find(pending_, serial, &Duplication::serial);
        if (found == pending_.end()) return false;
        release(found->parent);
        pending_.erase(found);
        is_idle_ = pending_.empty();
        if (pending_.empty()) opal_progress_unregister(prevent_deadlock);
        return true;
    }

    static int prevent_deadlock() noexcept;

    std::once_flag first_;
    std::atomic<bool> is_idle_ = true;
    std::atomic<unsigned> polls_until_opening_ = 0;  // of the gate
    std::atomic<std::chrono::nanoseconds> last_event_{};

    std::mutex mutex_;  // never held while a step starts, which may call Open MPI's progress
    Serial last_serial_ = no_duplicate;
    std::list<Duplication> pending_;  // in the order of the calls
    std::list<Step> held_;
} turns;

// Another constructor may have shut the gate, and wait for a rank that waits for a duplicate behind it.
int Turns::prevent_deadlock() noexcept {
    constexpr std::chrono::milliseconds patience{20};
    const std::chrono::nanoseconds now = host::coarse_time();
    const unsigned polls = turns.polls_until_opening_.load(std::memory_order_relaxed);
    if (polls != 0) turns.polls_until_opening_.store(polls - 1, std::memory_order_relaxed);
    if (polls != 1 && now - turns.last_event_.load(std::memory_order_relaxed) < patience) return 0;
    turns.last_event_ = now;
    or_abort(open_gate);
    return 0;
}

int create_serial_key() {
    ompi_attribute_fn_ptr_union_t on_copy{};
    on_copy.attr_communicator_copy_fn = [](MPI_Comm parent, int /*key*/, void* /*state*/, void* /*value*/, void* copied,
                                           int* is_copied, auto... /*child*/) {
        *is_copied = 1;
        return entry_point([&] { return *static_cast<Serial*>(copied) = turns.enlist(parent), MPI_SUCCESS; });
    };
    // Another attribute's copy function may fail, and the agreement then never begins.
    ompi_attribute_fn_ptr_union_t on_delete{};
    on_delete.attr_communicator_delete_fn = [](MPI_Comm communicator, int /*key*/, void* /*value*/, void* /*state*/) {
        return entry_point([&] { return turns.dismiss(serial_of(communicator).value_or(no_duplicate)), MPI_SUCCESS; });
    };
    int key = MPI_KEYVAL_INVALID;
    if (ompi_attr_create_keyval(COMM_ATTR, on_copy, on_delete, &key, nullptr, 0, nullptr) != OMPI_SUCCESS)
        throw std::bad_alloc();
    return key;
}

std::optional<Step> step_for(Request& request) {
    using schedule::Collective;
    const collective::Job& job = request.invocation().job();
    const Collective collective = job.call.collective;
    const bool reduces = collective == Collective::allreduce || collective == Collective::reduce;
    if (job.call.bytes != sizeof(int) || (!reduces && collective != Collective::broadcast)) return std::nullopt;
    const void* operand = job.input != nullptr ? job.input : job.output;
    const std::optional<Agreement> agreement = agreement_around(operand);
    if (!agreement) return std::nullopt;

    const bool gives_up = reduces && is_out_of_contexts(operand);
    return Step{.request = &request,
                .agreement = *agreement,
                .serial = serial_of(agreement->child).value_or(no_duplicate),
                .is_last = gives_up || (agreement->is_activating && collective != Collective::reduce)};
}

}  // namespace

void watch_for_duplicates(ompi_communicator_t* communicator) {
    // The first comes in MPI_Init, before any other thread.
    if (serial_key == MPI_KEYVAL_INVALID) serial_key = create_serial_key();
    // MPI_Comm_create_group copies attributes too, but agrees without collectives.
    if (const std::optional<Serial> serial = serial_of(communicator)) return turns.dismiss(*serial);
    if (ompi_attr_set_aint(COMM_ATTR, communicator, &communicator->c_keyhash, serial_key, no_duplicate, false) !=
        OMPI_SUCCESS) {
        throw std::bad_alloc();
    }
}

void start_in_turn(Request& request) {
    const std::optional<Step> step = turns.is_idle() ? std::nullopt : step_for(request);
    if (step) return turns.offer(*step);
    request.start(Communicator::ordinary);
}

}  // namespace yuba::mca::coll
