#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/descriptor.h"

namespace yuba::host {

// A background thread that sleeps until a descriptor is ready or a task is due. Any thread may call it.
class EventLoop {
public:
    using Clock = std::chrono::steady_clock;
    using Task = std::function<void()>;

    // Ends a watch when it is destroyed, which must be before the descriptor is closed.
    class Watch {
    public:
        Watch() = default;
        Watch(Watch&& other) noexcept : loop_(std::exchange(other.loop_, nullptr)), fd_(other.fd_) {}
        Watch& operator=(Watch&& other) noexcept;
        ~Watch();

    private:
        friend class EventLoop;
        Watch(EventLoop& loop, int fd) : loop_(&loop), fd_(fd) {}

        EventLoop* loop_ = nullptr;
        int fd_ = -1;
    };

    EventLoop();
    ~EventLoop();

    // Nothing runs before `start` or after `stop`, so the owner can build and destroy what the tasks use.
    void start();
    void stop();

    // Tasks that are due at the same time run in the order given.
    void run_after(Clock::duration delay, Task task);
    void run_soon(Task task) { run_after({}, std::move(task)); }
    // Runs the task again and again while one of the epoll `events` holds.
    [[nodiscard]] Watch watch(int fd, uint32_t events, Task task);

private:
    void run();
    Task await_next_task();
    void interrupt();

    Descriptor epoll_;
    Descriptor doorbell_;
    std::mutex mutex_;
    std::multimap<Clock::time_point, Task> scheduled_;
    std::unordered_map<int, Task> watched_;
    bool stopping_ = false;
    std::thread thread_;
};

}  // namespace yuba::host
