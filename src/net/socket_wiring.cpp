#include "net/socket_wiring.h"

#include "host/idle.h"
#include "link/sockets.h"
#include "net/socket_pipe.h"

namespace yuba::net {
namespace {

constexpr unsigned streak_to_be_asked_first = 2;
// The longer only one trunk has had news, the less often the others are asked.
constexpr unsigned fewest_polls_per_survey = 4;
constexpr unsigned most_polls_per_survey = 32;
// A system call takes as long as several messages through shared memory, so a quiet network is asked less often.
constexpr uint64_t polls_until_quiet = 4096;
constexpr uint64_t quiet_polls_per_survey = 32;

}  // namespace

SocketWiring::SocketWiring(const Settings& settings, const Atlas& atlas, link::Switchboard& switchboard)
    : settings_(settings),
      atlas_(atlas),
      switchboard_(switchboard),
      epoll_(Descriptor::checked("create an epoll set", [] { return epoll_create1(EPOLL_CLOEXEC); })) {
    watch(EPOLL_CTL_ADD, timer_.descriptor(), EPOLLIN, nullptr);
}

void SocketWiring::take_up(link::Connection connection) {
    std::unique_ptr<SocketPipe> pipe;
    if (connection.socket) {
        link::settle_in(connection.socket, settings_);
        pipe = std::make_unique<SocketPipe>(*this, std::move(connection.socket));
        if (connection.port != link::any_port) pipe->mind_wire(atlas_.speed_of(connection.port));
    }
    junction_->take_up(connection, std::move(pipe));
    note_traffic();
}

bool SocketWiring::poll() {
    ++polls_;
    // A yield follows, and what this poll misses waits for all others to have their turn.
    if (host::is_crowded()) return poll_all();
    if (polls_ - last_busy_poll_ > polls_until_quiet) return polls_ % quiet_polls_per_survey == 0 && poll_all();
    if (latest_streak_ < streak_to_be_asked_first || --polls_until_survey_ == 0) return poll_all();
    if (!latest_->read()) return false;
    latest_streak_ = std::min(latest_streak_ + 1, most_polls_per_survey);
    note_traffic();
    return true;
}

bool SocketWiring::poll_all() {
    polls_until_survey_ = std::max(latest_streak_, fewest_polls_per_survey);
    std::array<epoll_event, 64> events;  // NOLINT(*-member-init): the kernel fills them
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), 0);
    if (count <= 0) return false;
    events_ = std::span(events).first(count);
    bool is_tick = false;
    bool moved = false;
    for (const epoll_event& event : events_) {
        auto* trunk = static_cast<Trunk*>(event.data.ptr);
        is_tick |= trunk == nullptr;
        if (trunk == nullptr || event.events == 0) continue;
        moved = true;
        if ((event.events & EPOLLOUT) != 0) trunk->drain();
        if ((event.events & ~EPOLLOUT) == 0) continue;
        latest_streak_ = trunk == latest_ ? std::max(latest_streak_, streak_to_be_asked_first) : 1;
        latest_ = trunk;
        trunk->read();
    }
    events_ = {};
    if (moved) note_traffic();
    if (is_tick && timer_.take_expiry()) junction_->tick();
    return moved;
}

void SocketWiring::watch(int operation, const Descriptor& socket, uint32_t events, Trunk* trunk) {
    latest_streak_ = std::min(latest_streak_, streak_to_be_asked_first);
    epoll_event event{.events = events, .data = {.ptr = trunk}};
    checked(epoll_ctl(epoll_.get(), operation, socket.get(), &event), "watch a connection");
}

void SocketWiring::forget(const Descriptor& socket, const Trunk* trunk) {
    epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, socket.get(), nullptr);
    for (epoll_event& event : events_) {
        if (event.data.ptr == trunk) event.events = 0;
    }
    if (latest_ == trunk) {
        latest_ = nullptr;
        latest_streak_ = 0;
    }
}

}  // namespace yuba::net
