#include "link/dialer.h"

#include <fmt/format.h>

#include <list>

#include "host/interfaces.h"
#include "link/sockets.h"

namespace yuba::link {
namespace {

using namespace std::chrono_literals;
using Clock = host::EventLoop::Clock;

// Bounds the descriptors that a burst of calls takes. A slow call stops counting, so that it holds up no other.
constexpr size_t max_fresh_calls = 16;
constexpr Clock::duration head_start = 200ms;
constexpr Clock::duration shortest_pause = 5ms;
constexpr Clock::duration longest_pause = 250ms;

struct Candidate {
    host::SocketAddress address;
    std::string name;
};

std::vector<Candidate> candidates_for(const Address& peer, const Address& own) {
    if (peer.host == own.host) return {{local_socket_address(peer.id()), "its socket on this host"}};
    std::vector<host::IpAddress> ips = peer.ip_addresses();
    host::sort_by_promise(ips, host::list_interfaces());
    if (ips.empty()) ips.emplace_back(std::to_array<unsigned char>({127, 0, 0, 1}));
    std::vector<Candidate> candidates;
    candidates.reserve(ips.size());
    for (const host::IpAddress& ip : ips) {
        candidates.push_back({ip.with_port(peer.port), fmt::format("{} port {}", ip.text(), peer.port)});
    }
    return candidates;
}

}  // namespace

struct Dialer::Attempt {
    std::string name;
    Conversation conversation;
};

struct Dialer::Call : std::enable_shared_from_this<Call> {
    Address peer;
    uint64_t generation = 0;
    Clock::time_point began = Clock::now();
    Clock::duration paused{};  // unlike the clock, this stands still while the job is stopped
    bool fresh = true;

    // A round tries every address once.
    std::deque<Candidate> untried;
    std::list<Attempt> attempts;
    std::vector<std::string> failures;
    bool met_passing_trouble = false;
    bool met_silence = false;

    void note_failure(const std::string& name, const Error& error) {
        failures.push_back(fmt::format("{}: {}", name, error.what()));
        const auto* socket_error = dynamic_cast<const SocketError*>(&error);
        if (socket_error == nullptr) return;
        const int code = socket_error->code();
        // A busy listener hangs up on the callers that it has no room for.
        if (socket_error->is_shortage() || code == ECONNRESET || code == EPIPE) met_passing_trouble = true;
        if (code == EHOSTUNREACH || code == ENETUNREACH) met_silence = true;
    }
};

template <typename Step>
void Dialer::after(Clock::duration delay, Call& call, Step step) {
    station_.loop.run_after(delay, [weak = call.weak_from_this(), step] {
        if (const auto living = weak.lock()) step(*living);
    });
}

void Dialer::dial(const Address& peer, uint64_t generation) {
    const auto& call = waiting_.emplace_back(std::make_shared<Call>());
    call->peer = peer;
    call->generation = generation;
    start_waiting_calls();
}

void Dialer::start_waiting_calls() {
    for (; !waiting_.empty() && fresh_calls_ < max_fresh_calls; waiting_.pop_front()) {
        Call& call = **active_.insert(waiting_.front()).first;
        ++fresh_calls_;
        after({}, call, [this](Call& starting) { start_round(starting); });
        after(head_start, call, [this](Call& slow) {
            slow.fresh = false;
            --fresh_calls_;
            start_waiting_calls();
        });
    }
}

void Dialer::start_round(Call& call) {
    call.failures.clear();
    call.met_passing_trouble = call.met_silence = false;
    try {
        const std::vector<Candidate> candidates = candidates_for(call.peer, station_.address);
        call.untried.assign(candidates.begin(), candidates.end());
    } catch (const Error&) {
        call.note_failure("listing this host's interfaces", SocketError(errno));
    }
    try_next_address(call);
}

void Dialer::try_next_address(Call& call) {
    while (!call.untried.empty()) {
        const Candidate candidate = std::move(call.untried.front());
        call.untried.pop_front();
        try {
            Conversation conversation(station_, start_connecting(candidate.address, station_.settings),
                                      candidate.address.family() == AF_UNIX, &call.peer, call.generation);
            std::list<Attempt> started;
            Attempt& attempt = started.emplace_back(Attempt{candidate.name, std::move(conversation)});
            attempt.conversation.watch([this, &call, &attempt] { advance(call, attempt); });
            call.attempts.splice(call.attempts.end(), started);
        } catch (const Error& error) {
            call.note_failure(candidate.name, error);
            continue;
        }
        after(head_start, call, [this](Call& slow) {
            if (!slow.untried.empty()) try_next_address(slow);
        });
        return;
    }
    if (call.attempts.empty()) end_round(call);
}

void Dialer::advance(Call& call, Attempt& attempt) {
    const auto is_this_one = [&](const Attempt& other) { return &other == &attempt; };
    try {
        attempt.conversation.advance();
    } catch (const Error& error) {
        call.note_failure(attempt.name, error);
        call.attempts.remove_if(is_this_one);
        try_next_address(call);
        return;
    }
    if (attempt.conversation.handshake().is_done()) {
        finish(call, attempt.conversation.take_connection());
    } else if (attempt.conversation.handshake().is_proven()) {
        // Only one attempt may send its proof, or the peer would have two connections to choose from.
        call.untried.clear();
        call.attempts.remove_if(std::not_fn(is_this_one));
    }
}

void Dialer::end_round(Call& call) {
    const Clock::duration limit = patience(station_.settings);
    // A path that has worked may come back; one that never has is reported at once.
    const bool awaits_mending = call.met_silence && call.generation > 1 && Clock::now() - call.began < limit;
    if (awaits_mending || (call.met_passing_trouble && call.paused < limit)) {
        const Clock::duration pause = std::clamp(call.paused, shortest_pause, longest_pause);
        call.paused += pause;
        after(pause, call, [this](Call& rested) { start_round(rested); });
        return;
    }
    Connection failed;
    failed.peer = call.peer;
    failed.failure = fmt::format("tried {}", fmt::join(call.failures, "; "));
    failed.dialled = true;
    finish(call, std::move(failed));
}

void Dialer::finish(Call& call, Connection connection) {
    if (call.fresh) --fresh_calls_;
    active_.erase(call.shared_from_this());
    start_waiting_calls();
    station_.on_connection(std::move(connection));
}

}  // namespace yuba::link
