#pragma once

#include <boost/intrusive/list.hpp>
#include <cstdint>

#include "endpoint/keyed_queues.h"
#include "link/buffer.h"

namespace yuba::endpoint {

using link::Buffer;
using link::Scattered;

struct Peer;
struct Message;
struct Shape;

using ListHook = boost::intrusive::list_base_hook<boost::intrusive::link_mode<boost::intrusive::normal_link>>;
template <typename T>
using List = boost::intrusive::list<T, boost::intrusive::constant_time_size<false>>;

inline constexpr uint64_t max_message_size = (uint64_t{1} << 48) - 1;

// Messages of one space never match receives of the other.
enum class Space : uint8_t { tagged, untagged };

// What travels with a message besides its bytes.
struct Envelope {
    uint64_t key = 0;
    uint32_t data = 0;  // handed to the receiver, not matched
    bool has_data = false;
    Space space = Space::tagged;
    uint8_t hints = 0;  // frame flags that only the link heeds
};

// The messages that a receive or a probe accepts.
struct Pattern {
    Peer* source = nullptr;  // null accepts any
    uint64_t key = 0;
    uint64_t ignore = 0;  // bits of the key that need not agree
    Space space = Space::tagged;
};

// The message that a receive or a probe found.
struct Arrival {
    Peer* source = nullptr;
    Envelope envelope;
    size_t size = 0;  // as sent, even if the buffer is shorter
};

enum class Status : uint8_t { ok, truncated, cancelled, peer_lost, refused };

// A transfer. Its caller owns it, and leaves it and its buffer alone until it has finished; then it may be used again.
class Operation : public ListHook {
public:
    // Called from Endpoint::progress, with the endpoint released: it may call the endpoint and destroy the operation.
    virtual void on_finished() noexcept = 0;

    Buffer buffer;
    Status status = Status::ok;
    bool for_errand = false;  // the background thread may call on_finished too; see errand.h

    // The rest, here and below, is the engine's.
    size_t moved = 0;     // bytes so far
    size_t to_move = 0;   // bytes in all, after truncation
    uint32_t handle = 0;  // what the peer calls this operation

protected:
    ~Operation() = default;
};

inline void announce(List<Operation>& finished) {
    while (!finished.empty()) {
        Operation& operation = finished.front();
        finished.pop_front();
        operation.on_finished();
    }
}

// When a send finishes.
enum class Until : uint8_t {
    reusable,   // its buffer may be overwritten
    delivered,  // the peer's endpoint holds it
    matched,    // a receive has taken it
};

class Send : public Operation {
public:
    Peer* peer = nullptr;
    Envelope envelope;
    Until until = Until::reusable;
    bool unattended = false;  // nobody will wait for it, so the background thread must see it through

    enum class Stage : uint8_t { queued, sending_eagerly, awaiting_grant, sending_granted, awaiting_acknowledgement };
    Stage stage = Stage::queued;
    uint32_t receive_handle = 0;
    uint64_t acknowledgement_mark = 0;

protected:
    ~Send() = default;
};

class Receive : public Operation, public KeyedNode {
public:
    Pattern pattern;
    Arrival arrival;  // set when it finishes as ok or truncated

    [[nodiscard]] size_t received() const { return moved; }

    // A divisible receive stays posted for as long as `split_off` returns another to take the message, which needs no
    // pattern. That is called inside the endpoint, possibly on its background thread.
    bool is_divisible = false;
    virtual Receive* split_off(size_t /*size*/) noexcept { return nullptr; }

    bool is_posted = false;
    Shape* indexed_in = nullptr;
    uint64_t posting_order = 0;

protected:
    ~Receive() = default;
};

}  // namespace yuba::endpoint
