#include "cli/run.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "base/error.h"
#include "cli/discover.h"
#include "cli/files.h"
#include "cli/given_settings.h"
#include "cli/job_waking.h"
#include "cli/launch.h"
#include "cli/mpirun_options.h"
#include "cli/output.h"
#include "cli/relays.h"
#include "cli/statistics_json.h"

namespace yuba::cli {
namespace {

// A remote shell's PATH seldom has Yuba's folder, so its programs, such as yuba-himeno, go by their full paths.
void spell_out_own_programs(std::vector<std::string>& mpirun_arguments) {
    for (const size_t program : find_programs(mpirun_arguments)) {
        std::string& name = mpirun_arguments[program];
        if (!name.starts_with("yuba")) continue;
        if (const auto own = own_path().replace_filename(name); access(own.c_str(), X_OK) == 0) name = own;
    }
}

job::Job describe_job(const RunOptions& options) {
    job::Job job;
    job.key = job::random_key();
    job.wants_statistics = !options.statistics_file.empty();
    if (!options.fabric_file.empty()) job.fabric = read_fabric_file(options.fabric_file);
    return job;
}

Selection select_for(const job::Job& job, const RunOptions& options) {
    const bool has_something_to_say = job.fabric || job.wants_statistics || !job.placement.empty();
    return select_yuba(options.via, options.mpirun_arguments,
                       has_something_to_say ? job::as_variables(job) : Variables());
}

bool is_refused(const Selection& selection) {
    std::ranges::for_each(selection.problems, complain);
    return !selection.problems.empty();
}

Descriptor catch_signals() {
    sigset_t signals;
    sigfillset(&signals);
    // A job in the background that touches the terminal must stop, us included, or the shell would not notice.
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigprocmask(SIG_BLOCK, &signals, nullptr);
    return Descriptor::checked("catch signals", [&] { return signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC); });
}

bool is_for_mpirun(const signalfd_siginfo& signal) {
    const int number = static_cast<int>(signal.ssi_signo);
    // What comes from the keyboard has reached mpirun already, and a second Ctrl-C would cut its clean-up short.
    const bool is_typed = signal.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT || number == SIGTSTP);
    return !is_typed && number != SIGCHLD && number != SIGPIPE;
}

// Returns mpirun's status, as from waitpid. The job has relays, or holds, or both.
int supervise_mpirun(const Selection& selection, Relays* relays, Holds* holds) {
    const Descriptor signals = catch_signals();
    Child mpirun([&] { become_mpirun(selection); });
    while (!mpirun.has_ended()) {
        const power::Time next_maintenance = power::Clock::now() + std::chrono::seconds(1);
        if (relays != nullptr) {
            relays->attend(signals.get(), holds != nullptr ? std::optional(next_maintenance) : std::nullopt);
        } else {
            pollfd signalled{signals.get(), POLLIN, 0};
            poll(&signalled, 1, power::milliseconds_until(next_maintenance));
        }
        if (holds != nullptr) holds->maintain();
        for (signalfd_siginfo signal{}; read(signals.get(), &signal, sizeof signal) > 0;) {
            if (is_for_mpirun(signal)) mpirun.signal(static_cast<int>(signal.ssi_signo));
        }
    }
    return mpirun.status();
}

void die_of(int signal) {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    std::signal(signal, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, nullptr);
    raise(signal);
}

int end_like_mpirun(int status) {
    if (WIFSIGNALED(status)) die_of(WTERMSIG(status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_FAILURE;
}

int run_with_relays(job::Job& job, const RunOptions& options, std::vector<RelaySite> sites, Holds* holds) {
    job.relays = nodes_of(sites);
    job.has_launcher = true;
    Selection selection = select_for(job, options);
    if (is_refused(selection)) return EXIT_FAILURE;

    Relays relays(job, std::move(sites), options.mpirun_arguments,
                  given_settings(options.mpirun_arguments, options.via));
    if (relays.listening_nodes() != job.relays) {
        job.relays = relays.listening_nodes();
        selection = select_for(job, options);
    }
    const int status = supervise_mpirun(selection, &relays, holds);
    RunStatistics statistics = relays.finish();
    statistics.succeeded = status == 0;
    try {
        if (job.wants_statistics) write_output_file(options.statistics_file, print_statistics(statistics));
    } catch (const Error& error) {
        complain(error.what());
        if (status == 0) return EXIT_FAILURE;
    }
    return end_like_mpirun(status);
}

}  // namespace

int run_job(RunOptions options) {
    if (options.mpirun_arguments.empty()) throw Error("run needs a program, as in: yuba run -n 4 ./program");
    if (!options.statistics_file.empty()) check_output_file(options.statistics_file);
    spell_out_own_programs(options.mpirun_arguments);
    job::Job job = describe_job(options);
    std::unique_ptr<Holds> holds = Holds::if_needed(options.power_file, job.fabric);
    // A slip in the command is no cause to wake a cluster.
    if (holds && is_refused(select_for(job, options))) return EXIT_FAILURE;
    if (options.discover) job.fabric = discover_for_job(options.mpirun_arguments, holds.get());

    const bool needs_relays = job.fabric || job.wants_statistics;
    std::vector<RelaySite> sites;
    if (holds) {
        sites = place_and_wake(*holds, options.job_shape, job, options.mpirun_arguments);
        if (!holds->need_maintenance()) holds.reset();
    } else {
        place_job(options.job_shape, job, options.mpirun_arguments);
        if (needs_relays) sites = choose_relay_sites(job.fabric, options.mpirun_arguments);
    }
    if (needs_relays) return run_with_relays(job, options, std::move(sites), holds.get());

    const Selection selection = select_for(job, options);
    if (is_refused(selection)) return EXIT_FAILURE;
    if (holds) return end_like_mpirun(supervise_mpirun(selection, nullptr, holds.get()));
    become_mpirun(selection);
}

int print_environment(const RunOptions& options) {
    const Selection selection = select_for(describe_job(options), options);
    if (is_refused(selection)) return EXIT_FAILURE;
    print(shell_exports(selection));
    return EXIT_SUCCESS;
}

}  // namespace yuba::cli
