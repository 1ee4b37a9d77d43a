#pragma once

#include <atomic>
#include <boost/intrusive/list.hpp>
#include <cfenv>
#include <mutex>

#include "collective/channel.h"
#include "endpoint/endpoint.h"
#include "endpoint/errand.h"

namespace yuba::collective {

// A job that nobody stands waiting for.
class Pending : public endpoint::ListHook {
public:
    // On an application's thread, with no lock held. `failure` is null if all went well.
    virtual void on_ended(const std::exception_ptr& failure) noexcept = 0;

protected:
    ~Pending() = default;

private:
    friend class Agenda;

    const Job* job_ = nullptr;
    bool is_unattended_ = false;
    std::fenv_t environment_;  // of the thread that started an unattended job
    std::exception_ptr failure_;
};

// A channel with the jobs that wait their turn on it. It must stay until they have ended.
class Queue : public endpoint::ListHook {
public:
    Queue(std::shared_ptr<Group> group, Messenger& messenger, int number)
        : channel_(std::move(group), messenger, number) {}

private:
    friend class Agenda;

    Channel channel_;
    endpoint::List<Pending> jobs_;
    bool has_started_ = false;  // the first of them
};

// Advances all of a process's nonblocking collectives: when the application polls, and between hosts also from the
// endpoint's background thread. Any thread may call it, even from inside a messenger's call.
class Agenda final : endpoint::Errand {
public:
    // With the endpoint that the messengers use, if there is one.
    explicit Agenda(endpoint::Endpoint* endpoint) : endpoint_(endpoint) {
        if (endpoint != nullptr) endpoint->attach(*this);
    }
    Agenda(const Agenda&) = delete;
    Agenda& operator=(const Agenda&) = delete;
    // The endpoint must be closed by now.
    ~Agenda() = default;

    // May end the job at once.
    void add(Queue& queue, Pending& pending, const Job& job);
    [[nodiscard]] bool is_empty() const { return open_.load(std::memory_order_relaxed) == 0; }
    // Returns whether anything moved.
    bool progress();

private:
    enum class Thread { application, background };

    bool advance() noexcept override;
    [[nodiscard]] bool has_work() const noexcept override { return unattended_ != 0; }
    void prepare(endpoint::Slumber& slumber) noexcept override;

    bool advance_all(Thread thread);
    bool advance_queue(Queue& queue, Thread thread);
    void announce_next(std::unique_lock<std::recursive_mutex>& lock);

    endpoint::Endpoint* endpoint_;
    std::atomic<size_t> open_ = 0;        // jobs whose end has not been announced
    std::atomic<size_t> unattended_ = 0;  // jobs that the background thread may advance

    std::recursive_mutex mutex_;
    bool is_advancing_ = false;
    endpoint::List<Queue> queues_;  // those with jobs
    endpoint::List<Pending> ended_;
};

}  // namespace yuba::collective
