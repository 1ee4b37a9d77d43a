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

Candidate candidate_at(const host::IpAddress& ip, uint16_t port) {
    return {ip.with_port(port), fmt::format("{} port {}", ip.text(), port)};
}

std::deque<Candidate> candidates_for(const Call& call, const Address& own) {
    std::deque<Candidate> candidates;
    if (call.wire) {
        for (const uint16_t port : call.wire->tcp_ports) candidates.push_back(candidate_at(call.wire->far_ip, port));
        return candidates;
    }
    if (call.peer.host == own.host) return {{local_socket_address(call.peer.id()), "its socket on this host"}};
    std::vector<host::IpAddress> ips = call.peer.ip_addresses();
    host::sort_by_promise(ips, host::list_interfaces());
    if (ips.empty()) ips.emplace_back(std::to_array<unsigned char>({127, 0, 0, 1}));
    for (const host::IpAddress& ip : ips) candidates.push_back(candidate_at(ip, call.peer.port));
    return candidates;
}

}  // namespace

struct Dialer::Attempt {
    std::string name;
    Conversation conversation;
};

struct Dialer::Errand : std::enable_shared_from_this<Errand> {
    Call call;
    Clock::duration paused{};  // unlike the clock, this stands still while the job is stopped
    bool fresh = true;

    // A round tries every address once.
    std::deque<Candidate> untried;
    std::list<Attempt> attempts;
    std::vector<std::string> failures;
    bool met_passing_trouble = false;
    Trouble worst = Trouble::refusal;

    void note_failure(const std::string& name, const Error& error) {
        failures.push_back(fmt::format("{}: {}", name, error.what()));
        const auto* socket_error = dynamic_cast<const SocketError*>(&error);
        if (socket_error == nullptr) return;
        const int code = socket_error->code();
        // A busy listener hangs up on the callers that it has no room for.
        if (socket_error->is_shortage() || code == ECONNRESET || code == EPIPE) met_passing_trouble = true;
        if (code == EHOSTUNREACH || code == ENETUNREACH || code == ETIMEDOUT) worst = Trouble::silence;
        if (code == ENETDOWN) worst = Trouble::no_carrier;
        // The other candidates on a wire differ only in their TCP port.
        if (call.wire && worst != Trouble::refusal) untried.clear();
    }
};

template <typename Step>
void Dialer::after(Clock::duration delay, Errand& errand, Step step) {
    station_.loop.run_after(delay, [weak = errand.weak_from_this(), step] {
        if (const auto living = weak.lock()) step(*living);
    });
}

void Dialer::dial(Call call) {
    waiting_.emplace_back(std::make_shared<Errand>())->call = std::move(call);
    start_waiting_calls();
}

void Dialer::start_waiting_calls() {
    for (; !waiting_.empty() && fresh_calls_ < max_fresh_calls; waiting_.pop_front()) {
        Errand& errand = **active_.insert(waiting_.front()).first;
        ++fresh_calls_;
        after({}, errand, [this](Errand& starting) { start_round(starting); });
        after(head_start, errand, [this](Errand& slow) {
            slow.fresh = false;
            --fresh_calls_;
            start_waiting_calls();
        });
    }
}

void Dialer::start_round(Errand& errand) {
    errand.failures.clear();
    errand.met_passing_trouble = false;
    errand.worst = Trouble::refusal;
    try {
        errand.untried = candidates_for(errand.call, station_.address);
    } catch (const Error&) {
        errand.note_failure("listing this host's interfaces", SocketError(errno));
    }
    try_next_address(errand);
}

void Dialer::try_next_address(Errand& errand) {
    while (!errand.untried.empty()) {
        const Candidate candidate = std::move(errand.untried.front());
        errand.untried.pop_front();
        try {
            Descriptor socket = start_connecting(candidate.address, station_.settings, errand.call.wire);
            Conversation conversation(station_, std::move(socket), candidate.address.family() == AF_UNIX, &errand.call);
            std::list<Attempt> started;
            Attempt& attempt = started.emplace_back(Attempt{candidate.name, std::move(conversation)});
            attempt.conversation.watch([this, &errand, &attempt] { advance(errand, attempt); });
            errand.attempts.splice(errand.attempts.end(), started);
        } catch (const Error& error) {
            errand.note_failure(candidate.name, error);
            continue;
        }
        after(head_start, errand, [this](Errand& slow) {
            if (!slow.untried.empty()) try_next_address(slow);
        });
        return;
    }
    if (errand.attempts.empty()) end_round(errand);
}

void Dialer::advance(Errand& errand, Attempt& attempt) {
    const auto is_this_one = [&](const Attempt& other) { return &other == &attempt; };
    try {
        attempt.conversation.advance();
    } catch (const Error& error) {
        errand.note_failure(attempt.name, error);
        errand.attempts.remove_if(is_this_one);
        if (errand.call.wire && errand.worst != Trouble::refusal) errand.attempts.clear();
        try_next_address(errand);
        return;
    }
    if (attempt.conversation.handshake().is_done()) {
        finish(errand, attempt.conversation.take_connection());
    } else if (attempt.conversation.handshake().is_proven()) {
        // Only one attempt may send its proof, or the peer would have two connections to choose from.
        errand.untried.clear();
        errand.attempts.remove_if(std::not_fn(is_this_one));
    }
}

void Dialer::end_round(Errand& errand) {
    if (errand.met_passing_trouble && errand.paused < patience(station_.settings)) {
        const Clock::duration pause = std::clamp(errand.paused, shortest_pause, longest_pause);
        errand.paused += pause;
        after(pause, errand, [this](Errand& rested) { start_round(rested); });
        return;
    }
    finish(errand, {.peer = errand.call.peer,
                    .trouble = errand.met_passing_trouble ? Trouble::shortage : errand.worst,
                    .failure = fmt::format("tried {}", fmt::join(errand.failures, "; ")),
                    .port = errand.call.port,
                    .dialled = true});
}

void Dialer::finish(Errand& errand, Connection connection) {
    if (errand.fresh) --fresh_calls_;
    active_.erase(errand.shared_from_this());
    start_waiting_calls();
    station_.on_connection(std::move(connection));
}

}  // namespace yuba::link
