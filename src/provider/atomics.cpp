#include "provider/atomics.h"

#include <boost/container/static_vector.hpp>

#include "provider/endpoint.h"

namespace yuba::provider {
namespace {

using endpoint::Atomic;
using endpoint::Change;

enum class Family { plain, fetching, comparing };

std::optional<Number> number_of(fi_datatype type) {
    switch (type) {
        case FI_INT8: return Number::int8;
        case FI_UINT8: return Number::uint8;
        case FI_INT16: return Number::int16;
        case FI_UINT16: return Number::uint16;
        case FI_INT32: return Number::int32;
        case FI_UINT32: return Number::uint32;
        case FI_INT64: return Number::int64;
        case FI_UINT64: return Number::uint64;
        case FI_FLOAT: return Number::float32;
        case FI_DOUBLE: return Number::float64;
        default: return std::nullopt;
    }
}

std::optional<Atomic> atomic_on(Number number, fi_op op) {
    switch (op) {
        case FI_MIN: return Atomic{Change::combine, number, Operator::min};
        case FI_MAX: return Atomic{Change::combine, number, Operator::max};
        case FI_SUM: return Atomic{Change::combine, number, Operator::sum};
        case FI_PROD: return Atomic{Change::combine, number, Operator::product};
        case FI_LOR: return Atomic{Change::combine, number, Operator::logical_or};
        case FI_LAND: return Atomic{Change::combine, number, Operator::logical_and};
        case FI_LXOR: return Atomic{Change::combine, number, Operator::logical_xor};
        case FI_BOR: return Atomic{Change::combine, number, Operator::bit_or};
        case FI_BAND: return Atomic{Change::combine, number, Operator::bit_and};
        case FI_BXOR: return Atomic{Change::combine, number, Operator::bit_xor};
        case FI_ATOMIC_READ: return Atomic{Change::none, number};
        case FI_ATOMIC_WRITE: return Atomic{Change::replace, number};
        case FI_CSWAP: return Atomic{Change::swap_if_equal, number};
        case FI_CSWAP_NE: return Atomic{Change::swap_if_unequal, number};
        case FI_CSWAP_LE: return Atomic{Change::swap_if_less_or_equal, number};
        case FI_CSWAP_LT: return Atomic{Change::swap_if_less, number};
        case FI_CSWAP_GE: return Atomic{Change::swap_if_greater_or_equal, number};
        case FI_CSWAP_GT: return Atomic{Change::swap_if_greater, number};
        case FI_MSWAP: return Atomic{Change::swap_masked, number};
        default: return std::nullopt;
    }
}

std::optional<Atomic> atomic_of(Family family, fi_datatype type, fi_op op) {
    const std::optional<Number> number = number_of(type);
    const std::optional<Atomic> atomic = number ? atomic_on(*number, op) : std::nullopt;
    const bool is_offered = atomic && atomic->is_defined() &&
                            atomic->has_comparands() == (family == Family::comparing) &&
                            (atomic->has_operands() || family == Family::fetching);
    return is_offered ? atomic : std::nullopt;
}

template <Family family>
int tell_limit(fid_ep* /*handle*/, fi_datatype type, fi_op op, size_t* count) {
    const std::optional<Atomic> atomic = atomic_of(family, type, op);
    if (!atomic) return -FI_EOPNOTSUPP;
    *count = endpoint::max_update_size / atomic->element_size();
    return 0;
}

using Elements = std::span<const fi_ioc>;

// The arrays of a call. Which of them it has gives its family.
struct Arrays {
    Family family;
    Elements operands;
    Elements result{};
    Elements comparands{};
};

// Counts too large to multiply stay too large.
boost::container::static_vector<iovec, iov_limit> pieces_of(Elements elements, size_t element_size) {
    boost::container::static_vector<iovec, iov_limit> pieces;
    for (const fi_ioc& part : elements)
        pieces.push_back({part.addr, std::min(part.count, endpoint::max_update_size + 1) * element_size});
    return pieces;
}

ssize_t update(fid_ep* handle, const Arrays& arrays, const fi_msg_atomic& message, uint64_t flags) {
    const std::optional<Atomic> atomic = atomic_of(arrays.family, message.datatype, message.op);
    if (!atomic) return -FI_EOPNOTSUPP;
    if (std::max({arrays.operands.size(), arrays.result.size(), arrays.comparands.size()}) > iov_limit ||
        message.rma_iov_count != 1) {
        return -FI_EINVAL;
    }
    const size_t element_size = atomic->element_size();
    const auto operands = pieces_of(atomic->has_operands() ? arrays.operands : Elements(), element_size);
    const auto comparands = pieces_of(arrays.comparands, element_size);
    const auto result = pieces_of(arrays.result, element_size);
    const fi_rma_ioc& place = *message.rma_iov;
    const AccessRequest request{
        message.addr,
        {endpoint::Action::update, *atomic, place.key, place.addr, data_if_flagged(message.data, flags)},
        {operands.data(), operands.size()},
        {comparands.data(), comparands.size()},
        {result.data(), result.size()},
        message.context,
        flags};
    if (place.count < std::max(total_size(request.operands), total_size(request.result)) / element_size)
        return -FI_EINVAL;
    return Endpoint::of(handle).access(request);
}

ssize_t update_as_told(fid_ep* handle, Arrays arrays, const fi_msg_atomic& message, uint64_t flags) {
    if ((flags & ~allowed_send_flags) != 0) return -FI_EBADFLAGS;
    arrays.operands = {message.msg_iov, message.iov_count};
    return update(handle, arrays, message, Endpoint::of(handle).send_flags(flags));
}

ssize_t update_at(fid_ep* handle, const Arrays& arrays, fi_addr_t target, uint64_t address, uint64_t key,
                  fi_datatype type, fi_op op, void* context, std::optional<uint64_t> flags = {}) {
    const fi_rma_ioc place{address, SIZE_MAX, key};
    return update(handle, arrays, {nullptr, nullptr, 0, target, &place, 1, type, op, context, 0},
                  flags.value_or(Endpoint::of(handle).send_flags()));
}

// A list of one part, which lasts until the end of the full expression.
std::array<fi_ioc, 1> only(const void* base, size_t count) { return {{{const_cast<void*>(base), count}}}; }

// The calls that end alike in the `Place` to update, the datatype, the operation and the context.
template <typename... Place>
struct Updates {
    static ssize_t plain(fid_ep* handle, const void* base, size_t count, void* /*descriptor*/, Place... place) {
        return update_at(handle, {Family::plain, only(base, count)}, place...);
    }

    static ssize_t plain_parts(fid_ep* handle, const fi_ioc* parts, void** /*descriptors*/, size_t count,
                               Place... place) {
        return update_at(handle, {Family::plain, {parts, count}}, place...);
    }

    static ssize_t fetching(fid_ep* handle, const void* base, size_t count, void* /*descriptor*/, void* result,
                            void* /*result_descriptor*/, Place... place) {
        return update_at(handle, {Family::fetching, only(base, count), only(result, count)}, place...);
    }

    static ssize_t fetching_parts(fid_ep* handle, const fi_ioc* parts, void** /*descriptors*/, size_t count,
                                  fi_ioc* results, void** /*result_descriptors*/, size_t result_count, Place... place) {
        return update_at(handle, {Family::fetching, {parts, count}, {results, result_count}}, place...);
    }

    static ssize_t comparing(fid_ep* handle, const void* base, size_t count, void* /*descriptor*/,
                             const void* comparands, void* /*comparand_descriptor*/, void* result,
                             void* /*result_descriptor*/, Place... place) {
        return update_at(handle, {Family::comparing, only(base, count), only(result, count), only(comparands, count)},
                         place...);
    }

    static ssize_t comparing_parts(fid_ep* handle, const fi_ioc* parts, void** /*descriptors*/, size_t count,
                                   const fi_ioc* comparands, void** /*comparand_descriptors*/, size_t comparand_count,
                                   fi_ioc* results, void** /*result_descriptors*/, size_t result_count,
                                   Place... place) {
        return update_at(handle,
                         {Family::comparing, {parts, count}, {results, result_count}, {comparands, comparand_count}},
                         place...);
    }
};

ssize_t inject_update(fid_ep* handle, const void* base, size_t count, fi_addr_t target, uint64_t address, uint64_t key,
                      fi_datatype type, fi_op op) {
    return update_at(handle, {Family::plain, only(base, count)}, target, address, key, type, op, nullptr, FI_INJECT);
}

ssize_t plain_message(fid_ep* handle, const fi_msg_atomic* message, uint64_t flags) {
    return update_as_told(handle, {Family::plain, {}}, *message, flags);
}

ssize_t fetching_message(fid_ep* handle, const fi_msg_atomic* message, fi_ioc* results, void** /*descriptors*/,
                         size_t result_count, uint64_t flags) {
    return update_as_told(handle, {Family::fetching, {}, {results, result_count}}, *message, flags);
}

ssize_t comparing_message(fid_ep* handle, const fi_msg_atomic* message, const fi_ioc* comparands,
                          void** /*comparand_descriptors*/, size_t comparand_count, fi_ioc* results,
                          void** /*result_descriptors*/, size_t result_count, uint64_t flags) {
    return update_as_told(handle, {Family::comparing, {}, {results, result_count}, {comparands, comparand_count}},
                          *message, flags);
}

}  // namespace

constinit fi_ops_atomic atomic_operations = operations<fi_ops_atomic>([](auto& table) {
    using Direct = Updates<fi_addr_t, uint64_t, uint64_t, fi_datatype, fi_op, void*>;
    table.write = callback<Direct::plain>;
    table.writev = callback<Direct::plain_parts>;
    table.writemsg = callback<plain_message>;
    table.inject = callback<inject_update>;
    table.readwrite = callback<Direct::fetching>;
    table.readwritev = callback<Direct::fetching_parts>;
    table.readwritemsg = callback<fetching_message>;
    table.compwrite = callback<Direct::comparing>;
    table.compwritev = callback<Direct::comparing_parts>;
    table.compwritemsg = callback<comparing_message>;
    table.writevalid = callback<tell_limit<Family::plain>>;
    table.readwritevalid = callback<tell_limit<Family::fetching>>;
    table.compwritevalid = callback<tell_limit<Family::comparing>>;
});

int query_atomic(fid_domain* /*domain*/, fi_datatype type, fi_op op, fi_atomic_attr* attributes, uint64_t flags) {
    if (flags != 0 && flags != FI_FETCH_ATOMIC && flags != FI_COMPARE_ATOMIC) return -FI_EOPNOTSUPP;
    const Family family = flags == 0 ? Family::plain : flags == FI_FETCH_ATOMIC ? Family::fetching : Family::comparing;
    const std::optional<Atomic> atomic = atomic_of(family, type, op);
    if (!atomic) return -FI_EOPNOTSUPP;
    if (attributes != nullptr)
        *attributes = {endpoint::max_update_size / atomic->element_size(), atomic->element_size()};
    return 0;
}

}  // namespace yuba::provider
