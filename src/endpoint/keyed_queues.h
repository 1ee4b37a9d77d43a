#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace yuba::endpoint {

struct MatchKey {
    uint64_t bits = 0;
    const void* source = nullptr;
    bool operator==(const MatchKey&) const = default;
};

// A member of KeyedQueues.
struct KeyedNode {
    MatchKey key;
    KeyedNode* next_key;  // in the bucket; meaningful only in a queue's oldest node
    KeyedNode* younger;   // the nodes of one key form a circle
    KeyedNode* older;
};

// An intrusive hash table with one first-in, first-out queue for each key. Only a queue's oldest node stands in its
// bucket, so a deep queue does not slow the search for another key.
class KeyedQueues {
public:
    [[nodiscard]] bool empty() const { return keys_ == 0; }

    KeyedNode* oldest(const MatchKey& key) { return *place_of(key); }

    void push(KeyedNode& node) {
        KeyedNode** place = place_of(node.key);
        if (KeyedNode* oldest = *place) {
            node.younger = oldest;
            node.older = oldest->older;
            node.older->younger = oldest->older = &node;
            return;
        }
        node.next_key = nullptr;
        node.younger = node.older = *place = &node;
        if (++keys_ * 2 > buckets_.size()) [[unlikely]]
            grow();
    }

    void remove(KeyedNode& node) {
        KeyedNode** place = place_of(node.key);
        if (node.younger == &node) {
            *place = node.next_key;
            --keys_;
            return;
        }
        node.older->younger = node.younger;
        node.younger->older = node.older;
        if (*place == &node) {
            node.younger->next_key = node.next_key;
            *place = node.younger;
        }
    }

    template <typename Visit>
    void for_each(Visit visit) const {
        for (KeyedNode* oldest : buckets_) {
            for (; oldest != nullptr; oldest = oldest->next_key) {
                KeyedNode* node = oldest;
                do visit(*node);
                while ((node = node->younger) != oldest);
            }
        }
    }

private:
    static constexpr unsigned initial_bits = 6;

    KeyedNode** place_of(const MatchKey& key) {
        constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
        constexpr uint64_t source_spread = 0xc2b2ae3d27d4eb4f;
        const uint64_t hash = key.bits * golden_ratio + reinterpret_cast<uintptr_t>(key.source) * source_spread;
        KeyedNode** place = &buckets_[hash >> shift_];
        while (*place != nullptr && (*place)->key != key) place = &(*place)->next_key;
        return place;
    }

    [[gnu::noinline]] void grow() {
        std::vector<KeyedNode*> old(buckets_.size() * 2);
        old.swap(buckets_);
        --shift_;
        for (KeyedNode* next : old) {
            while (KeyedNode* node = next) {
                next = node->next_key;
                node->next_key = nullptr;
                *place_of(node->key) = node;
            }
        }
    }

    std::vector<KeyedNode*> buckets_ = std::vector<KeyedNode*>(size_t{1} << initial_bits);
    unsigned shift_ = 64 - initial_bits;
    size_t keys_ = 0;
};

}  // namespace yuba::endpoint
