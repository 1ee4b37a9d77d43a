#include "coll/module.h"

#include <chrono>
#include <mutex>

#include "base/counters.h"
#include "base/error.h"
#include "coll/pml_messenger.h"
#include "coll/reductions.h"
#include "collective/allreduce.h"
#include "common/component.h"
#include "host/idle.h"

namespace yuba::mca::coll {
namespace {

using Clock = std::chrono::steady_clock;

// Opened by the first collective, so that a program without any pays nothing. Not destroyed at exit, where a forked
// child would wait for its thread.
collective::Pool* the_pool = nullptr;
std::mutex pool_mutex;

collective::Pool& pool(const Settings& settings) {
    const std::scoped_lock lock(pool_mutex);
    if (the_pool == nullptr) the_pool = new collective::Pool(settings);
    return *the_pool;
}

class Collectives {
public:
    Collectives(const Settings& settings, ompi_communicator_t* communicator)
        : settings_(settings),
          communicator_(communicator),
          messenger_(communicator),
          allreduce_beneath_(communicator->c_coll->coll_allreduce),
          module_beneath_(communicator->c_coll->coll_allreduce_module) {
        if (module_beneath_ == nullptr) throw Error("coll/yuba needs another coll component beneath it, such as basic");
        retain(module_beneath_);
    }
    Collectives(const Collectives&) = delete;
    Collectives& operator=(const Collectives&) = delete;
    ~Collectives() { release(module_beneath_); }

    int barrier() {
        count(Counter::barriers);
        return run({});
    }

    int allreduce(const void* input, void* output, int elements, ompi_datatype_t* type, ompi_op_t* op) {
        const Kernel kernel = kernel_for(*op, *type);
        if (kernel.combine == nullptr) {
            return allreduce_beneath_(input, output, elements, type, op, communicator_, module_beneath_);
        }
        count(Counter::allreduces);
        return run({static_cast<const std::byte*>(input == MPI_IN_PLACE ? output : input),
                    static_cast<std::byte*>(output), static_cast<size_t>(elements) * type->super.size, kernel});
    }

private:
    // After a failure the ranks are no longer in step, so every later collective fails too.
    int run(const collective::Reduction& reduction) {
        if (failed_) [[unlikely]]
            return MPI_ERR_OTHER;
        const int result = entry_point([&] {
            if (!group_) [[unlikely]]
                form_group();
            collective::Allreduce allreduce(*group_, reduction);
            wait_until([&] { return allreduce.advance(); });
            return MPI_SUCCESS;
        });
        failed_ = result != MPI_SUCCESS;
        if (failed_ && group_ && group_->team()) group_->team()->give_up();
        return result;
    }

    // Not when the module is enabled: that may happen inside Open MPI's progress, where nothing may block.
    void form_group() {
        using collective::Card;
        const Card own = Card::draw(pool(settings_), settings_);
        std::vector<Card> cards(ompi_comm_size(communicator_));
        const mca_coll_base_comm_coll_t& table = *communicator_->c_coll;
        if (table.coll_allgather(&own, sizeof own, &ompi_mpi_byte.dt, cards.data(), sizeof own, &ompi_mpi_byte.dt,
                                 communicator_, table.coll_allgather_module) != OMPI_SUCCESS) {
            throw Error("the ranks of {} cannot reach each other", communicator_->c_name);
        }
        group_ = std::make_unique<collective::Group>(pool(settings_), messenger_, cards, ompi_comm_rank(communicator_));
        wait_until([&] { return group_->assemble(); });
    }

    // Other transfers must go on meanwhile, but a wait for a flag in shared memory is mostly over within a few looks.
    template <typename Condition>
    void wait_until(Condition holds) {
        constexpr unsigned looks_per_progress = 16;
        constexpr unsigned progress_per_check = 4096;
        for (unsigned waits = 1;; ++waits) {
            for (unsigned looks = group_->leads() || host::is_crowded() ? 1 : looks_per_progress; looks != 0; --looks) {
                if (holds()) return host::note_poll(true);
            }
            opal_progress();
            if (holds()) return host::note_poll(true);
            host::note_poll(false);
            if (waits % progress_per_check == 0) check_team();
        }
    }

    void check_team() {
        if (!group_->team() || Clock::now() < next_check_ || !messenger_.is_quiet()) return;
        next_check_ = Clock::now() + std::chrono::milliseconds(100);
        group_->team()->check_members();
    }

    const Settings& settings_;
    ompi_communicator_t* communicator_;
    PmlMessenger messenger_;
    std::unique_ptr<collective::Group> group_;
    bool failed_ = false;
    Clock::time_point next_check_;
    mca_coll_base_module_allreduce_fn_t allreduce_beneath_;
    mca_coll_base_module_t* module_beneath_;
};

struct Module : mca_coll_base_module_t {
    const Settings* settings;
    Collectives* collectives;
};

Collectives& collectives_of(mca_coll_base_module_t* module) { return *static_cast<Module*>(module)->collectives; }

int enable(mca_coll_base_module_t* base, ompi_communicator_t* communicator) noexcept {
    auto& module = *static_cast<Module*>(base);
    // Open MPI would take a failure for a wish to stand aside.
    or_abort([&] { module.collectives = std::make_unique<Collectives>(*module.settings, communicator).release(); });
    return OMPI_SUCCESS;
}

int barrier(ompi_communicator_t* /*communicator*/, mca_coll_base_module_t* module) noexcept {
    return collectives_of(module).barrier();
}

int allreduce(const void* input, void* output, int elements, ompi_datatype_t* type, ompi_op_t* op,
              ompi_communicator_t* /*communicator*/, mca_coll_base_module_t* module) noexcept {
    return collectives_of(module).allreduce(input, output, elements, type, op);
}

void construct(Module* module) {
    module->coll_module_enable = enable;
    module->coll_barrier = barrier;
    module->coll_allreduce = allreduce;
    module->collectives = nullptr;
}

void destruct(Module* module) { delete module->collectives; }

OBJ_CLASS_INSTANCE(Module, mca_coll_base_module_t, construct, destruct);  // NOLINT: Open MPI's macro

}  // namespace

mca_coll_base_module_t* create_module(const Settings& settings) {
    Module* module = OBJ_NEW(Module);  // NOLINT: Open MPI's macro
    if (module == nullptr) throw std::bad_alloc();
    module->settings = &settings;
    return module;
}

void close_pool() { delete std::exchange(the_pool, nullptr); }

}  // namespace yuba::mca::coll
