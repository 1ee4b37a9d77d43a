#include "coll/stalls.h"

#include <ompi/runtime/params.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <thread>

#include "common/engine.h"
#include "endpoint/errand.h"
#include "host/clock.h"

namespace yuba::mca::coll {
namespace {

using namespace std::chrono_literals;
using Duration = stall::Watch::Duration;

// Letters travel on MPI_COMM_WORLD, under the tags of two collectives that Yuba has taken over.
constexpr int question_tag = MCA_COLL_BASE_TAG_SCAN;
constexpr int answer_tag = MCA_COLL_BASE_TAG_EXSCAN;

constexpr Duration look_period = 100ms;
// Even a sleeping rank looks this often, so a longer gap was spent outside MPI, or stopped.
constexpr Duration longest_gap = 2s;

// Never destroyed, since Open MPI may free a communicator after it has closed the component.
stall::Watch* the_watch = nullptr;
Duration stall_patience{};

Duration deputy_period() { return std::clamp<Duration>(stall_patience / 16, 250ms, 5s); }

stall::Identity identity_of(ompi_communicator_t* communicator, uint64_t series) {
    // A context may be taken again by some of the ranks while the others still hold it.
    const int size = ompi_comm_size(communicator);
    const auto member = [&](int rank) { return ompi_group_get_proc_name(communicator->c_local_group, rank).vpid; };
    const std::array<uint64_t, 5> facts = {common_context_of(communicator), series, static_cast<uint64_t>(size),
                                           member(0), member(size - 1)};
    return std::hash<std::string_view>()({reinterpret_cast<const char*>(facts.data()), sizeof facts});
}

// Answers from pml/yuba's background thread while the rank is outside MPI.
class Deputy final : endpoint::Errand {
public:
    explicit Deputy(endpoint::Endpoint& endpoint) : endpoint_(endpoint) { endpoint.attach(*this); }
    Deputy(const Deputy&) = delete;
    Deputy& operator=(const Deputy&) = delete;
    ~Deputy() {
        if (pml_endpoint() != nullptr) endpoint_.detach(*this);
    }

private:
    struct Reply final : endpoint::Send {
        stall::Answer answer;
        void on_finished() noexcept override { delete this; }
    };

    struct Inquiry final : endpoint::Receive {
        stall::Question question;
        void on_finished() noexcept override {
            const std::unique_ptr<Inquiry> owner(this);
            if (status != endpoint::Status::ok || pml_endpoint() == nullptr) return;
            or_abort([this] { reply(); });
        }
        void reply() const {
            auto* reply = new Reply;
            reply->answer = the_watch->answer(static_cast<int>(arrival.envelope.data), question);
            reply->buffer = endpoint::Buffer::at(&reply->answer, sizeof reply->answer);
            reply->peer = arrival.source;
            reply->envelope = {.key = key_of(MPI_COMM_WORLD, answer_tag),
                               .data = static_cast<uint32_t>(ompi_comm_rank(MPI_COMM_WORLD))};
            reply->for_errand = reply->unattended = true;
            if (pml_endpoint()->send(*reply)) reply->on_finished();
        }
    };

    bool advance() noexcept override {
        const std::optional<endpoint::Claim> claim = endpoint_.claim({.key = key_of(MPI_COMM_WORLD, question_tag)});
        if (!claim) return false;
        or_abort([&] {
            Inquiry* inquiry = std::make_unique<Inquiry>().release();
            inquiry->buffer = endpoint::Buffer::at(&inquiry->question, sizeof inquiry->question);
            inquiry->for_errand = true;
            if (endpoint_.receive(*claim->message, *inquiry)) inquiry->on_finished();
        });
        return true;
    }
    [[nodiscard]] bool has_work() const noexcept override { return false; }
    [[nodiscard]] std::chrono::milliseconds idle_period() const noexcept override { return deputy_period(); }

    endpoint::Endpoint& endpoint_;
};

}  // namespace

class Inquiries {
public:
    Inquiries() {
        if (pml_endpoint() != nullptr) deputy_.emplace(*pml_endpoint());
        instance = this;
        opal_progress_register_lp(progress);
    }
    Inquiries(const Inquiries&) = delete;
    Inquiries& operator=(const Inquiries&) = delete;
    ~Inquiries() {
        opal_progress_unregister(progress);
        forget_sent_letters();
    }

private:
    struct Outgoing {
        std::string bytes;
        ompi_request_t* request;
    };

    static int progress() noexcept {
        Inquiries& self = *instance;
        const auto now = host::coarse_time();
        // Probing calls progress again.
        if (now - self.last_look_.load(std::memory_order_relaxed) < look_period || self.is_looking_.exchange(true))
            return 0;
        const auto elapsed = std::chrono::round<Duration>(now - self.last_look_.exchange(now));
        guarded(false, [&] { return self.look(std::min(elapsed, longest_gap)), true; });
        self.is_looking_ = false;
        return 0;
    }

    void look(Duration elapsed) {
        stall::Question question;
        for (int asker = 0; take(question_tag, question, asker);)
            send(asker, answer_tag, the_watch->answer(asker, question));
        stall::Answer answer;
        for (int rank = 0; unanswered_ > 0 && take(answer_tag, answer, rank); --unanswered_)
            the_watch->note(rank, answer);
        forget_sent_letters();
        if (const std::optional<std::string> report = the_watch->take_report()) log_line(*report);
        if (const std::optional<stall::Question> own = the_watch->look(elapsed)) ask_everyone(*own);
    }

    void ask_everyone(const stall::Question& question) {
        for (int rank = 0; rank < ompi_comm_size(MPI_COMM_WORLD); ++rank)
            if (rank != ompi_comm_rank(MPI_COMM_WORLD) && send(rank, question_tag, question)) ++unanswered_;
        // Other pmls complain of a message that nobody took. An attribute is how to act first in MPI_Finalize, while
        // the other ranks still answer, unless they are not to wait for this one there.
        if (deputy_ || ompi_async_mpi_finalize || std::exchange(will_await_answers_, true)) return;
        int key = MPI_KEYVAL_INVALID;
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, await_answers, &key, nullptr);
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
        PMPI_Comm_free_keyval(&key);
    }

    static int await_answers(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*state*/) noexcept {
        for (; instance->unanswered_ > 0; std::this_thread::sleep_for(100us)) opal_progress();
        return MPI_SUCCESS;
    }

    template <typename Letter>
    static bool take(int tag, Letter& letter, int& sender) {
        int found = 0;
        ompi_message_t* message = nullptr;
        ompi_status_public_t status;
        if (MCA_PML_CALL(improbe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &found, &message, &status)) != OMPI_SUCCESS ||
            found == 0)
            return false;
        sender = status.MPI_SOURCE;
        return MCA_PML_CALL(mrecv(&letter, sizeof letter, MPI_BYTE, &message, &status)) == OMPI_SUCCESS;
    }

    template <typename Letter>
    static bool send(int rank, int tag, const Letter& letter) {
        Outgoing& copy =
            outgoing.emplace_back(Outgoing{{reinterpret_cast<const char*>(&letter), sizeof letter}, nullptr});
        if (MCA_PML_CALL(isend(copy.bytes.data(), sizeof letter, MPI_BYTE, rank, tag, MCA_PML_BASE_SEND_STANDARD,
                               MPI_COMM_WORLD, &copy.request)) == OMPI_SUCCESS)
            return true;
        outgoing.pop_back();
        return false;
    }

    static void forget_sent_letters() {
        outgoing.remove_if([](Outgoing& sent) {
            return REQUEST_COMPLETE(sent.request) && ompi_request_free(&sent.request) == OMPI_SUCCESS;
        });
    }

    static inline Inquiries* instance = nullptr;
    static inline std::list<Outgoing> outgoing;  // the pml may read these until it is finalized

    std::optional<Deputy> deputy_;
    std::atomic<std::chrono::nanoseconds> last_look_ = host::coarse_time();
    std::atomic<bool> is_looking_ = false;
    int unanswered_ = 0;
    bool will_await_answers_ = false;
};

void prepare_watch(const Settings& settings) {
    stall_patience = settings.stall_report;
    the_watch = new stall::Watch(static_cast<int>(OPAL_PROC_MY_NAME.vpid), ompi_proc_world_size(), stall_patience,
                                 longest_gap + 2 * deputy_period());
}

std::shared_ptr<Inquiries> join_inquiries() {
    return stall_patience == Duration() ? nullptr : std::make_shared<Inquiries>();
}

WatchedLedger::WatchedLedger(ompi_communicator_t* communicator, uint64_t series)
    : communicator_(communicator), account_(the_watch->open(identity_of(communicator, series), *this)) {}

WatchedLedger::~WatchedLedger() { the_watch->close(account_); }

stall::Name WatchedLedger::name() const {
    stall::Name name{};
    const std::string_view given(communicator_->c_name, strnlen(communicator_->c_name, name.size()));
    std::ranges::copy(given.empty() ? "a communicator without a name" : given, name.begin());
    return name;
}

std::vector<int> WatchedLedger::job_ranks() const {
    std::vector<int> ranks(ompi_comm_size(communicator_));
    for (int rank = 0; rank < std::ssize(ranks); ++rank) {
        const opal_process_name_t name = ompi_group_get_proc_name(communicator_->c_local_group, rank);
        ranks[rank] = name.jobid == ompi_proc_local()->super.proc_name.jobid ? static_cast<int>(name.vpid) : -1;
    }
    return ranks;
}

}  // namespace yuba::mca::coll
