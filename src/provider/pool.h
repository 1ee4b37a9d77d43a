#pragma once

#include <deque>
#include <utility>
#include <vector>

namespace yuba::provider {

// Objects at fixed addresses that are used again and again. It allocates only when all are in use.
template <typename Item>
class Pool {
public:
    // An item as it was given back, or else a new one made from `args`.
    template <typename... Args>
    Item& take(Args&&... args) {
        if (free_.empty()) [[unlikely]] {
            // Room for every item, so that giving one back cannot fail.
            if (free_.capacity() == items_.size()) free_.reserve(2 * items_.size() + 1);
            return items_.emplace_back(std::forward<Args>(args)...);
        }
        Item& item = *free_.back();
        free_.pop_back();
        return item;
    }

    void give_back(Item& item) noexcept { free_.push_back(&item); }

private:
    std::deque<Item> items_;
    std::vector<Item*> free_;
};

}  // namespace yuba::provider
