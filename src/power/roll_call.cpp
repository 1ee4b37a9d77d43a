#include "power/roll_call.h"

namespace yuba::power {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// Between calls to a host that must yet answer.
constexpr milliseconds gap_between_calls(50);
// Between calls to a job's host that has no hold, in case an agent starts there.
constexpr seconds gap_between_renewals(5);
// For a host that cannot be woken, to rule out a lost packet.
constexpr seconds patience_without_mac(3);

}  // namespace

bool RollCall::Errand::is_up() const {
    return answer && (answer->state <= State::held || answer->state == State::no_agent);
}

RollCall::RollCall(Config config, const Key& key)
    : config_(std::move(config)),
      key_(key),
      sender_(config_.wake_address),
      schedule_(config_.wake_rate, config_.wake_timeout) {}

size_t RollCall::add(Target target, Request request, IfAsleep if_asleep) {
    Entry& entry = entries_.emplace_back(Entry{{std::move(target), request, if_asleep}});
    if (entry.errand.target.addresses.empty()) {
        entry.errand.answer = {State::unusable, "its name has no address"};
        entry.next_call = Time::max();
    }
    return entries_.size() - 1;
}

void RollCall::finish(const std::function<void()>& on_progress) {
    while (std::ranges::any_of(entries_, [](const Entry& entry) { return !entry.errand.answer; })) {
        take_turn(Time::max());
        on_progress();
    }
}

void RollCall::release(size_t number) {
    Entry& entry = entries_[number];
    entry.call.reset();
    entry.holds = false;
    entry.next_call = Time::max();
    schedule_.remove(number);
}

void RollCall::maintain() { take_turn(Clock::now()); }

void RollCall::take_turn(Time latest) {
    std::vector<pollfd> watched;
    const auto due_time = [](const Entry& entry) {
        if (entry.holds) return Time::max();
        return entry.call ? entry.call->deadline() : entry.next_call;
    };
    latest = std::min(latest, schedule_.next_packet());
    for (const Entry& entry : entries_) {
        watched.push_back(entry.call ? entry.call->events() : pollfd{-1, 0, 0});
        latest = std::min(latest, due_time(entry));
    }
    if (poll(watched.data(), watched.size(), milliseconds_until(latest)) < 0 && errno != EINTR)
        checked(-1, "wait for the power agents");

    const Time now = Clock::now();
    for (size_t number = 0; number < entries_.size(); ++number) {
        if (watched[number].revents != 0 || now >= due_time(entries_[number])) advance(number);
    }
    if (const std::optional<size_t> number = schedule_.take_due(Clock::now()))
        sender_.wake(entries_[*number].errand.target.ports);
}

void RollCall::advance(size_t number) {
    Entry& entry = entries_[number];
    // An agent has no more to say after its reply, so the connection has ended.
    if (std::exchange(entry.holds, false)) entry.call.reset();
    if (!entry.call) entry.call.emplace(config_, key_, entry.errand.target.addresses, entry.errand.request);
    if (std::optional<Answer> answer = entry.call->advance()) hear(number, std::move(*answer));
}

void RollCall::hear(size_t number, Answer answer) {
    Entry& entry = entries_[number];
    Errand& errand = entry.errand;
    const bool is_for_job = errand.request == Request::hold && errand.is_up();
    entry.holds = errand.request == Request::hold && answer.state == State::held;
    if (!entry.holds) entry.call.reset();
    if (answer.state != State::asleep) schedule_.remove(number);

    const bool may_pass =
        answer.state == State::asleep || answer.state == State::suspending || answer.state == State::mute;
    if (may_pass && (errand.if_asleep == IfAsleep::wake || is_for_job)) {
        entry.next_call = Clock::now() + gap_between_calls;
        const std::optional<Answer> failure = persist(number, answer);
        if (!failure) return;
        answer = *failure;
        schedule_.remove(number);
    }
    if (!errand.answer) errand.answer = std::move(answer);
    entry.give_up = Time::max();
    entry.next_call =
        errand.request == Request::hold && errand.is_up() ? Clock::now() + gap_between_renewals : Time::max();
}

// Returns why it is time to give up, if it is.
std::optional<Answer> RollCall::persist(size_t number, const Answer& answer) {
    Entry& entry = entries_[number];
    const Time now = Clock::now();
    if (answer.state == State::asleep && !entry.errand.target.ports.empty()) {
        entry.errand.was_asleep = true;
        schedule_.add(number);
        if (!schedule_.is_hopeless(number, now)) return std::nullopt;
        return Answer{State::asleep, fmt::format("it did not wake within {:g} s", in_seconds(config_.wake_timeout))};
    }
    const bool lacks_mac = answer.state == State::asleep;
    entry.give_up = std::min(entry.give_up, now + (lacks_mac ? patience_without_mac : config_.wake_timeout));
    if (now < entry.give_up) return std::nullopt;
    if (lacks_mac) return Answer{State::asleep, "it is silent, and no fabric file gives its MAC address"};
    return answer.state == State::mute ? answer : Answer{State::suspending, "it neither sleeps nor takes jobs"};
}

}  // namespace yuba::power
