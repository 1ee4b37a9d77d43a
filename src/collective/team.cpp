#include "collective/team.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/error.h"

namespace yuba::collective {
namespace {

bool is_dead(const Team::Member& member) { return member.segment->creator() == host::Segment::Creator::dead; }

}  // namespace

bool Team::has_read_pieces_through(uint64_t round) const {
    return std::ranges::all_of(members_, [&](const Member& member) {
        return member.desk->pieces_read_through.load(std::memory_order_acquire) >= round;
    });
}

// A death comes first, since it is why others give up.
const Team::Member* Team::find_missing() const {
    auto missing = std::ranges::find_if(members_, is_dead);
    if (missing == members_.end()) {
        missing = std::ranges::find_if(members_, [](const Member& member) { return member.desk->given_up.load(); });
    }
    return missing == members_.end() ? nullptr : &*missing;
}

void Team::check_members() const {
    const Member* missing = find_missing();
    if (missing == nullptr) return;
    utsname machine{};
    uname(&machine);
    throw Error("lost rank {} on {} in a collective: {}", missing->rank, machine.nodename,
                is_dead(*missing) ? "its process has ended" : "it has met an error");
}

}  // namespace yuba::collective
