#pragma once

#include <cstdint>
#include <vector>

namespace yuba::endpoint {

// Small numbers by which a peer names our operations. Unlike a pointer, such a number can be checked. 0 names none.
template <typename T>
class Handles {
public:
    void assign(T& operation) {
        if (free_.empty()) {
            free_.push_back(static_cast<uint32_t>(table_.size()));
            table_.push_back(nullptr);
        }
        operation.handle = free_.back();
        free_.pop_back();
        table_[operation.handle] = &operation;
    }

    void release(T& operation) {
        if (operation.handle == 0) return;
        table_[operation.handle] = nullptr;
        free_.push_back(operation.handle);
        operation.handle = 0;
    }

    [[nodiscard]] bool empty() const { return free_.size() + 1 == table_.size(); }
    [[nodiscard]] T* find(uint32_t handle) const { return handle < table_.size() ? table_[handle] : nullptr; }

    // `visit` may release what it is given.
    template <typename Visit>
    void for_each(Visit visit) {
        for (T* operation : table_) {
            if (operation != nullptr) visit(*operation);
        }
    }

private:
    std::vector<T*> table_{nullptr};
    std::vector<uint32_t> free_;
};

}  // namespace yuba::endpoint
