#pragma once

#include <boost/container/small_vector.hpp>
#include <vector>

#include "endpoint/access.h"
#include "osc/packing.h"

namespace yuba::mca::osc {

class Courier;
class Request;

// A rank exposes its part of the window and its Control under two keys.
enum class Area : uint8_t { data, control };

// One operation on a rank's memory.
struct Order {
    endpoint::Action action;
    endpoint::Atomic atomic{};
    Area area = Area::data;
    TypedData place{};  // its base is an address in the area
    size_t size = 0;
    size_t element_size = 1;  // no access may hold part of an element, or others could see half of it changed
    const TypedData* operands = nullptr;
    const std::byte* comparand = nullptr;
    const TypedData* result = nullptr;
    bool is_last = false;  // its completion will be waited for, so it may as well ask for the answer

    [[nodiscard]] uint64_t first_address() const { return reinterpret_cast<uintptr_t>(place.block().data()); }
};

// An order under way, cut into as many accesses as the engine's limits ask for. Local data with gaps is staged, as is
// a little without, so the program has its buffer back at once.
class Transfer : public endpoint::ListHook {
public:
    class Piece final : public endpoint::Access {
    public:
        explicit Piece(Transfer& whole) : whole_(&whole) {}

    private:
        void on_finished() noexcept override;

        Transfer* whole_;
    };

    // Blocks of different regions must not share an extent, so a dynamic window has no strides.
    Transfer(Courier& courier, int target, const Order& order, uint64_t key, bool may_stride);
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;
    ~Transfer();

    std::span<Piece> pieces() { return {pieces_.data(), pieces_.size()}; }
    // Whether the program must leave a buffer alone until this has finished.
    [[nodiscard]] bool borrows() const { return borrows_; }
    [[nodiscard]] size_t staged_size() const { return operands_.bytes().size() + fetched_.bytes().size(); }
    void deliver_result() const;

    // The courier's.
    const int target;
    uint64_t number = 0;
    size_t unfinished = 0;
    endpoint::Status status = endpoint::Status::ok;
    Request* request = nullptr;

private:
    Courier& courier_;
    bool borrows_ = false;
    Staging operands_;
    Staging fetched_;
    TypedData staged_result_{};
    std::array<std::byte, sizeof(uint64_t)> comparand_{};
    std::vector<endpoint::Extent> extents_;
    boost::container::small_vector<Piece, 1> pieces_;
};

}  // namespace yuba::mca::osc
