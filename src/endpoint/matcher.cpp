#include "endpoint/matcher.h"

#include <algorithm>

namespace yuba::endpoint {
namespace {

// Past this, a new shape replaces one that has no receives.
constexpr size_t shapes_kept = 12;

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

std::vector<Receive*> Matcher::receives() const {
    std::vector<Receive*> found;
    for (const auto& shape : shapes_) {
        shape->posted.for_each([&](KeyedNode& node) { found.push_back(static_cast<Receive*>(&node)); });
    }
    std::ranges::sort(found, {}, &Receive::posting_order);
    return found;
}

std::vector<Message*> Matcher::messages() {
    std::vector<Message*> found;
    for (Message& message : waiting_) found.push_back(&message);
    return found;
}

}  // namespace yuba::endpoint
