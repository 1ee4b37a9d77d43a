#include "job/reports.h"

#include <sodium.h>

#include <mutex>
#include <set>

#include "base/counters.h"
#include "base/log.h"
#include "job/mailbox.h"
#include "job/messages.h"

namespace yuba::job {
namespace {

bool is_new_topic(std::string_view topic) {
    // Never destroyed: background threads may still run while the process exits.
    static auto* const mutex = new std::mutex;
    static auto* const topics = new std::set<std::string, std::less<>>;
    const std::scoped_lock lock(*mutex);
    return topics->emplace(topic).second;
}

bool post(const Report& report) {
    const Job* job = current();
    return job != nullptr && job->has_launcher && Mailbox::post(job->key, encode(report));
}

// Process numbers repeat between containers.
uint64_t process_mark() {
    static const uint64_t mark = [] {
        uint64_t random = 0;
        randombytes_buf(&random, sizeof random);
        return random;
    }();
    return mark;
}

}  // namespace

void announce(std::string_view topic, std::string_view text) noexcept {
    guarded(false, [&] {
        if (is_new_topic(topic) && !post(Announcement{std::string(topic), std::string(text)})) log_line(text);
        return true;
    });
}

void announce_lost_relay(topology::NodeId node) noexcept {
    guarded(false, [&] {
        const Job* job = current();
        if (job == nullptr) return false;
        // Where no relay is left to pass this on, the launcher has seen that for itself or hears it from others.
        const Announcement loss = lost_relay(*job, node);
        if (is_new_topic(loss.topic) && !post(loss) && !job->has_launcher) log_line(loss.text);
        return true;
    });
}

void submit(const Statistics& statistics) noexcept {
    guarded(false, [&] {
        const Job* job = current();
        return job != nullptr && job->wants_statistics && post(Submission{process_mark(), statistics, read_counters()});
    });
}

}  // namespace yuba::job
