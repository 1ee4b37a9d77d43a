#include "common/typed_data.h"

#include <algorithm>
#include <utility>

namespace yuba::mca {

namespace {

std::optional<StridedBlocks> as_strided_blocks(const TypedData& data) {
    const opal_datatype_t& type = data.type->super;
    if (type.opt_desc.used != 1 || data.size() == 0) return std::nullopt;
    const ddt_elem_desc_t& blocks = type.opt_desc.desc->elem;
    const intptr_t first = reinterpret_cast<intptr_t>(data.base) + blocks.disp;
    const ptrdiff_t extent = type.ub - type.lb;
    if (blocks.count == 1) return StridedBlocks(first, {type.size, data.count, extent, 0});
    return StridedBlocks(first, {type.size / blocks.count, blocks.count, blocks.extent, extent});
}

}  // namespace

StockConvertor::StockConvertor(const TypedData& data, Direction direction) {
    OBJ_CONSTRUCT(&convertor_, opal_convertor_t);  // NOLINT: Open MPI's macro
    const auto prepare = direction == Direction::send ? opal_convertor_copy_and_prepare_for_send
                                                      : opal_convertor_copy_and_prepare_for_recv;
    prepare(ompi_mpi_local_convertor, &data.type->super, data.count, data.base, 0, &convertor_);
}

StockConvertor::~StockConvertor() {
    OBJ_DESTRUCT(&convertor_);  // NOLINT: Open MPI's macro
}

size_t StockConvertor::pack_elements(std::span<std::byte> room) {
    iovec piece{room.data(), room.size()};
    uint32_t pieces = 1;
    size_t packed = room.size();
    opal_convertor_pack(&convertor_, &piece, &pieces, &packed);
    return packed;
}

void StockConvertor::pack(std::span<std::byte> piece) {
    while (!piece.empty()) {
        if (carry_begin_ == carry_end_) {
            if (piece.size() >= largest_element) piece = piece.subspan(pack_elements(piece));
            if (piece.empty()) return;
            carry_begin_ = 0;
            carry_end_ = pack_elements(carry_);
            if (carry_end_ == 0) return;  // asked for more than the type has
        }
        const size_t size = std::min(piece.size(), carry_end_ - carry_begin_);
        std::copy_n(&carry_[carry_begin_], size, piece.begin());
        carry_begin_ += size;
        piece = piece.subspan(size);
    }
}

void StockConvertor::unpack_now(std::span<const std::byte> bytes) {
    iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
    uint32_t pieces = 1;
    size_t unpacked = bytes.size();
    opal_convertor_unpack(&convertor_, &piece, &pieces, &unpacked);
}

void StockConvertor::unpack(std::span<const std::byte> piece) {
    while (!piece.empty()) {
        if (carry_end_ == 0 && piece.size() >= largest_element) return unpack_now(piece);
        const size_t size = std::min(piece.size(), carry_.size() - carry_end_);
        std::copy_n(piece.begin(), size, &carry_[carry_end_]);
        carry_end_ += size;
        piece = piece.subspan(size);
        if (carry_end_ == carry_.size()) flush();
    }
}

std::span<const iovec> StockConvertor::next_blocks(std::span<iovec> room) {
    auto blocks = static_cast<uint32_t>(room.size());
    size_t size = 0;
    opal_convertor_raw(&convertor_, room.data(), &blocks, &size);
    return room.first(blocks);
}

void StockConvertor::flush() {
    if (carry_end_ != 0) unpack_now(std::span(carry_).first(std::exchange(carry_end_, 0)));
}

Convertor::Convertor(const TypedData& data, Direction direction) : strided_(as_strided_blocks(data)) {
    if (!strided_) stock_.emplace(data, direction);
}

void copy_scattered(const TypedData& from, const TypedData& to, size_t size) {
    if (to.is_one_block()) return Convertor(from, Direction::send).pack(to.block().first(size));

    Convertor writer(to, Direction::receive);
    if (from.is_one_block()) {
        writer.unpack(from.block().first(size));
    } else {
        Convertor reader(from, Direction::send);
        std::array<std::byte, 16 * 1024> room;  // NOLINT(*-member-init): written before it is read
        for (size_t done = 0; done < size; done += room.size()) {
            const auto piece = std::span(room).first(std::min(room.size(), size - done));
            reader.pack(piece);
            writer.unpack(piece);
        }
    }
    writer.flush();
}

}  // namespace yuba::mca
