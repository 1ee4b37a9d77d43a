#include "power/call.h"

#include "link/sockets.h"

namespace yuba::power {
namespace {

constexpr std::chrono::milliseconds patience_with_kernel(250);
constexpr std::chrono::seconds patience_with_agent(2);

}  // namespace

Call::Call(const Config& config, const Key& key, std::vector<host::IpAddress> addresses, Request request)
    : config_(config), key_(key), addresses_(std::move(addresses)), request_(request) {}

pollfd Call::events() const {
    return {channel_ ? channel_->descriptor() : -1, static_cast<short>(stage_ == Stage::dialling ? POLLOUT : POLLIN),
            0};
}

std::optional<Answer> Call::advance() try {
    if (!channel_) dial();
    // Read first, so that an answer is never missed because we were slow ourselves.
    const Time now = Clock::now();
    if (pollfd ready = events(); poll(&ready, 1, 0) > 0) {
        if (std::optional<Answer> answer = converse()) return answer;
    }
    if (now < deadline_) return std::nullopt;
    if (stage_ == Stage::dialling) return try_next_address();
    return Answer{State::mute, "its agent does not answer"};
} catch (const ProtocolError& error) {
    return Answer{State::unusable, error.what()};
} catch (const link::SocketError& error) {
    if (error.is_shortage()) throw Error("cannot call the power agents: {}", error.what());
    if (stage_ != Stage::dialling || error.code() == ECONNRESET) return Answer{State::mute, "its agent hangs up"};
    was_refused_ = was_refused_ || error.code() == ECONNREFUSED;
    return try_next_address();
}

void Call::dial() {
    const host::IpAddress& address = addresses_[address_];
    channel_.emplace(link::start_connecting(address.with_port(config_.port), socket_settings(config_), std::nullopt),
                     key_, address);
    deadline_ = Clock::now() + patience_with_kernel;
}

std::optional<Answer> Call::converse() {
    const std::optional<Record> record = channel_->receive();
    if (stage_ == Stage::dialling) {
        stage_ = Stage::awaiting_challenge;
        deadline_ = Clock::now() + patience_with_agent;
    }
    if (!record) return std::nullopt;
    if (stage_ == Stage::awaiting_reply) {
        if (record->code > static_cast<uint8_t>(State::unusable)) throw ProtocolError("its agent makes no sense");
        return Answer{State{record->code}, record->printable_detail()};
    }
    channel_->send(static_cast<uint8_t>(request_));
    stage_ = Stage::awaiting_reply;
    deadline_ = Clock::now() + patience_with_agent;
    return std::nullopt;
}

std::optional<Answer> Call::try_next_address() {
    channel_.reset();
    deadline_ = {};
    if (++address_ < addresses_.size()) return std::nullopt;
    return Answer{was_refused_ ? State::no_agent : State::asleep};
}

}  // namespace yuba::power
