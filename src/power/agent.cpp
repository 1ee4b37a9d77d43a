#include "power/agent.h"

#include <poll.h>
#include <sys/socket.h>

#include <list>
#include <thread>
#include <vector>

#include "base/log.h"
#include "link/sockets.h"
#include "power/warden.h"

namespace yuba::power {
namespace {

// Callers that have yet to prove themselves cost a descriptor each, and nothing else. The oldest gives way.
constexpr size_t most_strangers = 256;

struct Caller {
    Channel channel;
    std::string address;
};

Descriptor listen_for_calls(const Config& config) try {
    return link::listen_on_tcp(socket_settings(config)).socket;
} catch (const Error&) {
    throw Error("cannot listen on TCP port {}; is another agent running?", config.port);
}

host::IpAddress address_of(const Descriptor& socket, decltype(getsockname) ask) {
    sockaddr_storage storage{};
    auto* address = reinterpret_cast<sockaddr*>(&storage);
    socklen_t length = sizeof storage;
    if (ask(socket.get(), address, &length) != 0) throw link::SocketError(errno);
    return host::IpAddress::from(address).value();
}

// One thread takes all requests and makes all decisions, so no two of them overlap.
class Agent {
public:
    Agent(const Config& config, const std::optional<Key>& key, bool is_head)
        : key_(key), listener_(key ? listen_for_calls(config) : Descriptor()), warden_(config, is_head) {}

    void take_turn() {
        std::vector<pollfd> watched;
        for (const auto* callers : {&holders_, &strangers_}) {
            for (const Caller& caller : *callers) watched.push_back({caller.channel.descriptor(), POLLIN, 0});
        }
        watched.push_back({listener_.get(), POLLIN, 0});
        watched.push_back({warden_.descriptor(), POLLIN, 0});
        if (poll(watched.data(), watched.size(), milliseconds_until(warden_.deadline())) < 0 && errno != EINTR)
            checked(-1, "wait for calls");

        // What was asked before the host slept is out of date.
        if (warden_.catch_up()) return strangers_.clear();
        auto result = watched.begin();
        // A holder has no more to say, so its connection stirs only when it ends.
        for (size_t ended = holders_.remove_if([&](const Caller&) { return (result++)->revents != 0; }); ended > 0;
             --ended)
            warden_.release();
        strangers_.remove_if([&](Caller& caller) { return (result++)->revents != 0 && hear(caller); });
        if (result->revents != 0) take_call();
        warden_.suspend_if_due();
    }

private:
    void take_call() try {
        Descriptor socket =
            Descriptor::from([&] { return accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC); });
        if (!socket) throw link::SocketError(errno);
        const host::IpAddress own = address_of(socket, getsockname);
        const std::string address = address_of(socket, getpeername).text();
        Channel channel(std::move(socket), *key_, own);
        channel.send();
        strangers_.push_back({std::move(channel), address});
        if (strangers_.size() > most_strangers) strangers_.pop_front();
    } catch (const link::SocketError& error) {
        if (error.is_shortage()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }

    // Returns whether the caller has been dealt with.
    bool hear(Caller& caller) {
        bool holds = false;
        try {
            const std::optional<Record> request = caller.channel.receive();
            if (!request) return false;
            const Answer answer = warden_.answer(Request{request->code}, caller.address);
            holds = Request{request->code} == Request::hold && answer.state == State::held;
            caller.channel.send(static_cast<uint8_t>(answer.state), answer.detail);
        } catch (const ProtocolError&) {
            // Not logged: strangers could fill the log, and load the host that way.
        } catch (const link::SocketError&) {
            // If it was granted a hold, the next turn sees it end.
        }
        if (holds) holders_.push_back(std::move(caller));
        return true;
    }

    std::optional<Key> key_;
    Descriptor listener_;
    Warden warden_;
    std::list<Caller> holders_;
    std::list<Caller> strangers_;
};

}  // namespace

void serve_as_agent(const Config& config, const std::optional<Key>& key, bool is_head) {
    Agent agent(config, key, is_head);
    if (is_head) {
        log("this is the head node, which never sleeps");
    } else {
        log("{}this host suspends {}", config.dry_run ? "dry run: " : "",
            config.idle_time ? fmt::format("after {:g} s idle", in_seconds(*config.idle_time)) : "only when asked");
    }
    for (;;) agent.take_turn();
}

}  // namespace yuba::power
