#include "collective/team.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/error.h"

namespace yuba::collective {
namespace {

bool is_dead(const Team::Member& member) { return member.segment->creator() == host::Segment::Creator::dead; }
bool has_given_up(const Team::Member& member) { return member.desk != nullptr && member.desk->given_up; }

}  // namespace

Team::~Team() {
    if (!has_desks()) return;
    for (const Member& member : members_) ++member.desk->departures;
}

uint64_t Team::find_first_unread_round() const {
    uint64_t round = UINT64_MAX;
    for (const Member& member : members_) {
        if (member.desk == own_desk_) continue;
        round = std::min(round, member.desk->first_unread_round.load(std::memory_order_acquire));
    }
    return round;
}

std::vector<int> Team::find_stragglers(uint64_t round) const {
    std::vector<int> stragglers;
    for (int member = 0; member < std::ssize(members_); ++member) {
        const Desk* desk = members_[member].desk;
        if (desk != own_desk_ && desk->first_unread_round + schedule::round_slots <= round)
            stragglers.push_back(member);
    }
    return stragglers;
}

void Team::give_up() const {
    if (has_desks()) own_desk_->given_up = true;
    release(next_round_);
}

void Team::check_members() const {
    // A death comes first, since it is why others give up.
    auto missing = std::ranges::find_if(members_, is_dead);
    if (missing == members_.end()) missing = std::ranges::find_if(members_, has_given_up);
    if (missing == members_.end()) return;
    utsname machine{};
    uname(&machine);
    throw Error("lost rank {} on {} in a collective: {}", missing->rank, machine.nodename,
                is_dead(*missing) ? "its process has ended" : "it has met an error");
}

}  // namespace yuba::collective
