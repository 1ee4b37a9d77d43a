#include "endpoint/responder.h"

#include <algorithm>
#include <utility>

#include "base/copy.h"
#include "base/error.h"

namespace yuba::endpoint {
namespace {

void reject_if(const char* flaw) {
    if (flaw != nullptr) throw ProtocolError("it sent an access with {}", flaw);
}

}  // namespace

void Responder::take(std::span<const std::byte> bytes) {
    while (!bytes.empty()) {
        const auto part = bytes.first(std::min(bytes.size(), wanted_));
        if (!is_writing()) {
            copy_bytes(std::exchange(place_, place_ + part.size()), part.data(), part.size());
        } else if (region_ != nullptr) {
            walk_.unpack(part);
        }
        bytes = bytes.subspan(part.size());
        wanted_ -= part.size();
        while (wanted_ == 0) end_stage();
    }
}

void Responder::expect(Stage stage, void* place, size_t size) {
    stage_ = stage;
    place_ = static_cast<std::byte*>(place);
    wanted_ = size;
}

void Responder::end_stage() {
    switch (stage_) {
        case Stage::request:
            reject_if(request_.flaw());
            extents_.resize(request_.extent_count);
            return expect(Stage::extents, extents_.data(), extents_.size() * sizeof(Extent));
        case Stage::extents:
            reject_if(request_.flaw_in(extents_));
            admit();
            if (request_.action == Action::update) staged_.resize(std::max(staged_.size(), 3 * request_.size));
            return expect(Stage::operands, staged_.data(), request_.operand_size() + request_.comparand_size());
        case Stage::operands:
            carry_out();
            region_ = nullptr;
            walk_.clear();
            return expect_request();
    }
}

void Responder::admit() {
    if (request_.action == Action::flush) return;
    std::erase_if(extents_, [](const Extent& extent) { return extent.length == 0 || extent.count == 0; });
    if (extents_.empty()) extents_.push_back({request_.address, request_.size});
    region_ = regions_.admit(request_, extents_.front(), walk_);
    for (const Extent& extent : std::span(extents_).subspan(1)) {
        if (regions_.admit(request_, extent, walk_) == nullptr) region_ = nullptr;
    }
    if (region_ == nullptr) walk_.clear();
    start_ = walk_.ahead().data();
}

void Responder::carry_out() {
    const Action action = request_.action;
    const bool is_refused = action == Action::flush ? std::exchange(has_refused_silently_, false) : region_ == nullptr;
    if (region_ != nullptr && action == Action::update) update();
    if (region_ != nullptr && region_->watcher != nullptr && action != Action::read) notify(*region_, effect());

    if (request_.is_answered == 0) {
        has_refused_silently_ |= is_refused;
    } else if (is_refused) {
        reply_with({.is_refusal = true});
    } else if (action == Action::read) {
        const bool is_watched = region_->watcher != nullptr && region_->watches_reads;
        reply_with({.remaining = request_.size,
                    .hold = request_.is_long_read() && !is_watched ? link::Hold::lend : link::Hold::copy,
                    .watched = is_watched ? region_ : nullptr,
                    .effect = effect(),
                    .walk = walk_});
    } else if (request_.fetches != 0) {
        walk_.go_through(std::span(staged_).subspan(2 * request_.size, request_.size));
        reply_with({.remaining = request_.size, .walk = walk_});
    } else {
        ++answered_;
        owes_reply_ = true;
    }
}

void Responder::update() {
    const size_t size = request_.size;
    for (size_t done = 0; done < size;) {
        const std::span<std::byte> block = walk_.ahead();
        request_.atomic.apply(block, &staged_[done], &staged_[size + done],
                              request_.fetches != 0 ? &staged_[2 * size + done] : nullptr, walk_.region().is_shared);
        walk_.advance(block.size());
        done += block.size();
    }
}

Effect Responder::effect() {
    return {.origin = &peer_,
            .has_written = request_.modifies(),
            .has_fetched = request_.fetches != 0,
            .is_update = request_.action == Action::update,
            .start = start_,
            .size = request_.size,
            .data = request_.has_data != 0 ? std::optional(request_.data) : std::nullopt};
}

void Responder::notify(const Region& region, const Effect& effect) {
    if (Operation* notice = region.watcher->on_access(effect)) finished_.push_back(*notice);
}

void Responder::reply_with(Reply reply) {
    reply.number = answered_++;
    owes_reply_ = false;
    if (!request_.is_long_read()) {
        while (replies_.empty() && peer_.outlet != nullptr && write_piece(reply) != link::Outlet::no_room) {
            if (reply.remaining == 0) return;
        }
        // The next request may change what this one has to show.
        detach(reply);
    }
    reply.cost = request_.cost();
    if ((cost_ += reply.cost) > reply_window) throw ProtocolError("it has too many accesses unanswered");
    replies_.push_back(std::move(reply));
}

void Responder::detach(Reply& reply) {
    reply.copy.resize(reply.remaining);
    reply.walk.pack(reply.copy);
    reply.walk.go_through(reply.copy);
    if (const Region* region = std::exchange(reply.watched, nullptr)) notify(*region, reply.effect);
}

size_t Responder::write_piece(Reply& reply) {
    const size_t size = std::min(reply.remaining, peer_.outlet->whole_limit());
    const std::span<std::byte> block = reply.walk.ahead();
    const bool is_plain = block.size() >= size;
    const uint8_t flags = reply.is_refusal ? link::refused : 0;
    const size_t written =
        peer_.outlet->write({.key = reply.number, .kind = link::FrameKind::reply, .flags = flags, .length = size},
                            {block.data(), size, is_plain ? nullptr : &reply.walk}, reply.hold);
    if (written == link::Outlet::no_room) return written;
    if (is_plain) reply.walk.advance(size);
    if ((reply.remaining -= size) == 0 && reply.watched != nullptr) notify(*reply.watched, reply.effect);
    return written;
}

bool Responder::advance() {
    bool moved = false;
    for (size_t total = 0; !replies_.empty(); moved = true) {
        Reply& reply = replies_.front();
        const size_t written = total < bulk_per_turn ? write_piece(reply) : link::Outlet::no_room;
        if (written == link::Outlet::no_room) return moved;
        total += written;
        if (reply.remaining != 0) continue;
        cost_ -= reply.cost;
        replies_.pop_front();
    }
    if (!owes_reply_) return moved;
    owes_reply_ = peer_.outlet->write({.key = answered_ - 1, .kind = link::FrameKind::reply}, {}, link::Hold::copy) ==
                  link::Outlet::no_room;
    return moved || !owes_reply_;
}

void Responder::let_go_of(const Region& region) {
    if (region_ == &region || walk_.touches(region)) {
        region_ = nullptr;
        walk_.clear();
    }
    for (Reply& reply : replies_) {
        if (reply.walk.touches(region)) reply = {.number = reply.number, .is_refusal = true, .cost = reply.cost};
    }
    if (peer_.stream) peer_.stream->return_loans({region.base, region.size});
}

}  // namespace yuba::endpoint
