#include "collective/pool.h"

#include <algorithm>
#include <bit>
#include <future>

#include "base/error.h"

namespace yuba::collective {

Pool::Pool(const Settings& settings)
    : segment_(host::Segment::create("yuba-board", sizeof(Board))),
      locality_(host::find_locality()),
      switchboard_(loop_, settings, *segment_, link::Reach::this_host,
                   [this](link::Connection connection) { on_connection(std::move(connection)); }) {
    // Members check each other's lifelines, their own among them, so it must be held before anyone goes on.
    const auto running = std::make_shared<std::promise<void>>();
    const std::future<void> started = running->get_future();
    loop_.run_soon([running] { running->set_value(); });
    loop_.start();
    started.wait();
}

Pool::~Pool() {
    segment_->mark_closed();
    loop_.stop();
}

Pool::Place Pool::take_desk() {
    const std::scoped_lock lock(mutex_);
    for (uint32_t number = 0; number < Board::desk_count; ++number) {
        Desk& desk = board().desks[number];
        if (desk.departures != awaited_departures_[number]) continue;
        desk.departures.store(0, std::memory_order_relaxed);
        desk.given_up.store(false, std::memory_order_relaxed);
        awaited_departures_[number] = not_yet_known;
        return {number, desk.first_unread_round + 1};
    }
    return {};
}

void Pool::expect_departures(uint64_t desk, uint32_t members) {
    const std::scoped_lock lock(mutex_);
    awaited_departures_[desk] = members;
}

std::shared_ptr<host::Segment> Pool::board_at(const link::Address& address, bool dial) {
    if (address.token == this->address().token) return segment_;
    const std::scoped_lock lock(mutex_);
    Contact& contact = contacts_[address.token];
    if (contact.segment) return contact.segment;
    if (!contact.failure.empty()) throw Error("{}", contact.failure);
    if (dial && !std::exchange(contact.dialled, true)) switchboard_.dial({address});
    return nullptr;
}

void Pool::on_connection(link::Connection connection) {
    const std::scoped_lock lock(mutex_);
    // Jobs that spawn others would collect the boards of all that have ever run. Looking each time the number
    // doubles keeps the cost of a call constant.
    if (std::has_single_bit(contacts_.size())) {
        std::erase_if(contacts_, [](const auto& entry) {
            return entry.second.segment && entry.second.segment->creator() == host::Segment::Creator::closed;
        });
    }
    Contact& contact = contacts_[connection.peer.token];
    if (!contact.segment) contact.segment = std::move(connection.segment);
    contact.failure = std::move(connection.failure);
}

std::optional<size_t> Pool::borrow_stage(const std::shared_ptr<Team>& team) {
    const std::scoped_lock lock(mutex_);
    // The same team needs no check: the rule of its rounds protects the pieces.
    auto* loan = std::ranges::find(loans_, team, &Loan::team);
    if (loan == loans_.end()) {
        loan = std::ranges::find_if(loans_, [](const Loan& other) {
            return !other.in_use && (!other.team || other.team->find_first_unread_round() >= other.end_round);
        });
        if (loan == loans_.end()) return std::nullopt;
        loan->team = team;
    }
    loan->in_use = true;
    return loan - loans_.begin();
}

void Pool::return_stage(size_t stage) {
    const std::scoped_lock lock(mutex_);
    Loan& loan = loans_[stage];
    loan.end_round = loan.team->next_round();
    loan.in_use = false;
}

Pool::Scratch Pool::borrow_scratch(size_t size) {
    const std::scoped_lock lock(mutex_);
    if (spare_scratch_.size >= size) return std::exchange(spare_scratch_, {});
    return {std::make_unique_for_overwrite<std::byte[]>(size), size};
}

void Pool::return_scratch(Scratch scratch) {
    constexpr size_t largest_kept = size_t{64} << 20;
    const std::scoped_lock lock(mutex_);
    if (scratch.size > spare_scratch_.size && scratch.size <= largest_kept) spare_scratch_ = std::move(scratch);
}

}  // namespace yuba::collective
