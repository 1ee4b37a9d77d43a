#include "schedule/builder.h"

#include <algorithm>

#include "schedule/lanes.h"

namespace yuba::schedule {

Region Builder::scratch(size_t bytes) {
    constexpr size_t alignment = 64;
    const size_t offset = (plan_.scratch_size + alignment - 1) / alignment * alignment;
    if (bytes != 0) plan_.scratch_size = offset + bytes;
    return {Space::scratch, static_cast<ptrdiff_t>(offset), bytes};
}

void Builder::add(Step step) {
    step.strand = strand_;
    steps_.push_back(step);
}

void Builder::copy(Region target, Region source) {
    if (target.size != 0 && target != source) add({.action = Action::copy, .target = target, .first = source});
}

void Builder::combine(Region target, Region first, Region second) {
    if (target.size != 0) add({.action = Action::combine, .target = target, .first = first, .second = second});
}

void Builder::widen(Region accumulators, Region numbers) {
    if (numbers.size != 0) add({.action = Action::widen, .target = accumulators, .first = numbers});
}

void Builder::round(Region numbers, Region accumulators) {
    if (numbers.size != 0) add({.action = Action::round, .target = numbers, .first = accumulators});
}

void Builder::sum(Region target, Region vectors) {
    if (target.size == 0) return;
    const auto terms = static_cast<uint32_t>(vectors.size / target.size);
    add({.action = Action::sum, .number = terms, .target = target, .first = vectors});
}

Builder::Transfer Builder::send(int rank, Region source) {
    if (source.size == 0) return no_transfer;
    add({.action = Action::send, .is_frugal = is_frugal_, .peer = rank, .number = plan_.transfers, .first = source});
    plan_.peers.push_back(rank);
    return plan_.transfers++;
}

Builder::Transfer Builder::receive(int rank, Region target) {
    if (target.size == 0) return no_transfer;
    add({.action = Action::receive, .peer = rank, .number = plan_.transfers, .target = target});
    plan_.peers.push_back(rank);
    return plan_.transfers++;
}

void Builder::await(Transfer transfer) {
    if (transfer != no_transfer) add({.action = Action::await_transfer, .number = static_cast<uint32_t>(transfer)});
}

Builder::Round Builder::next_round(size_t bytes) {
    const uint32_t number = plan_.rounds++;
    if (bytes <= stamp_line_capacity) return {number, Shelf::stamp_line};
    if (bytes <= notice_capacity) return {number, Shelf::notice};
    return {number, bytes <= piece_capacity ? Shelf::stage : Shelf::none};
}

void Builder::share(Round round, size_t offset, Region source, std::span<const int> audience) {
    if (audience.empty()) return;
    const auto is_it = [&](const std::vector<int>& known) { return std::ranges::equal(known, audience); };
    const auto index = std::ranges::find_if(plan_.audiences, is_it) - plan_.audiences.begin();
    if (index == std::ssize(plan_.audiences)) plan_.audiences.emplace_back(audience.begin(), audience.end());

    const bool continues = !steps_.empty() && steps_.back().posts_round && steps_.back().number == round.number;
    if (continues) steps_.back().posts_round = false;
    plan_.needs_stage |= round.shelf == Shelf::stage;
    steps_.push_back({.action = Action::share,
                      .shelf = round.shelf,
                      .opens_round = !continues,
                      .posts_round = true,
                      .peer = static_cast<int>(index),
                      .number = round.number,
                      .target = {Space::shared, static_cast<ptrdiff_t>(offset), source.size},
                      .first = source});
}

Region Builder::fetch(int member, Round round, size_t offset, size_t bytes) {
    steps_.push_back({.action = Action::fetch,
                      .shelf = round.shelf,
                      .peer = member,
                      .number = round.number,
                      .first = {Space::shared, static_cast<ptrdiff_t>(offset), bytes}});
    return {Space::shared, 0, bytes};
}

// Before each step that may wait for a member, the rounds that are done with are released.
void Builder::add_releases() {
    std::vector<uint32_t> first_needed(steps_.size() + 1, plan_.rounds);
    for (size_t index = steps_.size(); index-- > 0;) {
        const bool reads = steps_[index].action == Action::fetch;
        first_needed[index] = std::min(first_needed[index + 1], reads ? steps_[index].number : plan_.rounds);
    }
    std::vector<Step> steps;
    uint32_t released = 0;
    for (size_t index = 0; index < steps_.size(); ++index) {
        const bool may_wait = steps_[index].action == Action::fetch || steps_[index].opens_round;
        if (may_wait && first_needed[index] > released) {
            released = first_needed[index];
            steps.push_back({.action = Action::release, .number = released});
        }
        steps.push_back(steps_[index]);
    }
    steps_ = std::move(steps);
}

Plan Builder::finish() && {
    // A plan that reuses none of its own slots can release them all at its end.
    if (plan_.rounds > round_slots) add_releases();
    std::ranges::sort(plan_.peers);
    plan_.peers.erase(std::unique(plan_.peers.begin(), plan_.peers.end()), plan_.peers.end());
    plan_.lanes = deal_into_lanes(std::move(steps_));
    return std::move(plan_);
}

}  // namespace yuba::schedule
