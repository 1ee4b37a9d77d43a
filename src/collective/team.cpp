#include "collective/team.h"

#include <sys/utsname.h>

#include <algorithm>

#include "base/error.h"

namespace yuba::collective {

bool Team::has_read_pieces_through(uint64_t round) const {
    return std::ranges::all_of(members_, [&](const Member& member) {
        return member.desk->pieces_read_through.load(std::memory_order_acquire) >= round;
    });
}

void Team::check_members() const {
    const auto fail = [](const Member& member, const char* reason) {
        utsname machine{};
        uname(&machine);
        throw Error("lost rank {} on {} in a collective: {}", member.rank, machine.nodename, reason);
    };
    for (const Member& member : members_) {
        if (member.segment->creator() == host::Segment::Creator::dead) fail(member, "its process has ended");
    }
    for (const Member& member : members_) {
        if (member.desk->given_up) fail(member, "it has met an error");
    }
}

}  // namespace yuba::collective
