#include "provider/endpoint.h"

#include <rdma/fi_atomic.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_collective.h>
#include <rdma/fi_rma.h>
#include <unistd.h>

#include "base/settings.h"
#include "provider/messages.h"

namespace yuba::provider {
namespace {

constinit auto no_rma = unsupported_table<fi_ops_rma>();
constinit auto no_atomics = unsupported_table<fi_ops_atomic>();
constinit auto no_collectives = unsupported_table<fi_ops_collective>();

// Capabilities that name neither direction mean both.
uint64_t with_directions(uint64_t caps) { return (caps & (FI_SEND | FI_RECV)) != 0 ? caps : caps | FI_SEND | FI_RECV; }

}  // namespace

constinit fi_ops Endpoint::object_operations = operations<fi_ops>([](auto& table) {
    table.close = callback<close>;
    table.bind = callback<bind>;
    table.control = callback<control>;
});

constinit fi_ops_ep Endpoint::endpoint_operations = operations<fi_ops_ep>([](auto& table) {
    table.cancel = callback<cancel>;
    table.getopt = Refusal<FI_ENOPROTOOPT>();
    table.setopt = Refusal<FI_ENOPROTOOPT>();
});

constinit fi_ops_cm Endpoint::naming_operations =
    operations<fi_ops_cm>([](auto& table) { table.getname = callback<get_name>; });

// The domain's lock, where there is one, lets only one thread at a time reach the engine.
Endpoint::Endpoint(Domain& domain, const fi_info& info, void* context)
    : Object(FI_CLASS_EP, context, &object_operations),
      domain_(depend_on(domain)),
      caps_(with_directions(info.caps)),
      process_(getpid()),
      engine_(load_settings(), endpoint::Threading::one_at_a_time),
      peers_(engine_),
      sender_(engine_, peers_),
      receiver_(engine_, peers_, caps_) {
    ops = &endpoint_operations;
    cm = &naming_operations;
    msg = &untagged_operations;
    tagged = &tagged_operations;
    rma = &no_rma;
    atomic = &no_atomics;
    collective = &no_collectives;
    if (info.tx_attr != nullptr) sender_.reporting.default_flags = info.tx_attr->op_flags;
    if (info.rx_attr != nullptr) receiver_.reporting.default_flags = info.rx_attr->op_flags & FI_COMPLETION;
}

int Endpoint::open(fid_domain* domain, fi_info* info, fid_ep** result, void* context) {
    if (info == nullptr || info->ep_attr == nullptr || info->ep_attr->type != FI_EP_RDM) return -FI_EINVAL;
    *result = new Endpoint(Domain::of(domain), *info, context);
    return 0;
}

int Endpoint::close(fid_t handle) {
    Endpoint& self = of(handle);
    // A forked child's exit handlers may come here, but the connections are the parent's.
    if (self.process_ != getpid()) return 0;
    {
        // Unbound first: operations that are still open end without a completion.
        const auto lock = self.domain_->lock();
        for (Reporting* reporting : {&self.sender_.reporting, &self.receiver_.reporting}) {
            if (const auto queue = std::move(reporting->queue)) queue->detach(self.engine_);
        }
        if (self.addresses_) self.addresses_->detach(self.peers_);
    }
    self.engine_.close();
    return Object::close(handle);
}

int Endpoint::bind(fid_t handle, fid_t other, uint64_t flags) {
    Endpoint& self = of(handle);
    const auto lock = self.domain_->lock();
    if (self.can_send_ || self.can_receive_) return -FI_EOPBADSTATE;
    switch (other->fclass) {
        case FI_CLASS_AV: return self.bind_addresses(AddressVector::of(other));
        case FI_CLASS_CQ: return self.bind_completions(CompletionQueue::of(other), flags);
        case FI_CLASS_EQ: self.events_ = depend_on(EventQueue::of(other)); return 0;
        default: return -FI_EINVAL;
    }
}

int Endpoint::bind_addresses(AddressVector& addresses) {
    if (&addresses.domain() != domain_.get()) return -FI_EDOMAIN;
    if (addresses_) return -FI_EINVAL;
    addresses.attach(peers_);
    addresses_ = depend_on(addresses);
    return 0;
}

int Endpoint::bind_completions(CompletionQueue& queue, uint64_t flags) {
    if (&queue.domain() != domain_.get()) return -FI_EDOMAIN;
    const bool for_sends = (flags & FI_TRANSMIT) != 0;
    const bool for_receives = (flags & FI_RECV) != 0;
    if ((flags & ~(FI_TRANSMIT | FI_RECV | FI_SELECTIVE_COMPLETION)) != 0) return -FI_EBADFLAGS;
    if (!for_sends && !for_receives) return -FI_EBADFLAGS;
    if ((for_sends && sender_.reporting.queue) || (for_receives && receiver_.reporting.queue)) return -FI_EINVAL;

    queue.attach(engine_);
    const auto report_to_queue = [&](Reporting& reporting) {
        reporting.queue = depend_on(queue);
        reporting.forced_flags = (flags & FI_SELECTIVE_COMPLETION) != 0 ? 0 : FI_COMPLETION;
    };
    if (for_sends) report_to_queue(sender_.reporting);
    if (for_receives) report_to_queue(receiver_.reporting);
    return 0;
}

int Endpoint::control(fid_t handle, int command, void* /*argument*/) {
    return command == FI_ENABLE ? of(handle).enable() : -FI_ENOSYS;
}

int Endpoint::enable() {
    const auto lock = domain_->lock();
    const bool sends = (caps_ & FI_SEND) != 0;
    const bool receives = (caps_ & FI_RECV) != 0;
    if (!addresses_) return -FI_ENOAV;
    if ((sends && !sender_.reporting.queue) || (receives && !receiver_.reporting.queue)) return -FI_ENOCQ;
    can_send_ = sends;
    can_receive_ = receives;
    return 0;
}

int Endpoint::get_name(fid_t handle, void* address, size_t* size) {
    const size_t room = *size;
    copy_address(of(handle).engine_.address(), address, size);
    return room < *size ? -FI_ETOOSMALL : 0;
}

ssize_t Endpoint::cancel(fid_t handle, void* context) {
    Endpoint& self = of(handle);
    const auto lock = self.domain_->lock();
    return self.receiver_.cancel(context);
}

}  // namespace yuba::provider
