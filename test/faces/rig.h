#pragma once

#include <gtest/gtest.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_tagged.h>

#include <array>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

namespace yuba::test {

using Bytes = std::vector<unsigned char>;
using Name = std::array<char, 64>;

struct FreeInfo {
    void operator()(fi_info* info) const { fi_freeinfo(info); }
};
using Info = std::unique_ptr<fi_info, FreeInfo>;

struct Close {
    void operator()(auto* object) const { EXPECT_EQ(fi_close(&object->fid), 0); }
};
template <typename Handle>
using Owned = std::unique_ptr<Handle, Close>;

// Throws unless a call of the set-up succeeded.
void must(ssize_t result);

// Calls the likes of fi_cq_open.
template <typename Parent, typename Attributes, typename Handle>
Owned<Handle> open(int (*opener)(Parent*, Attributes*, Handle**, void*), const Owned<Parent>& parent,
                   Attributes& attributes) {
    Handle* handle = nullptr;
    must(opener(parent.get(), &attributes, &handle, nullptr));
    return Owned<Handle>(handle);
}

// Hints that name the provider, and the answer to them, which is null for -FI_ENODATA.
Info hints_for(uint64_t caps);
Info query(const Info& hints, uint32_t version = FI_VERSION(1, 17));

Bytes pattern(size_t size, unsigned seed = 0);

struct Completion : fi_cq_err_entry {
    fi_addr_t source;
};

struct Options {
    uint64_t caps = FI_MSG | FI_TAGGED | FI_DIRECTED_RECV | FI_SOURCE;
    fi_threading threading = FI_THREAD_DOMAIN;
    fi_av_type av_type = FI_AV_TABLE;
    fi_cq_format format = FI_CQ_FORMAT_TAGGED;
    uint64_t bind_flags = 0;
    uint64_t op_flags = 0;
    int mr_mode = 0;
};

// An enabled endpoint with a queue for each direction.
struct Node {
    Owned<fid_cq> sent;
    Owned<fid_cq> received;
    Owned<fid_ep> endpoint;
    Name name{};
};

// Three endpoints of one domain, which share an address vector that holds them at 0, 1 and 2.
class Rig {
public:
    explicit Rig(const Options& options = {});

    // `prepare` may bind more to the endpoint before it is enabled.
    Node make_node(const std::function<void(fid_ep*)>& prepare = {});
    fi_addr_t insert(const Name& name);
    fid_ep* operator[](size_t index) { return nodes[index].endpoint.get(); }

    // Makes progress on every node without taking a completion.
    void progress();
    // Makes progress until the condition holds, and throws if it never does.
    void await(const std::function<bool()>& condition);
    Completion next(const Owned<fid_cq>& queue);
    Completion sent(size_t node) { return next(nodes[node].sent); }
    Completion received(size_t node) { return next(nodes[node].received); }
    // Whether the queue stays empty while everything that can move does.
    bool stays_empty(const Owned<fid_cq>& queue);

    Options options;
    Info info;
    Owned<fid_fabric> fabric;
    Owned<fid_domain> domain;
    Owned<fid_av> addresses;
    std::deque<Node> nodes;
};

}  // namespace yuba::test
