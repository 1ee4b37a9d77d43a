#include "power/warden.h"

#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <ctime>

#include "base/log.h"

namespace yuba::power {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// The kernel sends no word of a resume, so it is looked for this often while one is awaited.
constexpr milliseconds resume_check_gap(100);

// Since the host was booted.
Duration total_time_asleep() {
    for (;;) {
        timespec with_sleep{};
        const Time before = Clock::now();
        clock_gettime(CLOCK_BOOTTIME, &with_sleep);
        // Losing the processor between the two clocks must not pass for sleep.
        if (Clock::now() - before < milliseconds(1))
            return seconds(with_sleep.tv_sec) + std::chrono::nanoseconds(with_sleep.tv_nsec) -
                   before.time_since_epoch();
    }
}

Descriptor take_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGCONT);
    std::signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return Descriptor::checked("catch signals", [&] { return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC); });
}

LoadMeter start_measuring() { return {survey_activity({}).processor_time, Clock::now()}; }

}  // namespace

Warden::Warden(const Config& config, bool is_head)
    : config_(config),
      is_head_(is_head),
      signals_(take_signals()),
      governor_(config.idle_time, config.suspend_timeout, Clock::now()),
      load_(start_measuring()),
      time_asleep_(total_time_asleep()) {}

Time Warden::deadline() const {
    if (governor_.is_suspending()) return Clock::now() + resume_check_gap;
    // Beneath a job the agent does not stir.
    if (is_head_ || governor_.holds() > 0) return Time::max();
    return std::min(next_look_, governor_.deadline());
}

bool Warden::catch_up() {
    // Read first, so that time spent frozen is never taken for a command's slowness.
    const Time now = Clock::now();
    const bool resumed = has_resumed();
    if (resumed) {
        log("awake again");
        governor_.note_resumed(Clock::now());
    }
    if (governor_.is_suspending()) follow_suspension(now);
    if (const auto status = rejoin_command_ ? rejoin_command_->take_status() : std::nullopt) {
        if (*status != 0) log("the command failed: {}", config_.rejoin_command);
        rejoin_command_.reset();
    }
    return resumed;
}

// A machine's clocks show that it has slept. One that was only frozen, like a container, gets SIGCONT.
bool Warden::has_resumed() {
    const Duration asleep = total_time_asleep();
    bool resumed = asleep - std::exchange(time_asleep_, asleep) > milliseconds(10);
    for (signalfd_siginfo signal{}; read(signals_.get(), &signal, sizeof signal) > 0;)
        resumed = resumed || signal.ssi_signo == SIGCONT;
    return resumed;
}

void Warden::follow_suspension(Time now) {
    if (const auto status = suspend_command_ ? suspend_command_->take_status() : std::nullopt) {
        if (*status != 0) log("the command failed: {}", config_.command);
        suspend_command_.reset();
        // One that was killed may have set the suspension going.
        governor_.note_command_ended(*status == 0 || WIFSIGNALED(*status), Clock::now());
    } else if (now >= governor_.deadline() && suspend_command_) {
        suspend_command_->kill();
    } else if (now >= governor_.deadline()) {
        log("still awake {:g} s after the command: {}", in_seconds(config_.suspend_timeout), config_.command);
        governor_.abandon(now);
    }
}

void Warden::suspend_if_due() {
    if (governor_.is_suspending() || Clock::now() < deadline()) return;
    look_around();
    if (occupant_.empty() && Clock::now() >= governor_.deadline())
        suspend(fmt::format("idle for {:g} s", in_seconds(*config_.idle_time)));
}

void Warden::look_around() {
    const Activity activity = survey_activity(config_.ignored_programs);
    const Time now = Clock::now();
    const double load = load_.measure(activity.processor_time, now);
    std::string occupant = activity.occupant;
    if (occupant.empty() && load > config_.max_load) occupant = fmt::format("a load of {:.2f} cores", load);
    if (config_.dry_run && occupant_.empty() && !occupant.empty()) log("dry run: kept awake by {}", occupant);
    // Whatever was there at the last look may have stayed until just now.
    if (!occupant.empty() || !occupant_.empty()) governor_.note_activity(now);
    occupant_ = std::move(occupant);
    constexpr Duration longest_gap = seconds(5);
    next_look_ =
        now + std::clamp<Duration>(config_.idle_time.value_or(Duration::max()) / 4, milliseconds(50), longest_gap);
}

Answer Warden::answer(Request request, const std::string& caller) {
    if (request == Request::hold && governor_.try_hold()) return {State::held};
    if (request == Request::rejoin && !governor_.is_suspending()) return rejoin();
    Answer present = status();
    if (request == Request::suspend && present.state == State::idle) return suspend("asked by " + caller);
    return present;
}

void Warden::release() {
    governor_.release(Clock::now());
    // The job's own load is past.
    if (governor_.holds() == 0) load_ = start_measuring();
}

Answer Warden::status() {
    if (governor_.is_suspending()) return {State::suspending};
    if (const size_t holds = governor_.holds(); holds > 0)
        return {State::held, fmt::format("by {} job{}", holds, holds == 1 ? "" : "s")};
    if (is_head_) return {State::busy, "the head node"};
    look_around();
    if (!occupant_.empty()) return {State::busy, occupant_};
    if (!config_.idle_time) return {State::idle, "suspends only when asked"};
    return {State::idle, fmt::format("{} in {:.0f} s", config_.dry_run ? "dry run: would suspend" : "suspends",
                                     std::max(0.0, in_seconds(governor_.deadline() - Clock::now())))};
}

Answer Warden::suspend(const std::string& cause) {
    // An old sign of a resume must not end this suspension early.
    if (has_resumed()) {
        governor_.note_resumed(Clock::now());
        return {State::busy, "it has just woken"};
    }
    if (!governor_.try_suspend(Clock::now())) return status();
    log("{}{}; {}: {}", config_.dry_run ? "dry run: " : "", cause, config_.dry_run ? "would run" : "running",
        config_.command);
    if (!config_.dry_run)
        suspend_command_ = guarded(std::optional<ShellCommand>(), [&] { return ShellCommand(config_.command); });
    if (suspend_command_) return {State::suspending};
    governor_.note_command_ended(false, Clock::now());
    return {State::busy, config_.dry_run ? "a dry run" : "its command cannot start"};
}

// The command may restart a resource manager's daemon, which would end the jobs beneath it.
Answer Warden::rejoin() {
    if (config_.rejoin_command.empty()) return {State::unusable, "its power file has no rejoin_command"};
    if (governor_.holds() > 0 || survey_activity({}).has_job)
        return {State::unusable, "it has a job, so cannot rejoin"};
    if (rejoin_command_) return {State::idle};
    log("{}: {}", config_.dry_run ? "dry run: would run" : "running", config_.rejoin_command);
    if (!config_.dry_run) rejoin_command_.emplace(config_.rejoin_command);
    return {State::idle};
}

}  // namespace yuba::power
