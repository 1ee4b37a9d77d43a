#include "provider/endpoint.h"

#include <rdma/fi_cm.h>
#include <rdma/fi_collective.h>

#include "base/settings.h"
#include "provider/atomics.h"
#include "provider/messages.h"
#include "provider/rma.h"

namespace yuba::provider {
namespace {

constinit auto no_collectives = unsupported_table<fi_ops_collective>();

bool is_multi_receive_option(int level, int name) { return level == FI_OPT_ENDPOINT && name == FI_OPT_MIN_MULTI_RECV; }

}  // namespace

constinit fi_ops Endpoint::object_operations = operations<fi_ops>([](auto& table) {
    table.close = callback<close>;
    table.bind = callback<bind>;
    table.control = callback<control>;
});

constinit fi_ops_ep Endpoint::endpoint_operations = operations<fi_ops_ep>([](auto& table) {
    table.cancel = callback<cancel>;
    table.getopt = callback<get_option>;
    table.setopt = callback<set_option>;
});

constinit fi_ops_cm Endpoint::naming_operations =
    operations<fi_ops_cm>([](auto& table) { table.getname = callback<get_name>; });

// The domain's lock, where there is one, lets only one thread at a time reach the engine.
Endpoint::Endpoint(Domain& domain, const fi_info& info, void* context)
    : Object(FI_CLASS_EP, context, &object_operations),
      domain_(depend_on(domain)),
      caps_(with_implied(info.caps)),
      engine_(load_settings(), endpoint::Threading::one_at_a_time),
      peers_(engine_),
      sender_(engine_, peers_),
      receiver_(engine_, peers_, caps_),
      accessor_(engine_, peers_, sender_.reporting),
      target_(engine_, peers_, receiver_.reporting, caps_) {
    ops = &endpoint_operations;
    cm = &naming_operations;
    msg = &untagged_operations;
    tagged = &tagged_operations;
    rma = &rma_operations;
    atomic = &atomic_operations;
    collective = &no_collectives;
    if (info.tx_attr != nullptr) sender_.reporting.default_flags = info.tx_attr->op_flags;
    if (info.rx_attr != nullptr) receiver_.reporting.default_flags = info.rx_attr->op_flags & receive_op_flags;
    if (const auto own = Locator::in(info.src_addr, info.src_addrlen); own && own->port != 0)
        desk_.emplace(own->port, engine_.address());
}

int Endpoint::open(fid_domain* domain, fi_info* info, fid_ep** result, void* context) {
    if (info == nullptr || info->ep_attr == nullptr || info->ep_attr->type != FI_EP_RDM) return -FI_EINVAL;
    *result = new Endpoint(Domain::of(domain), *info, context);
    return 0;
}

int Endpoint::close(fid_t handle) {
    Endpoint& self = of(handle);
    if (self.target_.is_inherited()) return 0;
    {
        // Unbound first: operations that are still open end without a completion.
        const auto lock = self.domain_->lock();
        self.domain_->remove(self.target_);
        for (const auto& entry : self.tallies()) entry.second->counter.reset();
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
    if (self.is_enabled_) return -FI_EOPBADSTATE;
    switch (other->fclass) {
        case FI_CLASS_AV: return self.bind_addresses(AddressVector::of(other));
        case FI_CLASS_CQ: return self.bind_completions(CompletionQueue::of(other), flags);
        case FI_CLASS_CNTR: return self.bind_counter(CompletionCounter::of(other), flags);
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

std::array<std::pair<uint64_t, Tally*>, 6> Endpoint::tallies() {
    return {{{FI_SEND, &sender_.tally},
             {FI_RECV, &receiver_.tally},
             {FI_READ, &accessor_.reads},
             {FI_WRITE, &accessor_.writes},
             {FI_REMOTE_READ, &target_.reads},
             {FI_REMOTE_WRITE, &target_.writes}}};
}

int Endpoint::bind_counter(CompletionCounter& counter, uint64_t flags) {
    if (&counter.domain() != domain_.get()) return -FI_EDOMAIN;
    if ((flags & ~(FI_SEND | FI_RECV | origin_caps | target_caps)) != 0) return -FI_EBADFLAGS;
    for (const auto& [flag, tally] : tallies()) {
        if ((flags & flag) != 0 && tally->counter) return -FI_EINVAL;
    }
    for (const auto& [flag, tally] : tallies()) {
        if ((flags & flag) != 0) tally->counter = depend_on(counter);
    }
    return 0;
}

int Endpoint::control(fid_t handle, int command, void* /*argument*/) {
    return command == FI_ENABLE ? of(handle).enable() : -FI_ENOSYS;
}

int Endpoint::enable() {
    const auto lock = domain_->lock();
    const bool sends = (caps_ & FI_SEND) != 0;
    const bool receives = (caps_ & FI_RECV) != 0;
    const bool accesses = (caps_ & origin_caps) != 0;
    if (!addresses_) return -FI_ENOAV;
    const bool reports_transmissions =
        sender_.reporting.queue || sender_.tally.counter || accessor_.reads.counter || accessor_.writes.counter;
    if ((sends || accesses) && !reports_transmissions) return -FI_ENOCQ;
    if (receives && !receiver_.reporting.queue && !receiver_.tally.counter) return -FI_ENOCQ;
    can_send_ = sends;
    can_receive_ = receives;
    can_access_ = accesses;
    if (!std::exchange(is_enabled_, true)) domain_->add(target_);
    return 0;
}

int Endpoint::get_option(fid_t handle, int level, int name, void* value, size_t* size) {
    if (!is_multi_receive_option(level, name)) return -FI_ENOPROTOOPT;
    if (std::exchange(*size, sizeof(size_t)) < sizeof(size_t)) return -FI_ETOOSMALL;
    Endpoint& self = of(handle);
    const auto lock = self.domain_->lock();
    *static_cast<size_t*>(value) = self.receiver_.least_room;
    return 0;
}

int Endpoint::set_option(fid_t handle, int level, int name, const void* value, size_t size) {
    if (!is_multi_receive_option(level, name)) return -FI_ENOPROTOOPT;
    if (size != sizeof(size_t)) return -FI_EINVAL;
    Endpoint& self = of(handle);
    const auto lock = self.domain_->lock();
    self.receiver_.least_room = *static_cast<const size_t*>(value);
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
