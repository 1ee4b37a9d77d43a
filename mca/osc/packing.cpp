#include "osc/packing.h"

#include <algorithm>

namespace yuba::mca::osc {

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

}  // namespace yuba::mca::osc
