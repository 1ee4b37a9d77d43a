#include "host/ownership.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/thread.h"

namespace yuba::host {
namespace {

std::atomic<bool> membarrier_ready = false;

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

// Registering waits out an RCU grace period, which is tens of milliseconds that no job should start with.
void prepare_membarrier() {
    static std::once_flag once;
    std::call_once(once, [] {
        start_background_thread([] {
            membarrier_ready = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
        }).detach();
    });
}

}  // namespace

Ownership::Ownership(bool concurrent_callers) : concurrent_callers_(concurrent_callers) {
    if (!concurrent_callers) prepare_membarrier();
}

bool Ownership::lock_for_visit() {
    if (deputy_.load(std::memory_order_relaxed) == std::this_thread::get_id()) return false;
    if (!mutex_.try_lock()) {
        ++waiting_;
        mutex_.lock();
        --waiting_;
    }
    if (!concurrent_callers_ && membarrier_ready) must_lock_.store(false, std::memory_order_relaxed);
    return true;
}

std::unique_lock<std::mutex> Ownership::try_seize() {
    std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || must_lock_.exchange(true)) return lock;
    // After the barrier, either the application sees that it must lock or we see that it is inside.
    if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED) && !inside_.load(std::memory_order_acquire)) return lock;
    must_lock_.store(false);
    return {};
}

}  // namespace yuba::host
