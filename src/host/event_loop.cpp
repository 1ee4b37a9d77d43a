#include "host/event_loop.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"
#include "base/log.h"
#include "host/thread.h"

namespace yuba::host {
namespace {

// Since Linux 6.12 a thread that asks for short time slices may interrupt a computing one as soon as it wakes.
void ask_for_short_slices() {
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes{};
    if (syscall(SYS_sched_getattr, 0, &attributes, sizeof attributes, 0) != 0 || attributes.policy != SCHED_OTHER)
        return;
    attributes.runtime = std::chrono::nanoseconds(std::chrono::microseconds(100)).count();
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

void add_to_epoll(const Descriptor& epoll, int fd, uint32_t events) {
    epoll_event event{.events = events, .data = {.fd = fd}};
    checked(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event), "watch a descriptor");
}

}  // namespace

EventLoop::Watch& EventLoop::Watch::operator=(Watch&& other) noexcept {
    Watch taken(std::move(other));
    std::swap(loop_, taken.loop_);
    std::swap(fd_, taken.fd_);
    return *this;
}

EventLoop::Watch::~Watch() {
    if (loop_ == nullptr) return;
    const std::scoped_lock lock(loop_->mutex_);
    epoll_ctl(loop_->epoll_.get(), EPOLL_CTL_DEL, fd_, nullptr);
    loop_->watched_.erase(fd_);
}

EventLoop::EventLoop()
    : epoll_(Descriptor::checked("create an epoll set", [] { return epoll_create1(EPOLL_CLOEXEC); })),
      doorbell_(Descriptor::checked("create an eventfd", [] { return eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK); })) {
    add_to_epoll(epoll_, doorbell_.get(), EPOLLIN | EPOLLET);
}

EventLoop::~EventLoop() { stop(); }

void EventLoop::start() {
    thread_ = start_background_thread([this] { run(); });
}

void EventLoop::stop() {
    if (!thread_.joinable()) return;
    run_soon([this] { stopping_ = true; });
    thread_.join();
}

void EventLoop::run_after(Clock::duration delay, Task task) {
    {
        const std::scoped_lock lock(mutex_);
        scheduled_.emplace(Clock::now() + delay, std::move(task));
    }
    interrupt();
}

EventLoop::Watch EventLoop::watch(int fd, uint32_t events, Task task) {
    const std::scoped_lock lock(mutex_);
    add_to_epoll(epoll_, fd, events);
    watched_[fd] = std::move(task);
    return {*this, fd};
}

void EventLoop::interrupt() { eventfd_write(doorbell_.get(), 1); }

void EventLoop::run() {
    ask_for_short_slices();
    while (!stopping_) {
        guarded(false, [this] {
            if (const Task task = await_next_task()) task();
            return true;
        });
    }
}

// One event at a time, so that none is left over for a watch that an earlier task has ended.
EventLoop::Task EventLoop::await_next_task() {
    std::unique_lock lock(mutex_);
    int timeout = -1;
    if (!scheduled_.empty()) {
        const auto remaining = scheduled_.begin()->first - Clock::now();
        if (remaining <= Clock::duration::zero()) return std::move(scheduled_.extract(scheduled_.begin()).mapped());
        timeout = static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(remaining).count());
    }
    lock.unlock();
    epoll_event event{};
    if (epoll_wait(epoll_.get(), &event, 1, timeout) != 1) return {};
    lock.lock();
    const auto found = watched_.find(int{event.data.fd});
    return found == watched_.end() ? Task() : found->second;
}

}  // namespace yuba::host
