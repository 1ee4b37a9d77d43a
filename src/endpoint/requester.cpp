#include "endpoint/requester.h"

#include <algorithm>
#include <cstring>

#include "base/copy.h"
#include "base/counters.h"
#include "base/error.h"

namespace yuba::endpoint {
namespace {

// From this size on, waiting for a reply is quicker than having the network copy the bytes.
constexpr size_t min_lent_write = 64 * 1024;

Request request_for(const Intent& intent, size_t size) {
    return {.key = intent.key,
            .address = intent.address,
            .size = size,
            .data = intent.data.value_or(0),
            .action = intent.action,
            .atomic = intent.atomic,
            .has_data = static_cast<uint8_t>(intent.data.has_value())};
}

Request request_for(const Access& access) {
    Request request = request_for(access.intent, std::max(access.buffer.size, access.result.size));
    request.extent_count = static_cast<uint32_t>(std::min(access.extents.size(), max_extents + 1));
    request.fetches = static_cast<uint8_t>(request.action == Action::read || access.result.size != 0);
    request.is_answered = static_cast<uint8_t>(access.is_answered);
    return request;
}

// A request and a few bytes, which share a frame. So short a frame is packed in one piece.
class Joined final : public Scattered {
public:
    Joined(const Request& request, std::span<const std::byte> bytes) : request_(request), bytes_(bytes) {}

    void pack(std::span<std::byte> piece) override {
        std::memcpy(piece.data(), &request_, sizeof request_);
        copy_bytes(piece.data() + sizeof request_, bytes_.data(), bytes_.size());
    }
    void unpack(std::span<const std::byte> /*piece*/) override {}

private:
    const Request& request_;
    std::span<const std::byte> bytes_;
};

}  // namespace

void Requester::prepare(Access& access) {
    const bool lends =
        !access.peer->local && access.buffer.scattered == nullptr && access.buffer.size >= min_lent_write;
    access.is_answered = access.until != Until::reusable || lends || access.result.size != 0 ||
                         access.intent.action == Action::read || access.intent.action == Action::flush;
    const Request request = request_for(access);
    const char* flaw = request.flaw();
    if (flaw == nullptr) flaw = request.flaw_in(access.extents);
    if (flaw == nullptr &&
        (access.buffer.size != request.operand_size() || access.comparands.size != request.comparand_size() ||
         (request.fetches != 0 && access.result.size != request.size))) {
        flaw = "buffers that do not fit";
    }
    if (flaw != nullptr) throw Error("an access to remote memory has {}", flaw);
    access.status = Status::ok;
    access.moved = access.fetched = 0;
    access.to_move = sizeof request + access.extents.size_bytes() + access.buffer.size + access.comparands.size;
}

bool Requester::try_start(const Intent& intent, std::span<const std::byte> bytes) {
    const Request request = request_for(intent, bytes.size());
    const bool is_plain = request.modifies() && request.comparand_size() == 0 && request.flaw() == nullptr;
    return is_plain && bytes.size() <= max_immediate_size && peer_.outlet != nullptr && queued_.empty() &&
           may_open(request) && write_joined(request, bytes);
}

bool Requester::may_open(const Request& request) const {
    return cost_ + request.cost() <= reply_window && (long_reads_ == 0 || !request.modifies());
}

bool Requester::write_joined(const Request& request, std::span<const std::byte> bytes) {
    Joined joined(request, bytes);
    const size_t size = sizeof request + bytes.size();
    if (peer_.outlet->write({.kind = link::FrameKind::request, .length = size}, {nullptr, size, &joined},
                            link::Hold::copy) == link::Outlet::no_room) {
        return false;
    }
    count(Counter::remote_accesses);
    cost_ += request.cost();
    if (request.is_long_read()) ++long_reads_;
    return true;
}

bool Requester::advance() {
    size_t total = 0;
    while (!queued_.empty() && total < bulk_per_turn) {
        Access& access = queued_.front();
        const size_t written = access.moved == 0 ? write_opening(access) : write_next_piece(access);
        if (written == 0) break;
        total += written;
        if ((access.moved += written) < access.to_move) continue;
        queued_.pop_front();
        access.is_answered ? awaiting_.push_back(access) : finished_.push_back(access);
    }
    return total != 0;
}

size_t Requester::write_opening(Access& access) {
    const Request request = request_for(access);
    const Buffer& operands = access.buffer;
    const bool joins = access.extents.empty() && operands.scattered == nullptr && operands.size <= max_immediate_size;
    const std::span<const std::byte> bytes(operands.base, joins ? operands.size : 0);
    return may_open(request) && write_joined(request, bytes) ? sizeof request + bytes.size() : 0;
}

size_t Requester::write_next_piece(Access& access) {
    size_t offset = access.moved - sizeof(Request);
    for (Buffer part :
         {Buffer::at(access.extents.data(), access.extents.size_bytes()), access.buffer, access.comparands}) {
        if (offset >= part.size) {
            offset -= part.size;
            continue;
        }
        part.size = std::min(part.size - offset, peer_.outlet->whole_limit());
        if (part.scattered == nullptr) part.base += offset;
        // The packet that brings the reply also acknowledges what was lent.
        const size_t written = peer_.outlet->write({.kind = link::FrameKind::request, .length = part.size}, part,
                                                   access.is_answered ? link::Hold::lend : link::Hold::copy);
        return written == link::Outlet::no_room ? 0 : written;
    }
    return 0;
}

void Requester::on_reply(const link::FrameHeader& header) {
    while (answered_ < header.key && !awaiting_.empty() && awaiting_.front().result.size == 0) finish_first(Status::ok);
    const bool is_refusal = (header.flags & link::refused) != 0;
    if (answered_ != header.key || awaiting_.empty() ||
        header.length > (is_refusal ? 0 : awaiting_.front().result.size - awaiting_.front().fetched)) {
        throw ProtocolError("it sent a reply that was not asked for");
    }
    if (is_refusal) return finish_first(Status::refused);
    if (awaiting_.front().result.size == 0) finish_first(Status::ok);
}

void Requester::on_result(std::span<const std::byte> bytes) {
    Access& access = awaiting_.front();
    if (access.result.scattered != nullptr) {
        access.result.scattered->unpack(bytes);
    } else if (std::byte* place = access.result.base + access.fetched; place != bytes.data()) {
        copy_bytes(place, bytes.data(), bytes.size());
    }
    if ((access.fetched += bytes.size()) == access.result.size) finish_first(Status::ok);
}

std::span<std::byte> Requester::landing() const {
    const Access& access = awaiting_.front();
    if (access.result.scattered != nullptr) return {};
    return {access.result.base + access.fetched, access.result.size - access.fetched};
}

void Requester::finish_first(Status status) {
    Access& access = awaiting_.front();
    awaiting_.pop_front();
    const Request request = request_for(access);
    cost_ -= request.cost();
    if (request.is_long_read()) --long_reads_;
    ++answered_;
    access.status = status;
    finished_.push_back(access);
}

bool Requester::abandon(Status status) {
    const bool was_busy = !is_idle();
    awaiting_.splice(awaiting_.end(), queued_);
    awaiting_.clear_and_dispose([&](Access* access) {
        access->status = status;
        finished_.push_back(*access);
    });
    return was_busy;
}

}  // namespace yuba::endpoint
