#include "pml/receive.h"

#include "pml/request.h"

namespace yuba::mca::pml {
namespace {

using endpoint::Message;
using endpoint::Pattern;

// Field by field, since a wide load of what was just stored in parts would stall.
void aim(endpoint::Receive& receive, const Pattern& pattern) {
    receive.pattern = {pattern.source, pattern.key, pattern.ignore, pattern.space};
}

// Takes the claimed message, or else the first that fits the receive's pattern.
bool start_receive(endpoint::Receive& receive, Message* claimed) {
    return claimed != nullptr ? the_endpoint->receive(*claimed, receive) : the_endpoint->receive(receive);
}

class ReceiveRequest final : public Request<ReceiveRequest>, endpoint::Receive {
public:
    ReceiveRequest& from(const Pattern& wanted, Message* claimed = nullptr) {
        aim(*this, wanted);
        claimed_ = claimed;
        return *this;
    }

    int start() {
        buffer = view_.open(data_, Direction::receive);
        begin();
        if (start_receive(*this, claimed_)) on_finished();
        return MPI_SUCCESS;
    }

    void cancel() { the_endpoint->cancel(*this); }

private:
    [[gnu::flatten]] void on_finished() noexcept override {
        view_.close(Direction::receive);
        if (status == endpoint::Status::cancelled) [[unlikely]] {
            req_status._cancelled = 1;
        } else {
            describe(arrival, received(), &req_status);
        }
        end(error_of(status));
    }

    Message* claimed_ = nullptr;
};

int receive_and_wait(const TypedData& data, const Pattern& pattern, Message* claimed, ompi_status_public_t* status) {
    DataView view;
    Awaited<endpoint::Receive> receive;
    receive.buffer = view.open(data, Direction::receive);
    aim(receive, pattern);
    const int error = receive.finish(start_receive(receive, claimed));
    view.close(Direction::receive);
    describe(receive.arrival, receive.received(), status);
    return error;
}

// Uses up an MPI_Message. Its hold on the communicator ends after `use`.
template <typename Use>
int redeem(ompi_message_t** handle, Use use) {
    ompi_message_t* message = std::exchange(*handle, &ompi_message_null.message);
    auto* claimed = static_cast<Message*>(message->req_ptr);
    ompi_communicator_t* communicator = message->comm;
    ompi_message_return(message);
    const int result = entry_point([&] { return use(claimed, communicator); });
    release(communicator);
    return result;
}

}  // namespace

[[gnu::flatten]] int recv(void* base, size_t count, ompi_datatype_t* type, int source, int tag,
                          ompi_communicator_t* communicator, ompi_status_public_t* status) noexcept {
    return entry_point([&] {
        return receive_and_wait({base, count, type}, pattern_of(communicator, source, tag), nullptr, status);
    });
}

[[gnu::flatten]] int irecv(void* base, size_t count, ompi_datatype_t* type, int source, int tag,
                           ompi_communicator_t* communicator, ompi_request_t** handle) noexcept {
    return entry_point([&] {
        const Pattern pattern = pattern_of(communicator, source, tag);
        return ReceiveRequest::create({base, count, type}, communicator, false).from(pattern).launch(handle);
    });
}

int irecv_init(void* base, size_t count, ompi_datatype_t* type, int source, int tag, ompi_communicator_t* communicator,
               ompi_request_t** handle) noexcept {
    return entry_point([&] {
        const Pattern pattern = pattern_of(communicator, source, tag);
        *handle = &ReceiveRequest::create({base, count, type}, communicator, true).from(pattern);
        return MPI_SUCCESS;
    });
}

int mrecv(void* base, size_t count, ompi_datatype_t* type, ompi_message_t** message,
          ompi_status_public_t* status) noexcept {
    return redeem(message, [&](Message* claimed, ompi_communicator_t* /*communicator*/) {
        return receive_and_wait({base, count, type}, {}, claimed, status);
    });
}

int imrecv(void* base, size_t count, ompi_datatype_t* type, ompi_message_t** message,
           ompi_request_t** handle) noexcept {
    return redeem(message, [&](Message* claimed, ompi_communicator_t* communicator) {
        return ReceiveRequest::create({base, count, type}, communicator, false).from({}, claimed).launch(handle);
    });
}

void free_spare_receives() { ReceiveRequest::free_spares(); }

}  // namespace yuba::mca::pml
