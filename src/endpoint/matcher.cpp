#include "endpoint/matcher.h"

#include <algorithm>

namespace yuba::endpoint {
namespace {

// Past this, a new shape replaces one that has no receives.
constexpr size_t shapes_kept = 12;
// So few receives are quicker to look through again than to hash.
constexpr size_t few_receives = 24;

}  // namespace

template <typename Predicate>
void Matcher::unindex_if(Message& message, Predicate predicate) {
    for (IndexEntry** place = &message.index_entries; *place != nullptr;) {
        IndexEntry& entry = **place;
        if (predicate(entry)) {
            *place = entry.next_of_message;
            entry.shape->indexed.remove(entry);
            entries_.destroy(entry);
        } else {
            place = &entry.next_of_message;
        }
    }
}

Receive* Matcher::search(uint64_t key, const Peer* source, size_t size) {
    Receive* found = indexed_receives_ == 0 ? nullptr : search_indexed(key, source);
    const bool are_many = fresh_receives_.size() > few_receives;
    for (auto next = fresh_receives_.begin(); found == nullptr && next != fresh_receives_.end();) {
        Receive& receive = *next++;
        if (accepts(receive.pattern, key, source)) {
            found = &receive;
        } else if (are_many) {
            index(receive);
        }
    }
    if (found == nullptr) return nullptr;
    if (Receive* part = found->is_divisible ? found->split_off(size) : nullptr) return part;
    withdraw(*found);
    return found;
}

Receive* Matcher::search_indexed(uint64_t key, const Peer* source) {
    Receive* earliest = nullptr;
    for (const auto& shape : shapes_) {
        if (shape->posted.empty()) continue;
        auto* receive = static_cast<Receive*>(shape->posted.oldest(shape->key_of(key, source)));
        if (receive != nullptr && (earliest == nullptr || receive->posting_order < earliest->posting_order)) {
            earliest = receive;
        }
    }
    return earliest;
}

void Matcher::index(Receive& receive) {
    Shape& shape = shape_of(receive.pattern);
    fresh_receives_.erase(fresh_receives_.iterator_to(receive));
    receive.key = shape.key_of(receive.pattern.key, receive.pattern.source);
    receive.indexed_in = &shape;
    receive.posting_order = ++indexings_;
    ++indexed_receives_;
    shape.posted.push(receive);
}

void Matcher::withdraw(Receive& receive) {
    receive.is_posted = false;
    if (receive.indexed_in == nullptr) {
        fresh_receives_.erase(fresh_receives_.iterator_to(receive));
    } else {
        receive.indexed_in->posted.remove(receive);
        --indexed_receives_;
    }
}

Shape& Matcher::shape_of(const Pattern& pattern) {
    for (const auto& shape : shapes_) {
        if (shape->ignore == pattern.ignore && shape->any_source == (pattern.source == nullptr)) return *shape;
    }
    return add_shape(pattern);
}

Shape& Matcher::add_shape(const Pattern& pattern) {
    const auto unused = std::ranges::find_if(shapes_, [](const auto& shape) { return shape->posted.empty(); });
    if (shapes_.size() >= shapes_kept && unused != shapes_.end()) {
        for (Message& message : waiting_) {
            unindex_if(message, [&](const IndexEntry& entry) { return entry.shape == unused->get(); });
        }
        shapes_.erase(unused);
    }
    Shape& shape = *shapes_.emplace_back(new Shape{.ignore = pattern.ignore, .any_source = pattern.source == nullptr});
    if (!waiting_.empty()) shape.first_unindexed = &waiting_.front();
    return shape;
}

Message* Matcher::after(Message& message) {
    const auto next = std::next(waiting_.iterator_to(message));
    return next == waiting_.end() ? nullptr : &*next;
}

Message* Matcher::search(const Pattern& pattern) {
    Shape& shape = shape_of(pattern);
    const MatchKey wanted = shape.key_of(pattern.key, pattern.source);
    if (!shape.indexed.empty()) {
        if (KeyedNode* entry = shape.indexed.oldest(wanted)) return static_cast<IndexEntry*>(entry)->message;
    }
    for (; shape.first_unindexed != nullptr; shape.first_unindexed = after(*shape.first_unindexed)) {
        Message& message = *shape.first_unindexed;
        const MatchKey key = shape.key_of(message.arrival);
        if (key == wanted) return &message;
        IndexEntry& entry = entries_.create();
        entry.key = key;
        entry.shape = &shape;
        entry.message = &message;
        entry.next_of_message = std::exchange(message.index_entries, &entry);
        shape.indexed.push(entry);
    }
    return nullptr;
}

void Matcher::add(Message& message) {
    waiting_.push_back(message);
    for (const auto& shape : shapes_) {
        if (shape->first_unindexed == nullptr) shape->first_unindexed = &message;
    }
}

void Matcher::remove(Message& message) {
    unindex_if(message, [](const IndexEntry& /*entry*/) { return true; });
    for (const auto& shape : shapes_) {
        if (shape->first_unindexed == &message) shape->first_unindexed = after(message);
    }
    waiting_.erase(waiting_.iterator_to(message));
}

std::vector<Receive*> Matcher::receives() {
    std::vector<Receive*> found;
    for (const auto& shape : shapes_) {
        shape->posted.for_each([&](KeyedNode& node) { found.push_back(static_cast<Receive*>(&node)); });
    }
    std::ranges::sort(found, {}, &Receive::posting_order);
    for (Receive& receive : fresh_receives_) found.push_back(&receive);
    return found;
}

std::vector<Message*> Matcher::messages() {
    std::vector<Message*> found;
    for (Message& message : waiting_) found.push_back(&message);
    return found;
}

}  // namespace yuba::endpoint
