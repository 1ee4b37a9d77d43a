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
    KeyedQueues indexed{};  // of waiting messages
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
// with the number of receives or messages that wait. Both enter a shape's tables only when a search passes over them,
// so traffic that comes in the order expected is never hashed.
class Matcher {
public:
    // Removes and returns the earliest posted receive that accepts the message.
    Receive* take_receive(const Arrival& arrival) {
        if (indexed_receives_ == 0 && !fresh_receives_.empty()) [[likely]] {
            Receive& first = fresh_receives_.front();
            if (accepts(first.pattern, arrival.envelope.key, arrival.source) && !first.is_divisible) [[likely]] {
                fresh_receives_.pop_front();
                first.is_posted = false;
                return &first;
            }
        }
        return search(arrival.envelope.key, arrival.source, arrival.size);
    }

    void post(Receive& receive) {
        receive.is_posted = true;
        receive.indexed_in = nullptr;
        fresh_receives_.push_back(receive);
    }
    void withdraw(Receive& receive);

    [[nodiscard]] size_t receive_count() const { return fresh_receives_.size() + indexed_receives_; }
    // In the order posted.
    [[nodiscard]] std::vector<Receive*> receives();

    // The earliest waiting message that the pattern accepts.
    Message* find_message(const Pattern& pattern) { return waiting_.empty() ? nullptr : search(pattern); }
    void add(Message& message);
    void remove(Message& message);
    [[nodiscard]] std::vector<Message*> messages();

private:
    static bool accepts(const Pattern& pattern, uint64_t key, const Peer* source) {
        return ((pattern.key ^ key) & ~pattern.ignore) == 0 && (pattern.source == source || pattern.source == nullptr);
    }

    Shape& shape_of(const Pattern& pattern);
    Shape& add_shape(const Pattern& pattern);
    Receive* search(uint64_t key, const Peer* source, size_t size);
    Receive* search_indexed(uint64_t key, const Peer* source);
    void index(Receive& receive);
    Message* search(const Pattern& pattern);
    Message* after(Message& message);
    template <typename Predicate>
    void unindex_if(Message& message, Predicate predicate);

    boost::intrusive::list<Receive> fresh_receives_;  // all later than the indexed ones
    size_t indexed_receives_ = 0;
    List<Message> waiting_;
    std::vector<std::unique_ptr<Shape>> shapes_;
    uint64_t indexings_ = 0;
    Pool<IndexEntry> entries_;
};

}  // namespace yuba::endpoint
