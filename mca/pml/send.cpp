#include "pml/send.h"

#include "pml/request.h"

namespace yuba::mca::pml {
namespace {

using endpoint::Endpoint;
using endpoint::Envelope;
using endpoint::Peer;
using Mode = mca_pml_base_send_mode_t;

endpoint::Until until_for(Mode mode) {
    return mode == MCA_PML_BASE_SEND_SYNCHRONOUS ? endpoint::Until::matched : endpoint::Until::reusable;
}

bool try_send(const TypedData& data, Peer& peer, const Envelope& envelope, Mode mode) {
    return mode != MCA_PML_BASE_SEND_SYNCHRONOUS && data.is_one_block() &&
           the_endpoint->try_send(peer, envelope, data.block());
}

// A message that leaves from its copy in the buffer that the program attached.
class BufferedSend final : public endpoint::Send {
public:
    [[gnu::noinline]] static int start(const TypedData& data, Peer& peer, const Envelope& envelope) {
        auto send = std::make_unique<BufferedSend>();
        if (data.size() != 0) {
            void* room = mca_pml_base_bsend_request_alloc_buf(data.size());
            // Failing made progress, which may have freed some.
            if (room == nullptr) room = mca_pml_base_bsend_request_alloc_buf(data.size());
            if (room == nullptr) return MPI_ERR_BUFFER;
            send->buffer = link::Buffer::at(room, data.size());
            Convertor(data, Direction::send).pack({send->buffer.base, data.size()});
        }
        send->peer = &peer;
        send->envelope = envelope;
        send->unattended = true;
        BufferedSend& started = *send.release();
        if (!the_endpoint->send(started)) return MPI_SUCCESS;
        const int error = error_of(started.status);
        started.on_finished();
        return error;
    }

private:
    void on_finished() noexcept override {
        if (buffer.size != 0) mca_pml_base_bsend_request_free(buffer.base);
        delete this;
    }
};

class SendRequest final : public Request<SendRequest>, endpoint::Send {
public:
    SendRequest& to(Peer& receiver, const Envelope& addressing, Mode mode) {
        peer = &receiver;
        envelope = addressing;
        until = until_for(mode);
        mode_ = mode;
        return *this;
    }

    [[gnu::flatten]] int start() {
        if (mode_ == MCA_PML_BASE_SEND_BUFFERED) {
            if (const int error = BufferedSend::start(data_, *peer, envelope); error != MPI_SUCCESS) return error;
            begin();
            end(MPI_SUCCESS);
            return MPI_SUCCESS;
        }
        // As in MPI_Isend, which has tried this already.
        if (req_persistent && Endpoint::is_local(*peer) && try_send(data_, *peer, envelope, mode_)) {
            begin();
            end(MPI_SUCCESS);
            return MPI_SUCCESS;
        }
        buffer = view_.open(data_, Direction::send);
        begin();
        if (the_endpoint->send(*this)) on_finished();
        return MPI_SUCCESS;
    }

    // MPI lets a cancelled send complete instead.
    void cancel() {}

private:
    void on_finished() noexcept override {
        view_.close(Direction::send);
        end(error_of(status));
    }

    Mode mode_ = MCA_PML_BASE_SEND_STANDARD;
};

[[gnu::noinline]] int send_and_wait(TypedData data, Peer& peer, const Envelope& envelope, Mode mode) {
    if (mode == MCA_PML_BASE_SEND_BUFFERED) return BufferedSend::start(data, peer, envelope);
    DataView view;
    Awaited<endpoint::Send> send;
    send.buffer = view.open(data, Direction::send);
    send.peer = &peer;
    send.envelope = envelope;
    send.until = until_for(mode);
    return send.finish(the_endpoint->send(send));
}

}  // namespace

[[gnu::flatten]] int send(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, Mode mode,
                          ompi_communicator_t* communicator) noexcept {
    return entry_point([&] {
        const auto data = TypedData::of(base, count, type);
        Peer& peer = peer_of(communicator, rank);
        const Envelope envelope = envelope_of(communicator, tag);
        return try_send(data, peer, envelope, mode) ? MPI_SUCCESS : send_and_wait(data, peer, envelope, mode);
    });
}

[[gnu::flatten]] int isend(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, Mode mode,
                           ompi_communicator_t* communicator, ompi_request_t** handle) noexcept {
    return entry_point([&] {
        const auto data = TypedData::of(base, count, type);
        Peer& peer = peer_of(communicator, rank);
        const Envelope envelope = envelope_of(communicator, tag);
        // Between hosts the message may be gathered with the next, and it is the wait on its request that flushes it.
        if (Endpoint::is_local(peer) && try_send(data, peer, envelope, mode)) {
            *handle = &ompi_request_empty;
            return MPI_SUCCESS;
        }
        return SendRequest::create(data, communicator, false).to(peer, envelope, mode).launch(handle);
    });
}

int isend_init(const void* base, size_t count, ompi_datatype_t* type, int rank, int tag, Mode mode,
               ompi_communicator_t* communicator, ompi_request_t** handle) noexcept {
    return entry_point([&] {
        Peer& peer = peer_of(communicator, rank);
        *handle = &SendRequest::create(TypedData::of(base, count, type), communicator, true)
                       .to(peer, envelope_of(communicator, tag), mode);
        return MPI_SUCCESS;
    });
}

void free_spare_sends() { SendRequest::free_spares(); }

}  // namespace yuba::mca::pml
