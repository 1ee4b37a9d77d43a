#include "osc/transfer.h"

#include "osc/courier.h"
#include "osc/extents.h"

namespace yuba::mca::osc {

void Transfer::Piece::on_finished() noexcept { whole_->courier_.on_finished(*whole_, status); }

Transfer::Transfer(Courier& courier, int target, const Order& order, uint64_t key, bool may_stride)
    : target(target), courier_(courier), borrows_(order.result != nullptr) {
    std::byte* operands = nullptr;
    if (order.operands != nullptr) {
        const bool stages = order.size <= endpoint::max_immediate_size || !order.operands->is_one_block();
        operands = (stages ? operands_.fill(*order.operands, order.size) : order.operands->block()).data();
        borrows_ |= !stages;
    }
    std::byte* result = nullptr;
    if (order.result != nullptr)
        result = (order.result->is_one_block() ? order.result->block() : fetched_.reserve(order.size)).data();

    size_t done = 0;
    const auto add_piece = [&](size_t size) -> Piece& {
        Piece& piece = pieces_.emplace_back(*this);
        piece.intent = {.action = order.action, .atomic = order.atomic, .key = key};
        if (operands != nullptr) piece.buffer = {operands + done, size};
        if (result != nullptr) piece.result = {result + done, size};
        done += size;
        return piece;
    };
    const bool updates = order.action == endpoint::Action::update;
    const size_t piece_size =
        updates ? endpoint::max_update_size / order.element_size * order.element_size : endpoint::max_message_size;
    if (order.action == endpoint::Action::flush) {
        add_piece(0);
    } else if (order.place.is_one_block()) {
        while (done < order.size) {
            const uint64_t address = order.first_address() + done;
            add_piece(std::min(piece_size, order.size - done)).intent.address = address;
        }
    } else {
        size_t listed = 0;
        for (const Batch& batch :
             list_extents(order.place, order.size, {piece_size, order.element_size, may_stride}, extents_)) {
            add_piece(batch.size).extents = std::span(extents_).subspan(listed, batch.extents);
            listed += batch.extents;
        }
    }
    if (order.atomic.has_comparands()) {
        std::memcpy(comparand_.data(), order.comparand, comparand_.size());
        pieces_.front().comparands = {comparand_.data(), order.size};
    }
    // The program may free the datatype while this is under way.
    if (!fetched_.bytes().empty()) {
        staged_result_ = *order.result;
        retain(staged_result_.type);
    }
}

Transfer::~Transfer() {
    if (staged_result_.type != nullptr) release(staged_result_.type);
}

void Transfer::deliver_result() const {
    if (staged_result_.type != nullptr) unpack_all(fetched_.bytes(), staged_result_);
}

}  // namespace yuba::mca::osc
