#pragma once

#include <memory_resource>

#include "base/pool.h"
#include "provider/completion_queue.h"
#include "provider/io_vector.h"
#include "provider/peer_table.h"

namespace yuba::provider {

// What every form of RMA and atomic call comes down to.
struct AccessRequest {
    fi_addr_t target;
    endpoint::Intent intent;
    Pieces operands{};
    Pieces comparands{};
    Pieces result{};
    void* context = nullptr;
    uint64_t flags = 0;  // here FI_COMPLETION alone decides whether success is reported
};

// An endpoint as the origin of accesses to remote memory. Each completes when it has taken effect.
class Accessor {
public:
    Accessor(endpoint::Endpoint& engine, const PeerTable& peers, const Reporting& sending)
        : engine_(engine), peers_(peers), sending_(sending) {}

    ssize_t access(const AccessRequest& request);

    Tally reads;
    Tally writes;

private:
    struct Operation final : endpoint::Access {
        explicit Operation(Accessor& owner) : accessor(owner), copy(&owner.copies_) {}
        void on_finished() noexcept override;  // NOLINT(bugprone-exception-escape)

        Accessor& accessor;
        void* context = nullptr;
        uint64_t flags = 0;
        std::array<IoVector, 3> pieces;
        std::pmr::vector<std::byte> copy;  // of what was injected
        size_t cost = 0;
    };

    static int check(const AccessRequest& request);
    void copy_operands(Operation& operation, const AccessRequest& request);

    endpoint::Endpoint& engine_;
    const PeerTable& peers_;
    const Reporting& sending_;
    std::pmr::unsynchronized_pool_resource copies_{{.largest_required_pool_block = 2 * inject_size}};
    Pool<Operation> operations_;
    size_t injected_ = 0;  // bytes of memory
};

}  // namespace yuba::provider
