#include <deque>
#include <numeric>
#include <set>

#include "base/counters.h"
#include "transfers.h"

namespace yuba::test {
namespace {

using Verb = endpoint::Action;
using endpoint::Atomic;
using endpoint::Change;
using endpoint::Extent;
using endpoint::Intent;
using endpoint::Status;
using endpoint::Until;

constexpr uint64_t region_key = 0x1234'5678'9abc'def0;
constexpr uint64_t first_address = 1000;
// More than a ring holds, and more than a stream takes at once.
constexpr size_t region_size = 1536 * 1024;
constexpr Atomic addition{Change::combine, Number::uint64, Operator::sum};

template <typename T>
Bytes bytes_of(T value) {
    const auto bytes = std::as_bytes(std::span(&value, 1));
    return {bytes.begin(), bytes.end()};
}

template <typename T>
T value_in(std::span<const std::byte> bytes) {
    T value;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
}

// An access with all its memory.
struct Attempt {
    Attempt(const Intent& intent, Bytes operands, size_t result_size, Memory memory = Memory::one_block)
        : access(std::move(operands), memory), result(Bytes(result_size), memory) {
        access.intent = intent;
        access.result = result.buffer;
    }

    Transfer<endpoint::Access> access;
    Incoming result;
    std::vector<Extent> extents;
    Bytes comparands;
};

// Endpoint 0 exposes memory, through shared memory or through TCP.
class RemoteMemory : public WithSockets, public testing::WithParamInterface<bool> {
protected:
    void open(size_t count, const endpoint::Region& rights = {}) {
        const Settings settings = settings_with({{"shared_memory", GetParam() ? "on" : "off"}});
        for (size_t index = 0; index < count; ++index) {
            ends.push_back(std::make_unique<endpoint::Endpoint>(settings, endpoint::Threading::one_at_a_time));
            addresses.push_back(ends.back()->address());
        }
        endpoint::Region region = rights;
        region.base = memory.data();
        region.size = memory.size();
        region.address = first_address;
        ASSERT_TRUE(ends[0]->expose(region_key, region));
    }

    static Intent at(Verb action, uint64_t offset, Atomic atomic = {}) {
        return {action, atomic, region_key, first_address + offset};
    }
    template <typename... Args>
    Attempt& prepare(const Intent& intent, Bytes operands, Args... args) {
        return attempts_.emplace_back(intent, std::move(operands), args...);
    }
    Attempt& start(Attempt& attempt, size_t origin = 1) {
        attempt.access.peer = &ends[origin]->peer(addresses[0]);
        attempt.access.extents = attempt.extents;
        attempt.access.comparands = link::Buffer::at(attempt.comparands.data(), attempt.comparands.size());
        if (ends[origin]->access(attempt.access)) attempt.access.on_finished();
        return attempt;
    }
    Status outcome(const Attempt& attempt) {
        await("an access", [&] {
            for (size_t end = target_is_away ? 1 : 0; end < ends.size(); ++end) ends[end]->progress();
            return attempt.access.finished.load();
        });
        return attempt.access.status;
    }
    Status run(const Intent& intent, Bytes operands, size_t result_size = 0) {
        return outcome(start(prepare(intent, std::move(operands), result_size)));
    }
    Status flush() { return run({.action = Verb::flush}, {}); }

    // One access of any kind and shape. It is also applied to the model, and this returns what it should fetch.
    std::pair<Attempt*, Bytes> start_any(Bytes& model) {
        const auto action = static_cast<Verb>(random.below(3));
        const size_t limit = action == Verb::update ? endpoint::max_update_size : region_size / 2;
        std::vector<Extent> extents(random.one_in(2) ? 1 : 1 + random.below(6));
        std::vector<size_t> offsets;
        for (Extent& extent : extents) {
            const size_t size = random.below(1 + (limit >> random.below(16)) / extents.size());
            const size_t count = random.one_in(2) ? 1 : 1 + random.below(50);
            const size_t length = size / count;
            const size_t stride = length + random.below(100);
            // Crowded at the start, so that accesses in flight meet each other.
            const size_t offset = random.below(random.one_in(2) ? 64 : region_size / 4);
            extent = {first_address + offset, length, stride, count};
            for (size_t block = 0; block < count; ++block) {
                offsets.resize(offsets.size() + length);
                std::iota(offsets.end() - static_cast<ptrdiff_t>(length), offsets.end(), offset + block * stride);
            }
        }
        const bool fetches = action == Verb::read || (action == Verb::update && random.one_in(2));
        const Bytes operands = random.bytes(action == Verb::read ? 0 : offsets.size());
        Bytes fetched;
        for (size_t i = 0; i < offsets.size(); ++i) {
            std::byte& place = model[offsets[i]];
            if (fetches) fetched.push_back(place);
            if (action == Verb::write) place = operands[i];
            if (action == Verb::update) place = std::byte(static_cast<int>(place) + static_cast<int>(operands[i]));
        }
        const Intent intent{action, {Change::combine, Number::uint8, Operator::sum}, region_key, extents[0].address};
        Attempt& attempt =
            prepare(intent, operands, fetched.size(), random.one_in(4) ? Memory::scattered : Memory::one_block);
        if (extents.size() > 1 || extents[0].count > 1) attempt.extents = extents;
        if (random.one_in(2)) attempt.access.until = Until::reusable;
        return {&start(attempt), fetched};
    }

    void expect_to_follow_the_model(
        size_t rounds, const std::function<void()>& disturb = [] {}) {
        Bytes model = memory;
        for (size_t round = 0; round < rounds; ++round) {
            std::vector<std::pair<Attempt*, Bytes>> started;
            while (started.size() < 30) started.push_back(start_any(model));
            disturb();
            ASSERT_EQ(flush(), Status::ok);
            for (const auto& [attempt, expected] : started) {
                ASSERT_EQ(outcome(*attempt), Status::ok);
                ASSERT_TRUE(attempt->result.bytes == expected);
            }
            attempts_.clear();
        }
        ends[0]->conceal(region_key, first_address);
        EXPECT_TRUE(memory == model);
    }

    Random random{1};
    Bytes memory = random.bytes(region_size);
    bool target_is_away = false;

private:
    std::deque<Attempt> attempts_;  // ahead of the endpoints, which must go first

protected:
    std::vector<link::Address> addresses;
    std::vector<std::unique_ptr<endpoint::Endpoint>> ends;
};

INSTANTIATE_TEST_SUITE_P(Over, RemoteMemory, testing::Bool(),
                         [](const auto& info) { return info.param ? "SharedMemory" : "Tcp"; });

TEST_P(RemoteMemory, AccessesInFlightTakeEffectInOrder) {
    open(2);
    const int64_t before = yuba_counter("remote_accesses");
    expect_to_follow_the_model(10);
    EXPECT_EQ(yuba_counter("remote_accesses") - before, 10 * 31);
}

TEST_P(RemoteMemory, TheTargetNeedNotCall) {
    open(2, {.is_shared = false});
    target_is_away = true;
    expect_to_follow_the_model(2);
}

TEST_P(RemoteMemory, BrokenConnectionsRepeatAndLoseNothing) {
    open(2);
    ASSERT_EQ(flush(), Status::ok);
    expect_to_follow_the_model(3, [&] {
        ends[0]->progress();
        cut_connections(addresses);
    });
}

TEST_P(RemoteMemory, MessagesPassBetweenAccesses) {
    open(2);
    std::deque<Outgoing> sends;
    std::deque<Incoming> receives;
    expect_to_follow_the_model(4, [&] {
        for (const size_t size : {60'000, 600'000, 60'000, 60'000}) {
            const size_t from = sends.size() % 2;
            Outgoing& send = sends.emplace_back(random.bytes(size));
            Incoming& receive = receives.emplace_back(Bytes(size));
            send.peer = &ends[from]->peer(addresses[1 - from]);
            if (ends[1 - from]->receive(receive)) receive.on_finished();
            if (ends[from]->send(send)) send.on_finished();
        }
    });
    for (size_t i = 0; i < sends.size(); ++i) {
        await("a message", [&] {
            for (const auto& end : ends) end->progress();
            return sends[i].finished && receives[i].finished;
        });
        EXPECT_TRUE(receives[i].bytes == sends[i].bytes);
    }
}

TEST_P(RemoteMemory, EveryTicketIsDrawnOnceByPeersTheTargetAndItsProcessor) {
    open(3);
    constexpr size_t each = 6000;  // more than the reply window lets out at once
    auto& counter = *reinterpret_cast<uint64_t*>(memory.data());
    counter = 0;
    std::set<uint64_t> tickets;
    std::vector<Attempt*> draws;
    {
        const std::jthread processor([&](const std::stop_token& stop) {
            for (size_t drawn = 0; !stop.stop_requested(); ++drawn) {
                tickets.insert(std::atomic_ref(counter).fetch_add(1));
                if (drawn % 64 == 0) std::this_thread::sleep_for(std::chrono::microseconds(50));
            }
        });
        for (size_t i = 0; i < 3 * each; ++i)
            draws.push_back(&start(prepare(at(Verb::update, 0, addition), bytes_of<uint64_t>(1), 8), i % 3));
        for (const Attempt* draw : draws) ASSERT_EQ(outcome(*draw), Status::ok);
    }
    const size_t drawn = tickets.size() + draws.size();
    for (const Attempt* draw : draws) tickets.insert(value_in<uint64_t>(draw->result.bytes));
    EXPECT_EQ(tickets.size(), drawn);
    EXPECT_EQ(counter, drawn);
}

TEST_P(RemoteMemory, ComparandsDecideEachElement) {
    open(2);
    const auto before = value_in<std::array<uint32_t, 2>>(memory);
    Attempt& swap =
        prepare(at(Verb::update, 0, {Change::swap_if_equal, Number::uint32}), bytes_of(std::array{7, 9}), 8);
    swap.comparands = bytes_of(std::array{before[0] + 1, before[1]});
    ASSERT_EQ(outcome(start(swap)), Status::ok);
    EXPECT_EQ(swap.result.bytes, bytes_of(before));
    EXPECT_EQ((value_in<std::array<uint32_t, 2>>(memory)), (std::array{before[0], 9U}));
}

TEST_P(RemoteMemory, AWrongKeyOrPlaceIsRefusedAndChangesNothing) {
    open(2);
    const Bytes before = memory;
    for (const uint64_t offset : {uint64_t{region_size - 7}, uint64_t{region_size}, ~uint64_t{0}, ~first_address}) {
        EXPECT_EQ(run(at(Verb::write, offset), Bytes(8)), Status::refused);
        EXPECT_EQ(run(at(Verb::read, offset), {}, 8), Status::refused);
        EXPECT_EQ(run(at(Verb::update, offset, addition), bytes_of(uint64_t{1}), 8), Status::refused);
    }
    EXPECT_EQ(run(at(Verb::write, 1), Bytes(region_size)), Status::refused);
    EXPECT_EQ(run({.key = region_key + 1, .address = first_address}, Bytes(8)), Status::refused);
    for (const uint64_t stride : {uint64_t{region_size / 2}, uint64_t{1} << 63U, ~uint64_t{0}}) {
        Attempt& attempt = prepare(at(Verb::write, 0), Bytes(16), 0);
        attempt.extents = {{first_address, 4}, {first_address + 8, 4, stride, 3}};
        EXPECT_EQ(outcome(start(attempt)), Status::refused);
    }
    EXPECT_TRUE(memory == before);
    EXPECT_EQ(run(at(Verb::write, region_size - 8), Bytes(8)), Status::ok);
}

TEST_P(RemoteMemory, RightsAreChecked) {
    open(2, {.writable = false});
    ASSERT_TRUE(ends[0]->expose(1, {.base = memory.data(), .size = 8, .readable = false}));
    EXPECT_EQ(run(at(Verb::write, 0), Bytes(8)), Status::refused);
    EXPECT_EQ(run(at(Verb::update, 0, addition), Bytes(8)), Status::refused);
    EXPECT_EQ(run(at(Verb::update, 0), {}, 8), Status::ok);
    EXPECT_EQ(run({Verb::read, {}, 1}, {}, 8), Status::refused);
    EXPECT_EQ(run({Verb::update, addition, 1}, Bytes(8), 8), Status::refused);
    EXPECT_EQ(run({Verb::update, addition, 1}, Bytes(8)), Status::ok);
}

TEST_P(RemoteMemory, AFlushReportsWhatWasRefusedWithoutAReply) {
    open(2);
    ASSERT_EQ(flush(), Status::ok);
    endpoint::Peer& target = ends[1]->peer(addresses[0]);
    ASSERT_TRUE(ends[1]->try_access(target, at(Verb::write, region_size), Bytes(1)));
    ASSERT_TRUE(ends[1]->try_access(target, at(Verb::write, 3), bytes_of(42)));
    EXPECT_EQ(flush(), Status::refused);
    EXPECT_EQ(flush(), Status::ok);
    EXPECT_EQ(value_in<int>(std::span(memory).subspan(3)), 42);
}

TEST_P(RemoteMemory, RegionsShareAKeyButNoAddress) {
    open(2);
    Bytes other(8);
    const auto expose_at = [&](uint64_t address) { return ends[0]->expose(region_key, {other.data(), 8, address}); };
    EXPECT_FALSE(expose_at(first_address - 7));
    EXPECT_FALSE(expose_at(first_address + region_size - 1));
    ASSERT_TRUE(expose_at(first_address + region_size));
    EXPECT_EQ(run(at(Verb::write, region_size), bytes_of(5L)), Status::ok);
    EXPECT_EQ(other, bytes_of(5L));
    EXPECT_EQ(run(at(Verb::write, region_size - 4), Bytes(8)), Status::refused);
}

TEST_P(RemoteMemory, ConcealedMemoryIsLeftAloneAtOnce) {
    open(2);
    for (const Verb action : {Verb::read, Verb::write}) {
        for (int polls = 0; polls < 12; polls += 3) {
            Bytes passing(4 * region_size, std::byte{1});
            ASSERT_TRUE(ends[0]->expose(1, {passing.data(), passing.size()}));
            ASSERT_EQ(flush(), Status::ok);
            const size_t fetched = action == Verb::read ? passing.size() : 0;
            const Attempt& attempt = start(prepare({action, {}, 1}, Bytes(passing.size() - fetched), fetched));
            for (int poll = 0; poll < polls; ++poll) ends[poll % 3 == 2 ? 1 : 0]->progress();
            ends[0]->conceal(1, 0);
            std::ranges::fill(passing, std::byte{2});
            EXPECT_NE(outcome(attempt), Status::peer_lost);
            EXPECT_TRUE(passing == Bytes(passing.size(), std::byte{2}));
            EXPECT_TRUE(fetched == 0 || std::memchr(attempt.result.bytes.data(), 2, fetched) == nullptr);
            EXPECT_EQ(run({Verb::read, {}, 1}, {}, 1), Status::refused);
        }
    }
}

TEST_P(RemoteMemory, AWatcherHearsOfWhatTookEffect) {
    struct Notes final : endpoint::Watcher {
        endpoint::Operation* on_access(const endpoint::Effect& effect) noexcept override {
            effects.push_back(effect);
            return nullptr;
        }
        std::vector<endpoint::Effect> effects;
    } notes;
    open(2, {.watcher = &notes, .watches_reads = true});
    Intent with_data = at(Verb::write, 5);
    with_data.data = 77;
    EXPECT_EQ(run(with_data, Bytes(300'000)), Status::ok);
    EXPECT_EQ(run(at(Verb::write, region_size), Bytes(1)), Status::refused);
    EXPECT_EQ(run(at(Verb::read, 0), {}, region_size), Status::ok);
    ends[0]->conceal(region_key, first_address);
    ASSERT_EQ(notes.effects.size(), 2U);
    const auto &write = notes.effects[0], &read = notes.effects[1];
    EXPECT_EQ(std::tuple(write.origin, write.has_written, write.start, write.size, write.data),
              std::tuple(&ends[0]->peer(addresses[1]), true, &memory[5], 300'000U, 77U));
    EXPECT_EQ(std::tuple(read.has_written, read.has_fetched, read.size), std::tuple(false, true, region_size));
}

TEST_P(RemoteMemory, AMalformedAccessIsAnError) {
    open(2);
    const auto error_for = [&](Attempt& attempt) { return error_of([&] { start(attempt); }); };
    EXPECT_EQ(error_for(prepare(at(Verb::update, 0, addition), Bytes(12), 0)),
              "an access to remote memory has a part of an element");
    EXPECT_EQ(error_for(prepare(at(Verb::update, 0, addition), Bytes(endpoint::max_update_size + 8), 0)),
              "an access to remote memory has too many bytes to update");
    EXPECT_EQ(error_for(prepare(at(Verb::update, 0, addition), Bytes(8), 16)),
              "an access to remote memory has buffers that do not fit");
}

TEST_P(RemoteMemory, AccessesToATargetThatHasClosedFail) {
    open(2);
    ASSERT_EQ(flush(), Status::ok);
    target_is_away = true;
    ends[0]->close();
    ends[0].reset();
    EXPECT_EQ(run(at(Verb::read, 0), {}, 8), Status::peer_lost);
    EXPECT_EQ(run(at(Verb::write, 0), Bytes(region_size)), Status::peer_lost);
}

TEST(Atomics, SwapsFollowTheirRelationAtAnyAlignment) {
    // For comparands below, at and above the element.
    const std::map<Change, std::array<double, 3>> outcomes = {
        {Change::none, {-2, -2, -2}},           {Change::replace, {9, 9, 9}},
        {Change::swap_if_equal, {-2, 9, -2}},   {Change::swap_if_unequal, {9, -2, 9}},
        {Change::swap_if_less, {9, -2, -2}},    {Change::swap_if_less_or_equal, {9, 9, -2}},
        {Change::swap_if_greater, {-2, -2, 9}}, {Change::swap_if_greater_or_equal, {-2, 9, 9}}};
    const Bytes before = bytes_of(std::array{-2.0, -2.0, -2.0});
    for (const auto& [change, expected] : outcomes) {
        for (const size_t shift : {0, 3}) {
            Bytes room(before.size() + shift);
            Bytes old(before.size());
            const auto elements = std::span(room).subspan(shift);
            std::ranges::copy(before, elements.begin());
            Atomic{change, Number::float64}.apply(elements, bytes_of(std::array{9.0, 9.0, 9.0}).data(),
                                                  bytes_of(std::array{-3.0, -2.0, 1.0}).data(), old.data());
            EXPECT_EQ((value_in<std::array<double, 3>>(elements)), expected);
            EXPECT_EQ(old, before);
        }
    }
    Bytes bits = bytes_of<uint16_t>(0x1234);
    Atomic{Change::swap_masked, Number::uint16}.apply(bits, bytes_of<uint16_t>(0xabcd).data(),
                                                      bytes_of<uint16_t>(0x0ff0).data(), nullptr);
    EXPECT_EQ(value_in<uint16_t>(bits), 0x1bc4);
}

TEST(Atomics, ThreadsLoseNoUpdateOfAVector) {
    constexpr size_t count = 150;
    constexpr uint64_t rounds = 2000;
    for (const size_t shift : {0, 1}) {
        Bytes room(8 * count + shift);
        std::array<uint64_t, count> steps{};
        std::iota(steps.begin(), steps.end(), 1);
        on_threads(3, [&](size_t /*thread*/) {
            for (uint64_t round = 0; round < rounds; ++round)
                addition.apply(std::span(room).subspan(shift), std::as_bytes(std::span(steps)).data(), nullptr,
                               nullptr);
        });
        for (size_t i = 0; i < count; ++i)
            ASSERT_EQ(value_in<uint64_t>(std::span(room).subspan(shift + 8 * i)), 3 * rounds * (i + 1));
    }
}

}  // namespace
}  // namespace yuba::test
