// RMA, atomics and counters through the provider.
#include <rdma/fi_atomic.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <numeric>
#include <thread>

#include "rig.h"

namespace yuba::test {
namespace {

constexpr uint64_t memory_key = 0xfeed'0000'0000'beef;
constexpr uint64_t all_rights = FI_REMOTE_READ | FI_REMOTE_WRITE;
constexpr Options with_memory{.caps = FI_MSG | FI_RMA | FI_ATOMIC | FI_RMA_EVENT | FI_SOURCE};

template <typename Memory>
Owned<fid_mr> expose(Rig& rig, Memory& memory, uint64_t rights = all_rights, uint64_t key = memory_key) {
    fid_mr* region = nullptr;
    must(fi_mr_reg(rig.domain.get(), memory.data(), memory.size() * sizeof memory[0], rights, 0, key, 0, &region,
                   nullptr));
    return Owned<fid_mr>(region);
}

Owned<fid_cntr> make_counter(Rig& rig) {
    fi_cntr_attr attributes{};
    attributes.wait_obj = FI_WAIT_UNSPEC;
    return open(fi_cntr_open, rig.domain, attributes);
}

void expect_done(Rig& rig, uint64_t flags) {
    const Completion completion = rig.sent(0);
    EXPECT_EQ(completion.err, 0);
    EXPECT_EQ(completion.flags, flags);
    EXPECT_EQ(completion.op_context, &rig);
}

TEST(Rma, EveryFormOfWriteAndReadReachesItsPlace) {
    Rig rig(with_memory);
    for (const size_t size : {1, 4096, (1 << 20) + 3}) {
        Bytes memory(size + 9);
        const auto region = expose(rig, memory);
        Bytes local(size);
        const std::array<iovec, 2> pieces{{{local.data(), size / 3}, {&local[size / 3], size - size / 3}}};
        const fi_rma_iov place{5, size, memory_key};
        const fi_msg_rma message{pieces.data(), nullptr, 2, 1, &place, 1, &rig, 0};
        const std::vector<std::function<ssize_t()>> writes = {
            [&] { return fi_write(rig[0], local.data(), size, nullptr, 1, 5, memory_key, &rig); },
            [&] { return fi_writev(rig[0], pieces.data(), nullptr, 2, 1, 5, memory_key, &rig); },
            [&] { return fi_writemsg(rig[0], &message, 0); }};
        const std::vector<std::function<ssize_t()>> reads = {
            [&] { return fi_read(rig[0], local.data(), size, nullptr, 2, 5, memory_key, &rig); },
            [&] { return fi_readv(rig[0], pieces.data(), nullptr, 2, 0, 5, memory_key, &rig); },
            [&] { return fi_readmsg(rig[0], &message, 0); }};
        for (unsigned form = 0; form < writes.size(); ++form) {
            const Bytes content = pattern(size, form);
            Bytes expected(memory.size());
            std::ranges::copy(content, expected.begin() + 5);
            std::ranges::copy(content, local.begin());
            must(writes[form]());
            expect_done(rig, FI_RMA | FI_WRITE);
            EXPECT_TRUE(memory == expected);
            std::ranges::fill(local, 0);
            must(reads[form]());
            expect_done(rig, FI_RMA | FI_READ);
            EXPECT_TRUE(local == content);
        }
    }
}

TEST(Rma, DataOfAWriteReachesTheTargetsQueueWithoutAReceive) {
    Rig rig(with_memory);
    Bytes memory(4);
    const auto region = expose(rig, memory);
    must(fi_writedata(rig[0], "ab", 2, nullptr, 17, 1, 0, memory_key, &rig));
    must(fi_inject_writedata(rig[0], "c", 1, 18, 1, 3, memory_key));
    for (const uint64_t data : {17, 18}) {
        const Completion notice = rig.received(1);
        EXPECT_EQ(notice.flags, FI_RMA | FI_REMOTE_WRITE | FI_REMOTE_CQ_DATA);
        EXPECT_EQ(std::tuple(notice.data, notice.len, notice.source), std::tuple(data, 19 - data, 0U));
    }
    EXPECT_EQ(memory, (Bytes{'a', 'b', 0, 'c'}));
    expect_done(rig, FI_RMA | FI_WRITE);
    EXPECT_TRUE(rig.stays_empty(rig.nodes[0].sent));
}

TEST(Rma, KeysBoundsAndRightsAreChecked) {
    Rig rig(with_memory);
    Bytes memory(8);
    auto readable = expose(rig, memory, FI_REMOTE_READ);
    const auto local = expose(rig, memory, FI_SEND, 2);
    EXPECT_THROW(expose(rig, memory), std::runtime_error) << "the key is taken";
    const auto read_at = [&](uint64_t offset, uint64_t key) {
        char letter = 0;
        must(fi_read(rig[0], &letter, 1, nullptr, 1, offset, key, &rig));
        return rig.sent(0).err;
    };
    EXPECT_EQ(read_at(7, memory_key), 0);
    EXPECT_EQ(read_at(8, memory_key), FI_EACCES);
    EXPECT_EQ(read_at(0, 2), FI_EACCES);
    must(fi_write(rig[0], "x", 1, nullptr, 1, 0, memory_key, &rig));
    EXPECT_EQ(rig.sent(0).err, FI_EACCES);
    EXPECT_EQ(memory, Bytes(8));
    readable.reset();
    EXPECT_EQ(read_at(0, memory_key), FI_EACCES);
    EXPECT_EQ(fi_inject_write(rig[0], memory.data(), rig.info->tx_attr->inject_size + 1, 1, 0, 0), -FI_EMSGSIZE);
    EXPECT_EQ(fi_inject_write(rig[0], "", 0, 99, 0, 0), -FI_EINVAL);
}

TEST(Rma, BasicRegistrationChoosesKeysAndGoesByVirtualAddress) {
    Rig rig({.caps = FI_MSG | FI_RMA, .mr_mode = 1});  // FI_MR_BASIC, whose name libfabric 2 deprecates
    Bytes first(2);
    Bytes second(2);
    const std::array regions{expose(rig, first), expose(rig, second)};
    must(fi_write(rig[0], "x", 1, nullptr, 1, reinterpret_cast<uintptr_t>(&second[1]), fi_mr_key(regions[1].get()),
                  &rig));
    expect_done(rig, FI_RMA | FI_WRITE);
    EXPECT_EQ(second, (Bytes{0, 'x'}));
}

TEST(Rma, InjectionsAreCopiedBoundedAndOrdered) {
    Rig rig(with_memory);
    Bytes memory(4096);
    const auto region = expose(rig, memory);
    size_t refusals = 0;
    for (unsigned round = 0; round < 2000; ++round) {
        const Bytes bytes = pattern(memory.size(), round);
        ssize_t result = 0;
        while ((result = fi_inject_write(rig[0], bytes.data(), bytes.size(), 1, 0, memory_key)) == -FI_EAGAIN) {
            ++refusals;
            rig.progress();
        }
        must(result);
    }
    Bytes last(memory.size());
    must(fi_read(rig[0], last.data(), last.size(), nullptr, 1, 0, memory_key, &rig));
    expect_done(rig, FI_RMA | FI_READ);
    EXPECT_EQ(last, pattern(memory.size(), 1999));
    EXPECT_GT(refusals, 0U);
}

TEST(Atomic, EveryOperationHasItsMeaning) {
    Rig rig(with_memory);
    using Trio = std::array<int16_t, 3>;
    constexpr Trio before{-6, 0, 5};
    constexpr Trio operands{3, 4, 0};
    constexpr Trio comparands{-7, 0, 6};
    const std::vector<std::pair<fi_op, Trio>> outcomes = {
        {FI_MIN, {-6, 0, 0}},      {FI_MAX, {3, 4, 5}},       {FI_SUM, {-3, 4, 5}},     {FI_PROD, {-18, 0, 0}},
        {FI_LOR, {1, 1, 1}},       {FI_LAND, {1, 0, 0}},      {FI_LXOR, {0, 1, 1}},     {FI_BOR, {-5, 4, 5}},
        {FI_BAND, {2, 0, 0}},      {FI_BXOR, {-7, 4, 5}},     {FI_ATOMIC_READ, before}, {FI_ATOMIC_WRITE, operands},
        {FI_CSWAP, {-6, 4, 5}},    {FI_CSWAP_NE, {3, 0, 0}},  {FI_CSWAP_LE, {3, 4, 5}}, {FI_CSWAP_LT, {3, 0, 5}},
        {FI_CSWAP_GE, {-6, 4, 0}}, {FI_CSWAP_GT, {-6, 0, 0}}, {FI_MSWAP, {3, 0, 1}}};
    Trio memory{};
    const auto region = expose(rig, memory);
    for (const auto& [op, expected] : outcomes) {
        SCOPED_TRACE(op);
        memory = before;
        Trio old{};
        must(op >= FI_CSWAP ? fi_compare_atomic(rig[0], operands.data(), 3, nullptr, comparands.data(), nullptr,
                                                old.data(), nullptr, 1, 0, memory_key, FI_INT16, op, &rig)
                            : fi_fetch_atomic(rig[0], operands.data(), 3, nullptr, old.data(), nullptr, 1, 0,
                                              memory_key, FI_INT16, op, &rig));
        expect_done(rig, FI_ATOMIC | FI_READ);
        EXPECT_EQ(memory, expected);
        EXPECT_EQ(old, before);
    }
}

template <typename T>
void expect_arithmetic_of(Rig& rig, fi_datatype type) {
    SCOPED_TRACE(type);
    std::array<T, 2> memory{7, 7};
    const auto region = expose(rig, memory);
    const std::array<T, 2> operands{static_cast<T>(-1), 9};
    must(fi_atomic(rig[0], operands.data(), 2, nullptr, 1, 0, memory_key, type, FI_MIN, &rig));
    expect_done(rig, FI_ATOMIC | FI_WRITE);
    must(fi_atomic(rig[0], operands.data(), 2, nullptr, 1, 0, memory_key, type, FI_SUM, &rig));
    expect_done(rig, FI_ATOMIC | FI_WRITE);
    EXPECT_EQ(memory, (std::array<T, 2>{static_cast<T>(std::is_signed_v<T> ? -2 : 6), 16}));
}

TEST(Atomic, EveryDatatypeHasItsWidthAndSign) {
    Rig rig(with_memory);
    expect_arithmetic_of<int8_t>(rig, FI_INT8);
    expect_arithmetic_of<uint8_t>(rig, FI_UINT8);
    expect_arithmetic_of<int16_t>(rig, FI_INT16);
    expect_arithmetic_of<uint16_t>(rig, FI_UINT16);
    expect_arithmetic_of<int32_t>(rig, FI_INT32);
    expect_arithmetic_of<uint32_t>(rig, FI_UINT32);
    expect_arithmetic_of<int64_t>(rig, FI_INT64);
    expect_arithmetic_of<uint64_t>(rig, FI_UINT64);
    expect_arithmetic_of<float>(rig, FI_FLOAT);
    expect_arithmetic_of<double>(rig, FI_DOUBLE);
}

TEST(Atomic, EveryFormTakesTheLongestVectorInParts) {
    Rig rig(with_memory);
    size_t count = 0;
    must(fi_compare_atomicvalid(rig[0], FI_UINT32, FI_CSWAP, &count));
    using Vector = std::vector<uint32_t>;
    const auto times = [&](uint32_t factor) {
        Vector vector(count);
        for (size_t i = 0; i < count; ++i) vector[i] = factor * (i + 1);
        return vector;
    };
    Vector memory(count);
    Vector ones = times(1);
    Vector fours = times(4);
    Vector old(count);
    const auto region = expose(rig, memory);
    const auto parts_of = [&](Vector& vector, size_t cut) {
        return std::array<fi_ioc, 2>{{{vector.data(), cut}, {&vector[cut], count - cut}}};
    };
    auto operands = parts_of(ones, 1);
    auto results = parts_of(old, 100);
    const fi_rma_ioc place{0, count, memory_key};
    fi_msg_atomic message{operands.data(), nullptr, 2, 1, &place, 1, FI_UINT32, FI_SUM, &rig, 0};

    must(fi_atomicv(rig[0], operands.data(), nullptr, 2, 1, 0, memory_key, FI_UINT32, FI_SUM, &rig));
    must(fi_atomicmsg(rig[0], &message, 0));
    for (int call = 0; call < 2; ++call) expect_done(rig, FI_ATOMIC | FI_WRITE);
    const auto expect_to_fetch = [&](ssize_t result, uint32_t factor) {
        must(result);
        expect_done(rig, FI_ATOMIC | FI_READ);
        EXPECT_TRUE(old == times(factor)) << factor;
    };
    expect_to_fetch(fi_fetch_atomicv(rig[0], operands.data(), nullptr, 2, results.data(), nullptr, 2, 1, 0, memory_key,
                                     FI_UINT32, FI_SUM, &rig),
                    2);
    expect_to_fetch(fi_fetch_atomicmsg(rig[0], &message, results.data(), nullptr, 2, 0), 3);
    const auto comparands = parts_of(fours, 7);
    message.op = FI_CSWAP_LT;
    expect_to_fetch(
        fi_compare_atomicmsg(rig[0], &message, comparands.data(), nullptr, 2, results.data(), nullptr, 2, 0), 4);
    expect_to_fetch(fi_compare_atomicv(rig[0], operands.data(), nullptr, 2, comparands.data(), nullptr, 2,
                                       results.data(), nullptr, 2, 1, 0, memory_key, FI_UINT32, FI_CSWAP, &rig),
                    4);
    EXPECT_TRUE(memory == ones);
    EXPECT_EQ(fi_atomic(rig[0], ones.data(), count + 1, nullptr, 1, 0, memory_key, FI_UINT32, FI_SUM, &rig),
              -FI_EMSGSIZE);
}

TEST(Atomic, SaysWhatItLacks) {
    Rig rig(with_memory);
    size_t count = 0;
    EXPECT_EQ(fi_atomicvalid(rig[0], FI_FLOAT, FI_BOR, &count), -FI_EOPNOTSUPP);
    EXPECT_EQ(fi_atomicvalid(rig[0], FI_LONG_DOUBLE, FI_SUM, &count), -FI_EOPNOTSUPP);
    EXPECT_EQ(fi_atomicvalid(rig[0], FI_INT32, FI_ATOMIC_READ, &count), -FI_EOPNOTSUPP);
    EXPECT_EQ(fi_fetch_atomicvalid(rig[0], FI_INT32, FI_CSWAP, &count), -FI_EOPNOTSUPP);
    EXPECT_EQ(fi_inject_atomic(rig[0], &count, 1, 1, 0, 0, FI_INT32, static_cast<fi_op>(FI_ATOMIC_OP_LAST)),
              -FI_EOPNOTSUPP);
    fi_atomic_attr attributes{};
    must(fi_query_atomic(rig.domain.get(), FI_DOUBLE, FI_MAX, &attributes, FI_FETCH_ATOMIC));
    EXPECT_EQ(std::pair(attributes.size, attributes.count), std::pair(size_t{8}, size_t{8192}));
}

TEST(Counter, CountsEachKindOfOperationApart) {
    Rig rig(with_memory);
    constexpr std::array<uint64_t, 6> kinds{FI_SEND, FI_RECV, FI_READ, FI_WRITE, FI_REMOTE_READ, FI_REMOTE_WRITE};
    std::vector<Owned<fid_cntr>> counters;
    const Node node = rig.make_node([&](fid_ep* endpoint) {
        for (const uint64_t kind : kinds)
            must(fi_ep_bind(endpoint, &counters.emplace_back(make_counter(rig))->fid, kind));
    });
    const fi_addr_t counted = rig.insert(node.name);
    fid_ep* own = node.endpoint.get();
    std::array<uint64_t, 1> memory{};
    const auto of_region = make_counter(rig);
    const auto region = expose(rig, memory);
    must(fi_mr_bind(region.get(), &of_region->fid, FI_REMOTE_WRITE));

    const uint64_t one = 1;
    uint64_t seen = 0;
    const std::array<std::function<ssize_t()>, kinds.size()> calls = {
        [&] { return fi_inject(own, "", 0, 0); },
        [&] { return must(fi_recv(own, nullptr, 0, nullptr, 0, nullptr)), fi_inject(rig[0], "", 0, counted); },
        [&] { return fi_read(own, &seen, 8, nullptr, 0, 0, memory_key, nullptr); },
        [&] { return fi_inject_atomic(own, &one, 1, 0, 0, memory_key, FI_UINT64, FI_SUM); },
        [&] { return fi_read(rig[0], &seen, 8, nullptr, counted, 0, memory_key, nullptr); },
        [&] { return fi_inject_atomic(rig[0], &one, 1, counted, 0, memory_key, FI_UINT64, FI_SUM); }};
    for (size_t kind = 0; kind < kinds.size(); ++kind) {
        for (size_t call = 0; call <= kind; ++call) must(calls[kind]());
        EXPECT_EQ(fi_cntr_wait(counters[kind].get(), kind + 1, 20'000), 0);
    }
    for (size_t kind = 0; kind < kinds.size(); ++kind) EXPECT_EQ(fi_cntr_read(counters[kind].get()), kind + 1);
    EXPECT_EQ(fi_cntr_wait(of_region.get(), 10, 20'000), 0);
    EXPECT_EQ(memory[0], 10U);

    fid_cntr* writes = counters[3].get();
    must(fi_inject_write(own, "x", 1, 0, 8, memory_key));
    EXPECT_EQ(fi_cntr_wait(writes, 5, 20'000), -FI_EAVAIL);
    EXPECT_EQ(fi_cntr_readerr(writes), 1U);
    EXPECT_EQ(fi_cntr_wait(writes, 5, 1), -FI_ETIMEDOUT);
    EXPECT_EQ(fi_close(&writes->fid), -FI_EBUSY);
}

TEST(Counter, AWaitEndsWhenAnotherThreadAdds) {
    Rig rig({.threading = FI_THREAD_SAFE});
    const auto counter = make_counter(rig);
    must(fi_cntr_set(counter.get(), 40));
    const std::jthread adder([&] { fi_cntr_add(counter.get(), 2); });
    EXPECT_EQ(fi_cntr_wait(counter.get(), 42, -1), 0);
    must(fi_cntr_seterr(counter.get(), 3));
    must(fi_cntr_adderr(counter.get(), 4));
    EXPECT_EQ(fi_cntr_readerr(counter.get()), 7U);
}

}  // namespace
}  // namespace yuba::test
