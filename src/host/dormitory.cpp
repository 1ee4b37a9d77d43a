#include "host/dormitory.h"

#include <poll.h>

#include "host/timer.h"

namespace yuba::host {
namespace {

// Anyone can ring, and must not be able to keep a thread answering.
constexpr int max_stale_rings = 16;

}  // namespace

Dormitory::Stay::Stay(Dormitory& dormitory) : dormitory_(dormitory) {
    const std::scoped_lock lock(dormitory.mutex_);
    if (dormitory.occupants_++ == 0) {
        for (int ring = 0; ring < max_stale_rings && dormitory.doorbell_.answer();) ++ring;
    }
    // Without a hook, each sleep would last to its limit; but only the owner of these bells hangs any there.
    (void)dormitory.bells_.hang(dormitory.doorbell_);
    rings_at_start_ = dormitory.rings_;
}

Dormitory::Stay::~Stay() {
    const std::scoped_lock lock(dormitory_.mutex_);
    if (--dormitory_.occupants_ == 0) dormitory_.bells_.take_down(dormitory_.doorbell_);
}

Dormitory::Stay::Waking Dormitory::Stay::sleep(std::chrono::nanoseconds limit) {
    std::unique_lock lock(dormitory_.mutex_);
    if (dormitory_.rings_ != rings_at_start_) return Waking::rung;
    if (dormitory_.is_watched_) {
        dormitory_.changed_.wait_for(lock, limit);
    } else if (dormitory_.watch(lock, limit)) {
        return Waking::descriptor;
    }
    return dormitory_.rings_ != rings_at_start_ ? Waking::rung : Waking::otherwise;
}

bool Dormitory::watch(std::unique_lock<std::mutex>& lock, std::chrono::nanoseconds limit) {
    std::array<pollfd, 2> watched{{{doorbell_.descriptor(), POLLIN, 0}, {descriptor_, POLLIN, 0}}};
    const timespec timeout = to_timespec(limit);
    is_watched_ = true;
    lock.unlock();
    ppoll(watched.data(), watched.size(), &timeout, nullptr);
    lock.lock();
    is_watched_ = false;
    // Answering would delay a lone thread by microseconds, and can wait until it next comes in.
    if (watched[0].revents != 0 && (occupants_ == 1 || doorbell_.answer())) ++rings_;
    changed_.notify_all();
    return watched[1].revents != 0;
}

void Dormitory::rouse_occupants() {
    const std::scoped_lock lock(mutex_);
    ++rings_;
    if (is_watched_) Doorbell::ring(doorbell_.name());
}

}  // namespace yuba::host
