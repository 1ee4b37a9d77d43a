#include "endpoint/atomics.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <mutex>

namespace yuba::endpoint {
namespace {

// New values are computed for this many bytes at a time, with vector instructions, and then swapped in one by one.
constexpr size_t block_size = 512;

std::mutex unaligned_elements;

template <typename Visit>
auto with_type(Number number, Visit visit) {
    switch (number) {
        case Number::int8: return visit(int8_t{});
        case Number::uint8: return visit(uint8_t{});
        case Number::int16: return visit(int16_t{});
        case Number::uint16: return visit(uint16_t{});
        case Number::int32: return visit(int32_t{});
        case Number::uint32: return visit(uint32_t{});
        case Number::int64: return visit(int64_t{});
        case Number::uint64: return visit(uint64_t{});
        case Number::float32: return visit(float{});
        default: return visit(double{});
    }
}

template <typename T>
T element_at(const std::byte* bytes) {
    T value;
    std::memcpy(&value, bytes, sizeof value);
    return value;
}

template <typename T>
bool calls_for_swap(Change change, T comparand, T element) {
    switch (change) {
        case Change::swap_if_equal: return comparand == element;
        case Change::swap_if_unequal: return comparand != element;
        case Change::swap_if_less: return comparand < element;
        case Change::swap_if_less_or_equal: return comparand <= element;
        case Change::swap_if_greater: return comparand > element;
        default: return comparand >= element;
    }
}

// One application of an Atomic to elements of type T.
template <typename T>
class Application {
public:
    Application(const Atomic& atomic, const std::byte* operands, const std::byte* comparands)
        : change_(atomic.change),
          kernel_(change_ == Change::combine ? find_kernel(atomic.op, atomic.number) : Kernel{}),
          operands_(operands),
          comparands_(comparands) {}

    void run(std::span<std::byte> elements, std::byte* old, bool is_shared) const {
        if (!is_shared) return run_alone(elements, old);
        if (reinterpret_cast<uintptr_t>(elements.data()) % sizeof(T) != 0) {
            const std::scoped_lock lock(unaligned_elements);
            return run_alone(elements, old);
        }
        for (size_t done = 0; done < elements.size(); done += block_size) {
            const auto block = elements.subspan(done, std::min(block_size, elements.size() - done));
            std::array<T, block_size / sizeof(T)> before;  // NOLINT(*-member-init): filled as far as used
            swap_in({reinterpret_cast<T*>(block.data()), block.size() / sizeof(T)}, before.data(), done);
            if (old != nullptr) std::memcpy(old + done, before.data(), block.size());
        }
    }

private:
    void run_alone(std::span<std::byte> elements, std::byte* old) const {
        if (old != nullptr) std::ranges::copy(elements, old);
        if (change_ != Change::none && !elements.empty()) compute(elements, elements.data(), 0);
    }

    void swap_in(std::span<T> block, T* before, size_t offset) const {
        for (size_t i = 0; i < block.size(); ++i) before[i] = std::atomic_ref(block[i]).load();
        if (change_ == Change::none) return;
        std::array<T, block_size / sizeof(T)> room;  // NOLINT(*-member-init): filled as far as used
        const auto after = std::span(room).first(block.size());
        compute(std::as_writable_bytes(after), before, offset);
        for (size_t i = 0; i < block.size(); ++i) {
            while (!std::atomic_ref(block[i]).compare_exchange_weak(before[i], after[i]))
                compute(std::as_writable_bytes(after.subspan(i, 1)), &before[i], offset + i * sizeof(T));
        }
    }

    // The new values of the elements from the byte `offset` on, which may be written over them.
    void compute(std::span<std::byte> after, const void* elements, size_t offset) const {
        const auto* before = static_cast<const std::byte*>(elements);
        const std::byte* operands = operands_ + offset;
        if (change_ == Change::combine) return kernel_.combine(after.data(), before, operands, after.size());
        if (change_ == Change::replace) {
            std::memcpy(after.data(), operands, after.size());
            return;
        }
        const std::byte* comparands = comparands_ + offset;
        if (change_ == Change::swap_masked) {
            for (size_t i = 0; i < after.size(); ++i)
                after[i] = (operands[i] & comparands[i]) | (before[i] & ~comparands[i]);
            return;
        }
        for (size_t i = 0; i < after.size(); i += sizeof(T)) {
            const bool swaps = calls_for_swap(change_, element_at<T>(comparands + i), element_at<T>(before + i));
            std::memmove(&after[i], (swaps ? operands : before) + i, sizeof(T));
        }
    }

    Change change_;
    Kernel kernel_;
    const std::byte* operands_;
    const std::byte* comparands_;
};

}  // namespace

bool Atomic::is_defined() const {
    if (change > Change::swap_masked || number > Number::float64) return false;
    if (change == Change::swap_masked) return number < Number::float32;
    return change != Change::combine || find_kernel(op, number).combine != nullptr;
}

size_t Atomic::element_size() const {
    return with_type(number, [](auto element) { return sizeof element; });
}

void Atomic::apply(std::span<std::byte> elements, const std::byte* operands, const std::byte* comparands,
                   std::byte* old, bool is_shared) const {
    with_type(number, [&]<typename T>(T /*element*/) {
        Application<T>(*this, operands, comparands).run(elements, old, is_shared);
    });
}

}  // namespace yuba::endpoint
