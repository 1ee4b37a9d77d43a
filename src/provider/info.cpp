#include "provider/info.h"

#include <rdma/fi_errno.h>
#include <strings.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "endpoint/operation.h"
#include "link/address.h"
#include "provider/callback.h"
#include "provider/lookup.h"

namespace yuba::provider {
namespace {

using Info = std::unique_ptr<fi_info, decltype(&fi_freeinfo)>;

constexpr uint64_t message_caps = FI_MSG | FI_TAGGED;
constexpr uint64_t direction_caps = FI_SEND | FI_RECV;
constexpr uint64_t reach_caps = FI_LOCAL_COMM | FI_REMOTE_COMM;
constexpr uint64_t source_caps = FI_DIRECTED_RECV | FI_SOURCE;
constexpr uint64_t transmit_caps = message_caps | memory_caps | FI_SEND | origin_caps;
constexpr uint64_t receive_caps =
    message_caps | memory_caps | FI_RECV | target_caps | source_caps | FI_MULTI_RECV | FI_RMA_EVENT;
constexpr uint64_t all_caps = transmit_caps | receive_caps | reach_caps;

// Messages keep their order, and so do accesses, but the two may pass each other.
constexpr uint64_t memory_orders = FI_ORDER_RAR | FI_ORDER_RAW | FI_ORDER_WAR | FI_ORDER_WAW | FI_ORDER_RMA_RAR |
                                   FI_ORDER_RMA_RAW | FI_ORDER_RMA_WAR | FI_ORDER_RMA_WAW | FI_ORDER_ATOMIC_RAR |
                                   FI_ORDER_ATOMIC_RAW | FI_ORDER_ATOMIC_WAR | FI_ORDER_ATOMIC_WAW;
constexpr uint64_t orders = FI_ORDER_SAS | memory_orders;

constexpr size_t cq_data_size = sizeof(endpoint::Envelope::data);
constexpr size_t mr_key_size = sizeof(uint64_t);
constexpr uint64_t any_tag_format = 0xaaaaaaaaaaaaaaaa;  // 64 fields of one bit
// Queues and tables grow as needed, but applications size their own by what we report.
constexpr size_t nominal_count = 65536;

bool within(uint64_t bits, uint64_t allowed) { return (bits & ~allowed) == 0; }

bool is_our_name(const char* name) { return name == nullptr || strcasecmp(name, provider_name) == 0; }

// A list that begins with ^ names the providers to leave out.
bool asks_for_yuba(const char* providers) {
    if (providers == nullptr || *providers == '^') return false;
    std::vector<std::string> names;
    boost::split(names, providers, boost::is_any_of(",;"));
    return std::ranges::any_of(names, [](const std::string& name) { return is_our_name(name.c_str()); });
}

// The hints, with zeros for every part that the caller left out.
struct Hints {
    explicit Hints(const fi_info* hints)
        : info(or_zeros(hints)),
          tx(or_zeros(info.tx_attr)),
          rx(or_zeros(info.rx_attr)),
          endpoint(or_zeros(info.ep_attr)),
          domain(or_zeros(info.domain_attr)),
          fabric(or_zeros(info.fabric_attr)) {}

    template <typename Part>
    static const Part& or_zeros(const Part* part) {
        static constexpr Part zeros{};
        return part != nullptr ? *part : zeros;
    }

    const fi_info& info;
    const fi_tx_attr& tx;
    const fi_rx_attr& rx;
    const fi_ep_attr& endpoint;
    const fi_domain_attr& domain;
    const fi_fabric_attr& fabric;
};

bool can_meet(const fi_info& info) {
    return within(info.caps, all_caps) && info.addr_format == FI_FORMAT_UNSPEC &&
           (info.src_addr == nullptr || Locator::in(info.src_addr, info.src_addrlen)) &&
           (info.dest_addr == nullptr || info.dest_addrlen == sizeof(link::Address));
}

template <typename Direction>
bool can_meet_direction(const Direction& side, uint64_t flags) {
    return within(side.caps, all_caps) && within(side.op_flags, flags) && within(side.msg_order, orders) &&
           side.comp_order == 0 && side.iov_limit <= iov_limit;
}

bool can_meet(const fi_tx_attr& tx) {
    return can_meet_direction(tx, send_op_flags) && tx.inject_size <= inject_size && tx.rma_iov_limit <= 1;
}

bool can_meet(const fi_rx_attr& rx) { return can_meet_direction(rx, receive_op_flags); }

bool can_meet(const fi_ep_attr& endpoint) {
    return (endpoint.type == FI_EP_UNSPEC || endpoint.type == FI_EP_RDM) && endpoint.protocol == FI_PROTO_UNSPEC &&
           std::max({endpoint.max_msg_size, endpoint.max_order_raw_size, endpoint.max_order_war_size,
                     endpoint.max_order_waw_size}) <= endpoint::max_message_size &&
           endpoint.tx_ctx_cnt <= 1 && endpoint.rx_ctx_cnt <= 1 && endpoint.auth_key_size == 0;
}

bool can_meet(const fi_domain_attr& domain) {
    return is_our_name(domain.name) && within(domain.caps, reach_caps) && domain.data_progress != FI_PROGRESS_AUTO &&
           domain.cq_data_size <= cq_data_size && domain.mr_key_size <= mr_key_size && domain.max_ep_tx_ctx <= 1 &&
           domain.max_ep_rx_ctx <= 1 && domain.max_ep_stx_ctx == 0 && domain.max_ep_srx_ctx == 0 &&
           domain.auth_key_size == 0;
}

// Capabilities that change how calls behave are granted only on request, or to a caller who asks for none.
uint64_t granted_caps(const Hints& hints) {
    if (hints.info.caps == 0) return all_caps;
    return with_implied(hints.info.caps | hints.tx.caps | hints.rx.caps | reach_caps);
}

// What peers may reach is one block.
size_t region_piece_limit(const Hints& hints) { return (granted_caps(hints) & memory_caps) != 0 ? 1 : iov_limit; }

// The core frees what an fi_info points to with free().
void* heap_copy(const void* bytes, size_t size) {
    void* copy = std::malloc(size);
    if (copy == nullptr) throw std::bad_alloc();
    return std::memcpy(copy, bytes, size);
}

char* heap_name() { return static_cast<char*>(heap_copy(provider_name, std::strlen(provider_name) + 1)); }

template <typename Direction>
void describe_direction(Direction& side, const Direction& wanted, uint64_t caps) {
    side.caps = caps;
    side.op_flags = wanted.op_flags;
    side.msg_order = orders;
    side.size = std::max(wanted.size, nominal_count);
    side.iov_limit = iov_limit;
}

void describe(fi_ep_attr& endpoint, const fi_ep_attr& wanted) {
    endpoint.type = FI_EP_RDM;
    endpoint.protocol_version = link::wire_version;
    endpoint.max_msg_size = endpoint::max_message_size;
    endpoint.max_order_raw_size = endpoint.max_order_war_size = endpoint.max_order_waw_size = endpoint.max_msg_size;
    endpoint.mem_tag_format = wanted.mem_tag_format != 0 ? wanted.mem_tag_format : any_tag_format;
    endpoint.tx_ctx_cnt = endpoint.rx_ctx_cnt = 1;
}

// Local buffers need no registration, and peers name a region's bytes by offset. Before libfabric 1.5, that mode was
// called scalable.
int mr_mode(int wanted, uint32_t version) {
    if (wanted == basic_mr_mode || wanted == scalable_mr_mode) return wanted;
    return version < FI_VERSION(1, 5) ? scalable_mr_mode : 0;
}

void describe(fi_domain_attr& domain, const fi_domain_attr& wanted, uint32_t version) {
    domain.name = heap_name();
    domain.caps = reach_caps;
    domain.threading = wanted.threading != FI_THREAD_UNSPEC ? wanted.threading : FI_THREAD_DOMAIN;
    domain.control_progress = wanted.control_progress == FI_PROGRESS_MANUAL ? FI_PROGRESS_MANUAL : FI_PROGRESS_AUTO;
    domain.data_progress = FI_PROGRESS_MANUAL;
    domain.resource_mgmt = FI_RM_ENABLED;
    domain.av_type = wanted.av_type;
    domain.mr_mode = mr_mode(wanted.mr_mode, version);
    domain.mr_key_size = mr_key_size;
    domain.cq_data_size = cq_data_size;
    domain.cq_cnt = domain.cntr_cnt = domain.ep_cnt = domain.mr_cnt = nominal_count;
    // One of each, or Open MPI would want a scalable endpoint.
    domain.tx_ctx_cnt = domain.rx_ctx_cnt = domain.max_ep_tx_ctx = domain.max_ep_rx_ctx = 1;
}

// A node and service name the source with FI_SOURCE, and otherwise the destination.
struct Ends {
    Locator source = Locator::of(nullptr, nullptr);
    std::optional<std::array<std::byte, sizeof(link::Address)>> destination;

    Ends(const char* node, const char* service, uint64_t flags, const fi_info& hints) {
        if (const auto hinted = Locator::in(hints.src_addr, hints.src_addrlen)) source = *hinted;
        if (hints.dest_addr != nullptr) set_destination(hints.dest_addr);
        if (node == nullptr && service == nullptr) return;
        const Locator named = Locator::of(node, service, (flags & FI_NUMERICHOST) != 0);
        if ((flags & FI_SOURCE) != 0) {
            source = named;
        } else {
            set_destination(&named);
        }
    }

    void set_destination(const void* bytes) { std::memcpy(destination.emplace().data(), bytes, sizeof(link::Address)); }
};

Info describe(const Hints& hints, const Ends& ends, uint32_t version) {
    Info info(fi_allocinfo(), fi_freeinfo);
    if (!info) throw std::bad_alloc();
    info->caps = granted_caps(hints);
    info->src_addrlen = sizeof ends.source;
    info->src_addr = heap_copy(&ends.source, info->src_addrlen);
    if (ends.destination) {
        info->dest_addrlen = ends.destination->size();
        info->dest_addr = heap_copy(ends.destination->data(), info->dest_addrlen);
    }
    describe_direction(*info->tx_attr, hints.tx, info->caps & transmit_caps);
    info->tx_attr->inject_size = inject_size;
    info->tx_attr->rma_iov_limit = 1;
    describe_direction(*info->rx_attr, hints.rx, info->caps & receive_caps);
    describe(*info->ep_attr, hints.endpoint);
    describe(*info->domain_attr, hints.domain, version);
    info->domain_attr->mr_iov_limit = region_piece_limit(hints);
    // The core fills in prov_name.
    info->fabric_attr->name = heap_name();
    return info;
}

}  // namespace

uint64_t with_implied(uint64_t caps) {
    if ((caps & (message_caps | memory_caps)) == 0) caps |= message_caps;
    if ((caps & message_caps) != 0 && (caps & direction_caps) == 0) caps |= direction_caps;
    if ((caps & memory_caps) != 0 && (caps & (origin_caps | target_caps)) == 0) caps |= origin_caps | target_caps;
    return caps;
}

int get_info(uint32_t version, const char* node, const char* service, uint64_t flags, const fi_info* hints,
             fi_info** result) {
    const Hints wanted(hints);
    const bool is_named = asks_for_yuba(std::getenv("FI_PROVIDER")) || asks_for_yuba(wanted.fabric.prov_name);
    const bool is_met = is_our_name(wanted.fabric.name) && wanted.domain.mr_iov_limit <= region_piece_limit(wanted) &&
                        can_meet(wanted.info) && can_meet(wanted.tx) && can_meet(wanted.rx) &&
                        can_meet(wanted.endpoint) && can_meet(wanted.domain);
    if (!is_named || !is_met) return -FI_ENODATA;
    return guarded(-FI_ENODATA, [&] {
        *result = describe(wanted, Ends(node, service, flags, wanted.info), version).release();
        return 0;
    });
}

}  // namespace yuba::provider
