#pragma once

#include <list>
#include <memory>
#include <unordered_map>

#include "schedule/planner.h"

namespace yuba::collective {

// How to run one call.
struct Recipe {
    schedule::Call call;
    size_t extent;
    size_t window;
    schedule::Plan plan;  // empty if the call takes several passes, each with a recipe of its own

    [[nodiscard]] bool has_passes() const { return extent > window; }
};

// Leaves the lists of blocks out, to be quick.
inline size_t quick_hash(const schedule::Call& call) {
    const size_t kind = static_cast<size_t>(call.collective) * 3 + static_cast<size_t>(call.root);
    return kind + (call.bytes * 0x9e3779b97f4a7c15 >> 40U);
}

// The recipes that a layout's ranks have used lately.
class PlanBook {
public:
    explicit PlanBook(const schedule::Layout& layout) : layout_(layout) {}

    std::shared_ptr<const Recipe> recipe_for(const schedule::Call& call);

private:
    using Recipes = std::list<std::shared_ptr<const Recipe>>;
    struct Hash {
        size_t operator()(const schedule::Call& call) const;
    };

    const schedule::Layout& layout_;
    Recipes by_last_use_;
    std::unordered_map<std::reference_wrapper<const schedule::Call>, Recipes::iterator, Hash,
                       std::equal_to<schedule::Call>>  // NOLINT(modernize-use-transparent-functors): it must convert
        by_call_;
    size_t weight_ = 0;
};

}  // namespace yuba::collective
