#include "osc/memory.h"

#include <sys/mman.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "host/identity.h"
#include "link/segment_slot.h"

namespace yuba::mca::osc {
namespace {

uint64_t this_host() {
    static const uint64_t identity = host::identity();
    return identity;
}

size_t in_whole_pages(size_t size) {
    const size_t page = getpagesize();
    return (size + page - 1) / page * page;
}

// Pages are taken only when they are touched, and by then a shortage can only kill.
void require_room_for(size_t size) {
    struct sysinfo host {};
    sysinfo(&host);
    const size_t room = (host.totalram + host.totalswap) * host.mem_unit;
    if (size > room) throw Failure(MPI_ERR_NO_MEM, "a window needs {} bytes of a host that has {}", size, room);
}

}  // namespace

bool is_one_host(ompi_communicator_t* communicator) {
    return std::ranges::count(gather_from_all(communicator, this_host()), this_host()) == ompi_comm_size(communicator);
}

struct Memory::Card {
    size_t size = 0;
    int unit = 1;
    bool allows_gaps = false;
    uint64_t host = 0;
    link::SegmentSlot::Ticket ticket{};
};

Memory::Memory(const Company& company, const Wish& wish) : rank_(company.rank()), parts_(company.size()) {
    if (wish.flavor == MPI_WIN_FLAVOR_CREATE) {
        parts_ = company.take_together([&] { return Part{.size = wish.size, .unit = wish.unit}; });
        parts_[rank_].is_in_reach = true;
        parts_[rank_].base = static_cast<std::byte*>(wish.base);
        is_mapped_ = company.size() == 1;
    } else if (wish.flavor != MPI_WIN_FLAVOR_DYNAMIC) {
        allocate(company, wish);
    }
    if (own_part().control == nullptr) keep_control_private();
}

void Memory::keep_control_private() {
    private_control_ = std::vector<Control>(Control::size_for(static_cast<int>(parts_.size())) / sizeof(Control));
    parts_[rank_].control = private_control_.data();
}

void Memory::allocate(const Company& company, const Wish& wish) {
    std::optional<link::SegmentSlot> slot;
    const std::vector<Card> cards = company.take_together([&] {
        require_room_for(wish.size);
        return Card{wish.size, wish.unit, wish.allows_gaps, this_host(), slot.emplace().ticket()};
    });
    std::vector<int> mates;
    for (int rank = 0; rank < company.size(); ++rank) {
        parts_[rank] = {.size = cards[rank].size, .unit = cards[rank].unit};
        if (cards[rank].host == this_host()) mates.push_back(rank);
    }
    is_mapped_ = mates.size() == parts_.size();
    const bool has_gaps = wish.flavor != MPI_WIN_FLAVOR_SHARED || std::ranges::all_of(cards, &Card::allows_gaps);
    const size_t size = lay_out(mates, has_gaps, nullptr);

    // The creator takes its copy like the others, so that a window holds no descriptor.
    company.take_together([&] {
        if (rank_ != mates.front()) return true;
        require_room_for(size);
        const auto created = host::Segment::create("yuba-window", size);
        for (const int mate : mates) link::SegmentSlot::send(cards[mate].ticket, *created);
        return true;
    });
    company.take_together([&] { return (segment_ = slot->take(size)) != nullptr; });
    auto* start = &segment_->body<std::byte>();
    lay_out(mates, has_gaps, start);
    // This memory is the program's, whose children may read it.
    madvise(start, size, MADV_DOFORK);
}

// Returns the size of the segment, and places the parts in it once there is one.
size_t Memory::lay_out(std::span<const int> mates, bool has_gaps, std::byte* start) {
    const size_t control_size = is_mapped_ ? Control::size_for(static_cast<int>(parts_.size())) : 0;
    size_t end = in_whole_pages(mates.size() * control_size);
    for (const int mate : mates) {
        Part& part = parts_[mate];
        if (start != nullptr) {
            part.is_in_reach = true;
            part.base = has_gaps && part.size == 0 ? nullptr : start + end;
            if (is_mapped_) part.control = reinterpret_cast<Control*>(start + mate * control_size);
        }
        end += has_gaps ? in_whole_pages(part.size) : part.size;
    }
    return end;
}

}  // namespace yuba::mca::osc
