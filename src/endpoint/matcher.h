#pragma once

#include <boost/intrusive/list.hpp>
#include <memory>
#include <vector>

#include "base/pool.h"
#include "endpoint/message.h"
#include "endpoint/operation.h"

namespace yuba::endpoint {

// The patterns that ignore the same things. Within one shape, matching is equality of keys, so it can be hashed.
struct Shape {
    uint64_t ignore;
    bool any_source;

    KeyedQueues posted{};
    // Waiting messages enter the index only when a search of this shape passes over them, so that messages received
    // in the order they came are never hashed.
    KeyedQueues indexed{};
    Message* first_unindexed = nullptr;

    [[nodiscard]] MatchKey key_of(uint64_t key, const Peer* source) const {
        return {key & ~ignore, any_source ? nullptr : source};
    }
    [[nodiscard]] MatchKey key_of(const Arrival& arrival) const { return key_of(arrival.envelope.key, arrival.source); }
};

struct IndexEntry : KeyedNode {
    Shape* shape;
    Message* message;
    IndexEntry* next_of_message;
};

// Pairs messages with receives by key. Its cost grows with the number of shapes in use, of which MPI has four, and not
// with the number of receives or messages that wait.
class Matcher {
public:
    // Removes and returns the earliest posted receive that accepts the message.
    Receive* take_receive(const Arrival& arrival) {
        Receive* earliest = nullptr;
        for (const auto& shape : shapes_) {
            if (shape->posted.empty()) continue;
            auto* receive = static_cast<Receive*>(shape->posted.oldest(shape->key_of(arrival)));
            if (receive != nullptr && (earliest == nullptr || receive->posting_order < earliest->posting_order)) {
                earliest = receive;
            }
        }
        if (earliest != nullptr) withdraw(*earliest);
        return earliest;
    }

    void post(Receive& receive) {
        Shape& shape = shape_of(receive.pattern);
        receive.key = shape.key_of(receive.pattern.key, receive.pattern.source);
        receive.posted_in = &shape;
        receive.posting_order = ++postings_;
        shape.posted.push(receive);
        ++posted_count_;
    }

    void withdraw(Receive& receive) {
        std::exchange(receive.posted_in, nullptr)->posted.remove(receive);
        --posted_count_;
    }

    [[nodiscard]] bool has_receives() const { return posted_count_ != 0; }
    // In the order posted.
    [[nodiscard]] std::vector<Receive*> receives() const;

    // The earliest waiting message that the pattern accepts.
    Message* find_message(const Pattern& pattern) { return waiting_.empty() ? nullptr : search(pattern); }
    void add(Message& message);
    void remove(Message& message);
    [[nodiscard]] std::vector<Message*> messages();

private:
    Shape& shape_of(const Pattern& pattern) {
        for (const auto& shape : shapes_) {
            if (shape->ignore == pattern.ignore && shape->any_source == (pattern.source == nullptr)) return *shape;
        }
        return add_shape(pattern);
    }
    Shape& add_shape(const Pattern& pattern);
    Message* search(const Pattern& pattern);
    Message* after(Message& message);
    template <typename Predicate>
    void unindex_if(Message& message, Predicate predicate);

    std::vector<std::unique_ptr<Shape>> shapes_;
    size_t posted_count_ = 0;
    uint64_t postings_ = 0;
    boost::intrusive::list<Message, boost::intrusive::constant_time_size<false>> waiting_;
    Pool<IndexEntry> entries_;
};

}  // namespace yuba::endpoint
