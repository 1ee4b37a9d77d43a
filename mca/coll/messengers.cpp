#include "coll/messengers.h"

#include <atomic>

#include "common/engine.h"
#include "link/frame.h"

namespace yuba::mca::coll {
namespace {

using collective::LostRank;
using collective::Messenger;

// Open MPI's own collectives use the upper half of the negative tags, and a few more.
int first_tag() { return -(mca_pml.pml_max_tag / 2) - 2048; }

class PmlMessenger final : public Messenger {
public:
    explicit PmlMessenger(ompi_communicator_t* communicator) : communicator_(communicator) {}

    Ticket start_send(int rank, int tag, std::span<const std::byte> bytes, bool /*is_frugal*/) override {
        ompi_request_t* request = nullptr;
        if (MCA_PML_CALL(isend(bytes.data(), bytes.size(), MPI_BYTE, rank, first_tag() - tag,
                               MCA_PML_BASE_SEND_STANDARD, communicator_, &request)) != OMPI_SUCCESS) {
            throw LostRank(rank);
        }
        return request;
    }

    Ticket start_receive(int rank, int tag, std::span<std::byte> room) override {
        ompi_request_t* request = nullptr;
        if (MCA_PML_CALL(irecv(room.data(), room.size(), MPI_BYTE, rank, first_tag() - tag, communicator_, &request)) !=
            OMPI_SUCCESS) {
            throw LostRank(rank);
        }
        return request;
    }

    State reap(Ticket ticket) override {
        auto* request = static_cast<ompi_request_t*>(ticket);
        if (!REQUEST_COMPLETE(request)) return State::pending;
        opal_atomic_rmb();
        const int error = request->req_status.MPI_ERROR;
        ompi_request_free(&request);
        if (error == MPI_SUCCESS) return State::finished;
        return error == MPI_ERR_TRUNCATE ? State::truncated : State::lost;
    }

    void cancel_receive(Ticket ticket) override { ompi_request_cancel(static_cast<ompi_request_t*>(ticket)); }

private:
    ompi_communicator_t* communicator_;
};

// Once it has met a rank, it calls nothing of Open MPI's for it, so the background thread may use it.
class EndpointMessenger final : public Messenger {
public:
    explicit EndpointMessenger(ompi_communicator_t* communicator) : communicator_(communicator) {}

    Ticket start_send(int rank, int tag, std::span<const std::byte> bytes, bool is_frugal) override {
        endpoint::Peer& peer = peer_at(rank);
        endpoint::Envelope envelope{.key = key_of(communicator_, first_tag() - tag)};
        if (is_frugal) envelope.hints = link::frugal;
        if (pml_endpoint()->try_send(peer, envelope, bytes)) return nullptr;
        auto send = std::make_unique<Tracked<endpoint::Send>>(const_cast<std::byte*>(bytes.data()), bytes.size());
        send->peer = &peer;
        send->envelope = envelope;
        if (pml_endpoint()->send(*send)) send->on_finished();
        return static_cast<Outcome*>(send.release());
    }

    Ticket start_receive(int rank, int tag, std::span<std::byte> room) override {
        auto receive = std::make_unique<Tracked<endpoint::Receive>>(room.data(), room.size());
        receive->pattern = {.source = &peer_at(rank), .key = key_of(communicator_, first_tag() - tag)};
        if (pml_endpoint()->receive(*receive)) receive->on_finished();
        return static_cast<Outcome*>(receive.release());
    }

    State reap(Ticket ticket) override {
        auto* outcome = static_cast<Outcome*>(ticket);
        const State state = outcome->state.load(std::memory_order_acquire);
        if (state != State::pending) delete outcome;
        return state;
    }

    void cancel_receive(Ticket ticket) override {
        auto& receive = static_cast<Tracked<endpoint::Receive>&>(*static_cast<Outcome*>(ticket));
        if (receive.state == State::pending) pml_endpoint()->cancel(receive);
    }

    void meet(std::span<const int> ranks) override {
        for (const int rank : ranks) peer_at(rank);
    }

private:
    struct Outcome {
        virtual ~Outcome() = default;
        std::atomic<State> state = State::pending;
    };

    template <typename Transfer>
    struct Tracked final : Outcome, Transfer {
        Tracked(std::byte* bytes, size_t size) {
            this->buffer = {bytes, size};
            this->for_errand = true;
        }
        void on_finished() noexcept override {
            const State failure = this->status == endpoint::Status::truncated ? State::truncated : State::lost;
            state.store(this->status == endpoint::Status::ok ? State::finished : failure, std::memory_order_release);
        }
    };

    endpoint::Peer& peer_at(int rank) {
        // MPI_Finalize closes the endpoint even if the program has left a collective unfinished.
        if (pml_endpoint() == nullptr) throw LostRank(rank);
        return peer_of(communicator_, rank);
    }

    ompi_communicator_t* communicator_;
};

}  // namespace

std::unique_ptr<Messenger> make_messenger(ompi_communicator_t* communicator) {
    if (pml_endpoint() != nullptr) return std::make_unique<EndpointMessenger>(communicator);
    return std::make_unique<PmlMessenger>(communicator);
}

int tag_count() { return mca_pml.pml_max_tag + first_tag(); }

}  // namespace yuba::mca::coll
