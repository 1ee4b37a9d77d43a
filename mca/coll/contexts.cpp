#include "coll/contexts.h"

#include <ompi/communicator/comm_request.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <mutex>

namespace yuba::mca::coll {
namespace {

// How ompi_comm_cid_context_t begins. The operands of its collectives follow.
struct AgreementHead {
    opal_object_t object;
    ompi_communicator_t* child;
    ompi_communicator_t** activated;
    ompi_communicator_t* parent;
};

std::atomic<const opal_class_t*> agreement_class = nullptr;

// The kernel reads the mask before it refuses the request.
bool is_readable(uintptr_t word) {
    return syscall(SYS_rt_sigprocmask, -1, word, nullptr, sizeof(uint64_t)) == 0 || errno != EFAULT;
}

// An agreement on it passes the gate, since its context is 0, takes no number, and fails in its first step.
class Decoy {
public:
    Decoy() {
        collectives_.coll_iallreduce = [](auto... /*arguments*/) -> int { return OMPI_ERR_NOT_AVAILABLE; };
        communicator_.c_coll = &collectives_;
        communicator_.c_local_group = MPI_GROUP_EMPTY;
    }

    void send() {
        const std::scoped_lock lock(mutex_);
        if (request_ != nullptr) {
            if (!REQUEST_COMPLETE(request_)) return;
            ompi_request_free(&request_);
        }
        request_ = nullptr;
        if (ompi_comm_nextcid_nb(&communicator_, &communicator_, nullptr, nullptr, nullptr, false, OMPI_COMM_CID_INTRA,
                                 &request_) != OMPI_SUCCESS) {
            throw std::bad_alloc();
        }
        agreement_class = reinterpret_cast<ompi_comm_request_t*>(request_)->context->obj_class;
    }

private:
    mca_coll_base_comm_coll_t collectives_{};
    ompi_communicator_t communicator_{};
    std::mutex mutex_;
    ompi_request_t* request_ = nullptr;
};

}  // namespace

// The program's own operand may have anything before it, or nothing.
std::optional<Agreement> agreement_around(const void* operand) {
    constexpr uintptr_t smallest_page = 4096;
    const opal_class_t* wanted = agreement_class;
    const auto address = reinterpret_cast<uintptr_t>(operand);
    const uintptr_t page = address / smallest_page * smallest_page;
    for (uintptr_t start = address / alignof(AgreementHead) * alignof(AgreementHead);
         address - start < wanted->cls_sizeof; start -= alignof(AgreementHead)) {
        if (start == page - alignof(AgreementHead) && !is_readable(start)) break;
        if (address - start < sizeof(AgreementHead)) continue;
        AgreementHead head{};
        std::memcpy(&head, reinterpret_cast<void*>(start), sizeof head);  // NOLINT(performance-no-int-to-ptr)
        if (head.object.obj_class == wanted && head.object.obj_reference_count == 1)
            return Agreement{head.parent, head.child, head.activated != nullptr};
    }
    return std::nullopt;
}

void open_gate() {
    static Decoy decoy;
    decoy.send();
}

}  // namespace yuba::mca::coll
