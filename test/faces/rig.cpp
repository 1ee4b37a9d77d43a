#include "rig.h"

#include <chrono>
#include <cstring>
#include <stdexcept>
#include <thread>

namespace yuba::test {

void must(ssize_t result) {
    if (result < 0) throw std::runtime_error(fi_strerror(static_cast<int>(-result)));
}

Info hints_for(uint64_t caps) {
    Info hints(fi_allocinfo());
    hints->caps = caps;
    hints->fabric_attr->prov_name = strdup("yuba");
    return hints;
}

Info query(const Info& hints, uint32_t version) {
    fi_info* info = nullptr;
    const int result = fi_getinfo(version, nullptr, nullptr, 0, hints.get(), &info);
    if (result != -FI_ENODATA) must(result);
    return Info(info);
}

Bytes pattern(size_t size, unsigned seed) {
    Bytes bytes(size);
    for (size_t i = 0; i < size; ++i) bytes[i] = static_cast<unsigned char>((i + seed) % 251 + 1);
    return bytes;
}

Rig::Rig(const Options& options) : options(options) {
    const Info hints = hints_for(options.caps);
    hints->domain_attr->threading = options.threading;
    hints->domain_attr->mr_mode = options.mr_mode;
    hints->tx_attr->op_flags = hints->rx_attr->op_flags = options.op_flags;
    info = query(hints);
    if (!info) throw std::runtime_error("the provider yuba is not on FI_PROVIDER_PATH");

    fid_fabric* opened = nullptr;
    must(fi_fabric(info->fabric_attr, &opened, nullptr));
    fabric.reset(opened);
    domain = open(fi_domain, fabric, *info);
    fi_av_attr vector{};
    vector.type = options.av_type;
    addresses = open(fi_av_open, domain, vector);
    for (int i = 0; i < 3; ++i) insert(nodes.emplace_back(make_node()).name);
}

Node Rig::make_node(const std::function<void(fid_ep*)>& prepare) {
    fi_cq_attr queue{};
    queue.size = 4;
    queue.format = options.format;
    queue.wait_obj = FI_WAIT_UNSPEC;
    Node node{open(fi_cq_open, domain, queue), open(fi_cq_open, domain, queue), open(fi_endpoint, domain, *info)};
    must(fi_ep_bind(node.endpoint.get(), &addresses->fid, 0));
    must(fi_ep_bind(node.endpoint.get(), &node.sent->fid, FI_TRANSMIT | options.bind_flags));
    must(fi_ep_bind(node.endpoint.get(), &node.received->fid, FI_RECV | options.bind_flags));
    if (prepare) prepare(node.endpoint.get());
    must(fi_enable(node.endpoint.get()));
    size_t size = node.name.size();
    must(fi_getname(&node.endpoint->fid, node.name.data(), &size));
    return node;
}

fi_addr_t Rig::insert(const Name& name) {
    fi_addr_t index = FI_ADDR_NOTAVAIL;
    EXPECT_EQ(fi_av_insert(addresses.get(), name.data(), 1, &index, 0, nullptr), 1);
    return index;
}

void Rig::progress() {
    for (const Node& node : nodes) fi_cq_read(node.sent.get(), nullptr, 0);
}

void Rig::await(const std::function<bool()>& condition) {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (!condition()) {
        if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("gave up waiting");
        progress();
    }
}

Completion Rig::next(const Owned<fid_cq>& queue) {
    Completion completion{};
    ssize_t result = 0;
    await([&] { return (result = fi_cq_readfrom(queue.get(), &completion, 1, &completion.source)) != -FI_EAGAIN; });
    if (result == -FI_EAVAIL) result = fi_cq_readerr(queue.get(), &completion, 0);
    EXPECT_EQ(result, 1);
    return completion;
}

bool Rig::stays_empty(const Owned<fid_cq>& queue) {
    for (int round = 0; round < 100; ++round) {
        progress();
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
    return fi_cq_read(queue.get(), nullptr, 0) == -FI_EAGAIN;
}

}  // namespace yuba::test
