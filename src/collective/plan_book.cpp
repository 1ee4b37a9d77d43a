#include "collective/plan_book.h"

#include <boost/container_hash/hash.hpp>

namespace yuba::collective {
namespace {

constexpr size_t greatest_weight = size_t{4} << 20;

// Roughly its bytes.
size_t weight_of(const Recipe& recipe) {
    constexpr size_t overhead = 4096;
    size_t weight = overhead + (recipe.call.input_blocks.size() + recipe.call.output_blocks.size()) * 32;
    for (const auto& lane : recipe.plan.lanes) weight += lane.size() * sizeof(schedule::Step);
    return weight;
}

}  // namespace

size_t PlanBook::Hash::operator()(const schedule::Call& call) const {
    size_t hash = quick_hash(call);
    for (const schedule::Block& block : call.input_blocks) boost::hash_combine(hash, block.size);
    for (const schedule::Block& block : call.output_blocks) boost::hash_combine(hash, block.size);
    return hash;
}

std::shared_ptr<const Recipe> PlanBook::recipe_for(const schedule::Call& call) {
    if (const auto known = by_call_.find(call); known != by_call_.end()) {
        by_last_use_.splice(by_last_use_.end(), by_last_use_, known->second);
        return *known->second;
    }
    auto recipe =
        std::make_shared<Recipe>(Recipe{call, schedule::extent_of(call), schedule::window_of(layout_, call), {}});
    if (!recipe->has_passes()) recipe->plan = schedule::make_plan(layout_, call);
    for (; weight_ > greatest_weight; by_last_use_.pop_front()) {
        weight_ -= weight_of(*by_last_use_.front());
        by_call_.erase(by_last_use_.front()->call);
    }
    weight_ += weight_of(*recipe);
    by_call_.emplace(recipe->call, by_last_use_.insert(by_last_use_.end(), recipe));
    return recipe;
}

}  // namespace yuba::collective
