#include "net/network.h"

#include <sys/epoll.h>

#include "base/error.h"

namespace yuba::net {
namespace {

using namespace std::chrono_literals;

constexpr unsigned streak_to_be_asked_first = 2;
constexpr uint64_t polls_per_survey = 4;
// A system call takes as long as several messages through shared memory, so a quiet network is asked less often.
constexpr uint64_t polls_until_quiet = 4096;
constexpr uint64_t quiet_polls_per_survey = 32;

// A halo exchange sends two messages to a neighbour, and gathering just the second would gain nothing.
constexpr unsigned lone_messages = 2;
constexpr auto max_gap_in_burst = 5us;
constexpr size_t max_gathered = 64 * 1024;

void control(const Descriptor& epoll, int operation, const Descriptor& socket, uint32_t events, Stream& stream) {
    epoll_event event{.events = events, .data = {.ptr = &stream}};
    checked(epoll_ctl(epoll.get(), operation, socket.get(), &event), "watch a connection");
}

}  // namespace

Network::Network(const link::Address& own_address, link::Sink& sink)
    : own_address_(own_address),
      sink_(sink),
      epoll_(Descriptor::checked("create an epoll set", [] { return epoll_create1(EPOLL_CLOEXEC); })),
      scratch_(std::make_unique_for_overwrite<std::byte[]>(scratch_size)) {}

bool Network::poll() {
    ++polls_;
    if (polls_ - last_busy_poll_ > polls_until_quiet) return polls_ % quiet_polls_per_survey == 0 && poll_all();
    if (latest_streak_ < streak_to_be_asked_first || polls_ % polls_per_survey == 0) return poll_all();
    if (!latest_->read()) return false;
    last_busy_poll_ = polls_;
    return true;
}

bool Network::poll_all() {
    std::array<epoll_event, 64> events;  // NOLINT(*-member-init): the kernel fills them
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), 0);
    if (count <= 0) return false;
    for (const epoll_event& event : std::span(events).first(count)) {
        auto& stream = *static_cast<Stream*>(event.data.ptr);
        if ((event.events & EPOLLOUT) != 0) stream.flush();
        if ((event.events & ~EPOLLOUT) == 0) continue;
        stream.read();
        latest_streak_ = &stream == latest_ ? streak_to_be_asked_first : 1;
        latest_ = &stream;
    }
    last_busy_poll_ = polls_;
    return true;
}

bool Network::flush_or_gather(Stream& stream) {
    if (!stream.listed_for_flush_) return false;
    last_busy_poll_ = polls_;
    // Time in the kernel is no gap in the burst.
    const bool has_written = stream.log_.unwritten() == 0;
    const auto now = Clock::now();
    const bool in_burst = stream.burst_poll_ == polls_ && (has_written || now - last_send_ <= max_gap_in_burst);
    const bool gathers = in_burst && would_gather(stream) && stream.log_.unwritten() < max_gathered;
    stream.burst_poll_ = polls_;
    stream.burst_length_ = in_burst ? stream.burst_length_ + 1 : 1;
    if (gathers) {
        last_send_ = now;
        return true;
    }
    flush_listed();
    last_send_ = Clock::now();
    return false;
}

bool Network::would_gather(const Stream& stream) const {
    return stream.burst_poll_ == polls_ && stream.burst_length_ >= lone_messages;
}

void Network::flush_listed() {
    while (!to_flush_.empty()) {
        Stream& stream = *to_flush_.back();
        to_flush_.pop_back();
        stream.listed_for_flush_ = false;
        if (!stream.blocked_) stream.flush();
    }
}

void Network::settle() {
    for (Stream* stream : streams_) stream->settle();
}

void Network::remove(Stream& stream) {
    streams_.erase(&stream);
    std::erase(to_flush_, &stream);
    if (latest_ == &stream) {
        latest_ = nullptr;
        latest_streak_ = 0;
    }
}

void Network::watch(Stream& stream) {
    control(epoll_, EPOLL_CTL_ADD, stream.socket_, EPOLLIN, stream);
    last_busy_poll_ = polls_;
}

void Network::watch_for_room(Stream& stream, bool wanted) {
    control(epoll_, EPOLL_CTL_MOD, stream.socket_, wanted ? EPOLLIN | EPOLLOUT : EPOLLIN, stream);
}

void Network::unwatch(Stream& stream) { epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, stream.socket_.get(), nullptr); }

}  // namespace yuba::net
