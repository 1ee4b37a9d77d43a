#include "cli/relay_agent.h"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "base/error.h"
#include "cli/agent_lines.h"
#include "host/name.h"
#include "job/mailbox.h"
#include "relay/relay.h"

namespace yuba::cli {
namespace {

// A relay that cannot stop in good order must still not outlive its job.
constexpr unsigned seconds_to_stop = 5;

void pass_on_reports(const job::Mailbox& mailbox) { std::ranges::for_each(mailbox.take_all(), Launcher::say); }

// The ranks find their node the same way, so a host that is not sure who it is must stop the job now.
void check_node(const job::Job& job, const std::string& expected) {
    if (!job.fabric || (job.here && std::to_string(*job.here) == expected)) return;
    if (job.here) throw Error("its name or addresses are those of {}", job.fabric->host_name(*job.here));
    throw Error("the fabric has neither its name, {}, nor its addresses", host::name());
}

}  // namespace

void serve_as_relay() {
    Launcher launcher;
    const auto description = launcher.hear();
    const auto node = launcher.hear();
    if (!description || !node) return;
    job::make_current(job::decode(*description));
    const job::Job& job = *job::current();
    check_node(job, *node);
    const job::Mailbox mailbox(job.key);
    {
        std::optional<relay::Relay> relay;
        if (job.fabric) relay.emplace(job, launcher.settings());
        Launcher::say("listening");
        // The launcher has no more to say, so its stream stirs only when it ends.
        std::array<pollfd, 2> watched = {{{STDIN_FILENO, POLLIN, 0}, {mailbox.descriptor(), POLLIN, 0}}};
        while (watched[0].revents == 0) {
            if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) checked(-1, "wait for reports");
            pass_on_reports(mailbox);
        }
        alarm(seconds_to_stop);
    }
    pass_on_reports(mailbox);
    Launcher::say(relay_has_finished);
}

}  // namespace yuba::cli
