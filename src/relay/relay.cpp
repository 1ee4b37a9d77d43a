#include "relay/relay.h"

#include "base/error.h"
#include "net/socket_wiring.h"
#include "relay/forwarder.h"

namespace yuba::relay {

struct Relay::Parts {
    Parts(const job::Job& job, Settings given)
        : settings(std::move(given)),
          switchboard(loop, settings, link::Name::of_relay(*job.here).token(job.key),
                      [this](link::Connection connection) { wiring.take_up(std::move(connection)); }),
          atlas(switchboard.address(), settings, &job),
          wiring(settings, atlas, switchboard),
          forwarder(atlas, wiring),
          watch(loop.watch(wiring.descriptor(), EPOLLIN, [this] { wiring.poll_all(); })) {
        wiring.serve(forwarder.junction());
    }

    const Settings settings;
    host::EventLoop loop;
    link::Switchboard switchboard;
    net::Atlas atlas;
    net::SocketWiring wiring;
    Forwarder forwarder;
    host::EventLoop::Watch watch;
};

Relay::Relay(const job::Job& job, const Settings& settings) {
    if (!job.fabric || !job.here) throw Error("this host is not in the job's fabric");
    parts_ = std::make_unique<Parts>(job, settings);
    parts_->loop.start();
}

Relay::~Relay() {
    parts_->loop.stop();
    job::submit(parts_->forwarder.statistics());
}

}  // namespace yuba::relay
