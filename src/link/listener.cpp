#include "link/listener.h"

#include <sys/epoll.h>
#include <sys/socket.h>

#include "base/log.h"
#include "link/sockets.h"

namespace yuba::link {
namespace {

using namespace std::chrono_literals;
using Clock = host::EventLoop::Clock;

// A true caller that is dropped for being slow calls again.
constexpr size_t max_callers = 64;
constexpr Clock::duration time_for_proof = 10s;
constexpr Clock::duration time_for_proof_when_full = 250ms;
constexpr Clock::duration pause_length = 10ms;

}  // namespace

Listener::Listener(Station& station, Descriptor socket, bool local)
    : station_(station), socket_(std::move(socket)), local_(local) {
    resume();
}

void Listener::resume() {
    watch_ = station_.loop.watch(socket_.get(), EPOLLIN, [this] { accept_one(); });
}

void Listener::pause() {
    watch_ = {};
    station_.loop.run_after(pause_length, [this] { resume(); });
}

void Listener::accept_one() {
    if (callers_.size() >= max_callers && !drop_a_dawdler()) return pause();
    Descriptor socket =
        Descriptor::from([&] { return accept4(socket_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
    if (!socket) {
        if (const SocketError error(errno); error.code() != EAGAIN && error.is_shortage()) endure(error);
        return;
    }
    short_for_ = {};
    const uint64_t ticket = next_ticket_++;
    Caller caller{Clock::now(), Conversation(station_, std::move(socket), local_)};
    caller.conversation.watch([this, ticket] { advance(ticket); });
    callers_.emplace(ticket, std::move(caller));
    station_.loop.run_after(time_for_proof, [this, ticket] { callers_.erase(ticket); });
}

bool Listener::drop_a_dawdler() {
    if (callers_.empty() || Clock::now() - callers_.begin()->second.since < time_for_proof_when_full) return false;
    callers_.erase(callers_.begin());
    return true;
}

// If the shortage lasts, closing the listener turns the callers' endless wait into an error.
void Listener::endure(const SocketError& shortage) {
    if (drop_a_dawdler()) return;
    short_for_ += pause_length;
    if (short_for_ < patience(station_.settings)) return pause();
    log("cannot accept connections any more: {}", shortage.what());
    watch_ = {};
    socket_ = {};
}

void Listener::advance(uint64_t ticket) {
    Conversation& conversation = callers_.at(ticket).conversation;
    try {
        conversation.advance();
        if (!conversation.handshake().is_done()) return;
        station_.on_connection(conversation.take_connection());
    } catch (const SocketError& error) {
        if (error.code() == EMFILE && station_.settings.verbose) log("dropped a caller: {}", error.what());
    } catch (const Error& error) {
        conversation.refuse();
        if (station_.settings.verbose) log("refused a caller: {}", error.what());
    }
    callers_.erase(ticket);
}

}  // namespace yuba::link
