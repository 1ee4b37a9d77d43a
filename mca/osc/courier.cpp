#include "osc/courier.h"

#include "common/locking.h"
#include "common/wait.h"
#include "osc/endpoint.h"
#include "osc/request.h"

namespace yuba::mca::osc {
namespace {

using endpoint::Status;
using endpoint::Until;

// A program may start any number of operations in one epoch. Past this, it waits for the older half.
constexpr size_t max_backlog = 8 * 1024 * 1024;

std::atomic<uint64_t> next_key = 1;

uint64_t key_for(uint64_t window_key, Area area) { return 2 * window_key + static_cast<uint64_t>(area); }

size_t weight_of(const Transfer& transfer) { return sizeof transfer + transfer.staged_size(); }

int error_for(Status status) {
    if (status == Status::ok) return MPI_SUCCESS;
    return status == Status::refused ? MPI_ERR_RMA_RANGE : MPI_ERR_OTHER;
}

}  // namespace

Courier::Courier(const Company& company, const Memory& memory, ompi_win_t* window)
    : company_(company),
      window_(window),
      is_dynamic_(window->w_flavor == MPI_WIN_FLAVOR_DYNAMIC),
      routes_(company.size()) {
    struct Card {
        uint64_t key = 0;
        link::Address address;
    };
    const std::vector<Card> cards = company.take_together([&] {
        const uint64_t key = next_key++;
        const Part& own = memory.own_part();
        endpoint_ = &window_endpoint();
        data_.emplace(*endpoint_, key_for(key, Area::data));
        if (!is_dynamic_) data_->add({.base = own.base, .size = own.size, .is_shared = false});
        control_.emplace(*endpoint_, key_for(key, Area::control));
        control_->add({.base = reinterpret_cast<std::byte*>(own.control), .size = Control::size_for(company.size())});
        return Card{key, endpoint_->address()};
    });
    for (int rank = 0; rank < company.size(); ++rank) {
        routes_[rank].key = cards[rank].key;
        if (endpoint_ != pml_endpoint())
            routes_[rank].peer = &endpoint_->peer(cards[rank].address, name_of(company.process(rank)));
    }
}

Courier::~Courier() {
    for (const int target : used_targets_) wait_for(routes_[target], Completion::remote);
}

void Courier::attach(void* base, size_t size) {
    const auto lock = lock_against_threads(mutex_);
    data_->add({.base = static_cast<std::byte*>(base),
                .size = size,
                .address = reinterpret_cast<uintptr_t>(base),
                .is_shared = false});
}

void Courier::detach(const void* base) {
    const auto lock = lock_against_threads(mutex_);
    data_->remove(reinterpret_cast<uintptr_t>(base));
}

Courier::Route& Courier::route_to(int target) {
    Route& route = routes_[target];
    if (!route.is_used) [[unlikely]] {
        if (route.peer == nullptr) route.peer = &peer_of(company_.process(target));
        used_targets_.push_back(target);
        route.is_used = true;
    }
    return route;
}

void Courier::send(int target, const Order& order, ompi_request_t** request) {
    auto lock = lock_against_threads(mutex_);
    Route& route = route_to(target);
    if (order.result != nullptr || order.is_last) {
        start(route, target, order, Until::delivered, request);
        // Only a flush tells of a refusal, which only a dynamic window can meet.
        if (!is_dynamic_) route.is_unconfirmed = false;
    } else if (order.area == Area::data && !std::exchange(route.has_written, true)) {
        // Most often it is the only one, and then its answer saves a flush.
        start(route, target, order, Until::delivered, request);
    } else {
        route.is_unconfirmed = true;
        if (order.size <= endpoint::max_immediate_size && order.place.is_one_block() &&
            order.operands->is_one_block()) {
            const endpoint::Intent intent{order.action, order.atomic, key_for(route.key, order.area),
                                          order.first_address()};
            if (endpoint_->try_access(*route.peer, intent, order.operands->block().first(order.size))) return;
        }
        start(route, target, order, Until::reusable, request);
    }
    if (backlog_ > max_backlog) [[unlikely]] {
        lock = {};
        limit_backlog();
    }
}

void Courier::limit_backlog() {
    wait_until([this] {
        const auto lock = lock_against_threads(mutex_);
        return backlog_ <= max_backlog / 2;
    });
}

void Courier::start(Route& route, int target, const Order& order, Until until, ompi_request_t** request) {
    Transfer& transfer = transfers_.create(*this, target, order, key_for(route.key, order.area), !is_dynamic_);
    transfer.number = next_number_++;
    (transfer.borrows() ? route.borrowing : route.others).push_back(transfer);
    backlog_ += weight_of(transfer);
    // One more than its pieces, so that it outlasts the loop.
    transfer.unfinished = transfer.pieces().size() + 1;
    or_abort([&] {
        if (request != nullptr && transfer.borrows()) *request = transfer.request = new Request(window_);
        for (Transfer::Piece& piece : transfer.pieces()) {
            piece.peer = route.peer;
            piece.until = until;
            if (endpoint_->access(piece)) note_piece(transfer, piece.status);
        }
    });
    note_piece(transfer, Status::ok);
}

void Courier::on_finished(Transfer& transfer, Status status) noexcept {
    const auto lock = lock_against_threads(mutex_);
    note_piece(transfer, status);
}

void Courier::note_piece(Transfer& transfer, Status status) {
    if (status != Status::ok) transfer.status = status;
    if (--transfer.unfinished != 0) return;

    Route& route = routes_[transfer.target];
    if (transfer.status == Status::ok) transfer.deliver_result();
    if (transfer.request != nullptr) {
        transfer.request->complete(error_for(transfer.status));
    } else if (transfer.status != Status::ok) {
        route.trouble = transfer.status;
    }
    (transfer.borrows() ? route.borrowing : route.others).erase(Transfers::s_iterator_to(transfer));
    backlog_ -= weight_of(transfer);
    transfers_.destroy(transfer);
}

void Courier::ask_for_confirmation(int target) {
    const auto lock = lock_against_threads(mutex_);
    Route& route = routes_[target];
    route.has_written = false;
    if (!route.is_unconfirmed) return;
    start(route, target, {.action = endpoint::Action::flush}, Until::delivered, nullptr);
    route.is_unconfirmed = false;
}

// What other threads send meanwhile is not waited for, since they may never stop.
Status Courier::wait_for(Route& route, Completion completion) {
    std::optional<uint64_t> end;
    Status trouble = Status::ok;
    wait_until([&] {
        const auto lock = lock_against_threads(mutex_);
        if (!end) end = next_number_;
        const auto is_through = [&](const Transfers& list) { return list.empty() || list.front().number >= *end; };
        if (!is_through(route.borrowing) || (completion == Completion::remote && !is_through(route.others)))
            return false;
        trouble = std::exchange(route.trouble, Status::ok);
        return true;
    });
    return trouble;
}

void Courier::await(int target, Completion completion) { report(target, wait_for(routes_[target], completion)); }

std::optional<int> Courier::used_target(size_t index) {
    const auto lock = lock_against_threads(mutex_);
    return index < used_targets_.size() ? std::optional(used_targets_[index]) : std::nullopt;
}

void Courier::complete_all(Completion completion) {
    if (completion == Completion::remote) {
        for (size_t i = 0; const auto target = used_target(i); ++i) ask_for_confirmation(*target);
    }
    std::pair<int, Status> last_trouble{0, Status::ok};
    for (size_t i = 0; const auto target = used_target(i); ++i) {
        const Status status = wait_for(routes_[*target], completion);
        if (status != Status::ok) last_trouble = {*target, status};
    }
    report(last_trouble.first, last_trouble.second);
}

void Courier::require_alive(int rank) {
    const auto lock = lock_against_threads(mutex_);
    if (endpoint_->is_lost(*route_to(rank).peer)) report(rank, Status::peer_lost);
}

void Courier::report(int target, Status status) {
    if (status == Status::ok) [[likely]]
        return;
    throw Failure(error_for(status), "the window's rank {} {}", target,
                  status == Status::refused ? "has no memory attached where it was accessed" : "cannot be reached");
}

}  // namespace yuba::mca::osc
