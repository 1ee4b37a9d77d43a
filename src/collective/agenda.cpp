#include "collective/agenda.h"

namespace yuba::collective {
namespace {

// Writers hold the agenda's lock.
void change(std::atomic<size_t>& counter, int by) {
    counter.store(counter.load(std::memory_order_relaxed) + by, std::memory_order_relaxed);
}

}  // namespace

void Agenda::add(Queue& queue, Pending& pending, const Job& job) {
    std::unique_lock lock(mutex_);
    pending.job_ = &job;
    pending.is_unattended_ = endpoint_ != nullptr && queue.channel_.prepare_for_background(job);
    if (pending.is_unattended_) std::fegetenv(&pending.environment_);
    change(open_, +1);
    change(unattended_, pending.is_unattended_ ? +1 : 0);
    if (queue.jobs_.empty()) queues_.push_back(queue);
    queue.jobs_.push_back(pending);

    if (!is_advancing_) {
        is_advancing_ = true;
        advance_queue(queue, Thread::application);
        if (queue.jobs_.empty()) queues_.erase(queues_.iterator_to(queue));
        is_advancing_ = false;
    }
    if (has_work()) endpoint_->note_errand();
    // A thread that is blocked must advance this job too, and does not yet listen for what it needs.
    if (endpoint_ != nullptr) endpoint_->rouse_sleepers();
    if (!is_advancing_ && !ended_.empty() && &ended_.front() == &pending) announce_next(lock);
}

bool Agenda::progress() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || is_advancing_) return false;
    const bool moved = advance_all(Thread::application);
    if (ended_.empty()) return moved;
    announce_next(lock);
    return true;
}

bool Agenda::advance() noexcept {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !has_work()) return false;
    std::fenv_t own_environment;
    std::fegetenv(&own_environment);
    const bool moved = advance_all(Thread::background);
    std::fesetenv(&own_environment);
    return moved;
}

void Agenda::prepare(endpoint::Slumber& slumber) noexcept {
    if (is_empty()) return;
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || !ended_.empty()) return slumber.only_nap();
    for (Queue& queue : queues_) {
        queue.channel_.prepare(slumber);
        if (!queue.has_started_) slumber.only_nap();
    }
}

bool Agenda::advance_all(Thread thread) {
    is_advancing_ = true;
    bool moved = false;
    for (auto queue = queues_.begin(); queue != queues_.end();) {
        moved |= advance_queue(*queue, thread);
        queue = queue->jobs_.empty() ? queues_.erase(queue) : std::next(queue);
    }
    is_advancing_ = false;
    return moved;
}

bool Agenda::advance_queue(Queue& queue, Thread thread) {
    for (bool moved = false;; moved = true) {
        if (queue.jobs_.empty()) return moved;
        Pending& pending = queue.jobs_.front();
        if (thread == Thread::background && !pending.is_unattended_) return moved;
        // A sum must round alike whichever thread gets to it.
        if (thread == Thread::background) std::fesetenv(&pending.environment_);
        Channel& channel = queue.channel_;
        const Progress progress =
            std::exchange(queue.has_started_, true) ? channel.advance() : channel.start(*pending.job_);
        if (progress == Progress::none || progress == Progress::some) return moved || progress == Progress::some;

        queue.has_started_ = false;
        queue.jobs_.pop_front();
        change(unattended_, pending.is_unattended_ ? -1 : 0);
        if (progress == Progress::failed) pending.failure_ = channel.failure();
        ended_.push_back(pending);
    }
}

// One at a time. MPI_Comm_idup answers each end with another collective, and must do so in the order of the ends.
void Agenda::announce_next(std::unique_lock<std::recursive_mutex>& lock) {
    Pending& pending = ended_.front();
    ended_.pop_front();
    change(open_, -1);
    lock.unlock();
    pending.on_ended(std::exchange(pending.failure_, nullptr));
}

}  // namespace yuba::collective
