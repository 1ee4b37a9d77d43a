#include <bit>
#include <cmath>
#include <numeric>

#include "base/kernels.h"
#include "schedule/gates.h"
#include "schedule/host_tree.h"
#include "support.h"

namespace yuba::test {
namespace {

using schedule::Algorithm;
using schedule::HostTree;
using schedule::Merge;
constexpr int nobody = schedule::Transfer::nobody;

// A symbolic sum: a character for each operand, in postfix order, so that equal strings mean equal bits.
using Term = std::basic_string<unsigned char>;
constexpr unsigned char plus = 255;

Term operand(size_t index) { return Term(1, static_cast<unsigned char>(index)); }
Term sum(const Term& first, const Term& second) { return first + second + plus; }

bool has_each_once(Term term, size_t operands) {
    std::erase(term, plus);
    std::ranges::sort(term);
    Term all(operands, 0);
    std::iota(all.begin(), all.end(), 0);
    return term == all;
}

// Runs every node's schedule with sends that wait for their receives.
class Rehearsal {
public:
    struct Node {
        schedule::Schedule schedule;
        std::vector<Term> result;
        size_t step = 0;
        bool sent = false;
        std::optional<Term> received{};
        int hops = 0;  // in the longest chain of messages behind its current step
        int hops_received = 0;
        int gates = 0;  // receive buffers, one for each receive from the same peer or another

        [[nodiscard]] bool is_done() const { return step == schedule.steps.size(); }
    };

    Rehearsal(Algorithm algorithm, int count) {
        for (int node = 0; node < count; ++node) {
            const schedule::Schedule schedule = schedule::make_schedule(algorithm, count, node);
            nodes.push_back({schedule, std::vector<Term>(schedule.slices)});
        }
        for (bool moved = true; moved;) {
            moved = false;
            for (int node = 0; node < count; ++node) moved |= advance(node);
        }
    }

    std::vector<Node> nodes;

private:
    [[nodiscard]] Term value_of(int node, const schedule::Transfer& transfer) const {
        return transfer.own_input ? operand(node) : nodes[node].result.at(transfer.slice);
    }

    bool try_receiving(int index, const schedule::Transfer& receive) {
        Node& sender = nodes.at(receive.peer);
        if (sender.is_done() || sender.sent) return false;
        const schedule::Transfer& send = sender.schedule.steps[sender.step].send;
        if (send.peer != index) return false;
        EXPECT_EQ(send.slice, receive.slice);
        nodes[index].received = value_of(receive.peer, send);
        nodes[index].hops_received = sender.hops + 1;
        ++nodes[index].gates;
        return sender.sent = true;
    }

    bool advance(int index) {
        Node& node = nodes[index];
        if (node.is_done()) return false;
        const schedule::Step& step = node.schedule.steps[node.step];
        if (step.receive.peer != nobody && !node.received) return try_receiving(index, step.receive);
        if (step.send.peer != nobody && !node.sent) return false;
        if (node.received) {
            const Term ours = value_of(index, step.receive);
            Term merged = *node.received;
            if (step.merge == Merge::ours_first) merged = sum(ours, merged);
            if (step.merge == Merge::theirs_first) merged = sum(merged, ours);
            node.result[step.receive.slice] = merged;
        }
        node.hops = std::max(node.hops, node.hops_received);
        node.received.reset();
        node.sent = false;
        ++node.step;
        return true;
    }
};

TEST(Gates, GiveAllNodesTheSameSumOfEveryContribution) {
    for (const Algorithm algorithm : {Algorithm::doubling, Algorithm::ring, Algorithm::tree, Algorithm::sliced_ring}) {
        EXPECT_TRUE(schedule::make_schedule(algorithm, 1, 0).steps.empty());
        for (int count = 2; count <= 70; ++count) {
            SCOPED_TRACE(fmt::format("algorithm {} on {} nodes", static_cast<int>(algorithm), count));
            const Rehearsal rehearsal(algorithm, count);
            for (const Rehearsal::Node& node : rehearsal.nodes) {
                ASSERT_TRUE(node.is_done()) << "deadlock";
                ASSERT_TRUE(node.result == rehearsal.nodes[0].result);
            }
            for (const Term& slice : rehearsal.nodes[0].result) ASSERT_TRUE(has_each_once(slice, count));
        }
    }
}

TEST(Gates, TakeNoMoreStepsOrGatesThanTofu) {
    for (int log = 1; log <= 6; ++log) {
        const int count = 1 << log;
        for (const auto& [algorithm, steps, gates] :
             {std::tuple(Algorithm::doubling, log, log), std::tuple(Algorithm::ring, 2 * count, 2),
              std::tuple(Algorithm::tree, 2 * log, 5)}) {
            const Rehearsal rehearsal(algorithm, count);
            for (const Rehearsal::Node& node : rehearsal.nodes) {
                EXPECT_LE(node.hops, steps) << count;
                EXPECT_LE(node.gates, gates) << count;
            }
        }
    }
}

TEST(Gates, FollowTheSettingOrElseTheSize) {
    constexpr size_t huge = size_t{1} << 30;
    EXPECT_EQ(schedule::choose_algorithm(GateChoice::doubling, 4, huge), Algorithm::doubling);
    EXPECT_EQ(schedule::choose_algorithm(GateChoice::ring, 4, 8), Algorithm::ring);
    EXPECT_EQ(schedule::choose_algorithm(GateChoice::tree, 4, 8), Algorithm::tree);
    EXPECT_EQ(schedule::choose_algorithm(GateChoice::automatic, 4, 8), Algorithm::doubling);
    EXPECT_EQ(schedule::choose_algorithm(GateChoice::automatic, 4, huge), Algorithm::sliced_ring);
}

TEST(Gates, SliceEvenlyWithoutOverflow) {
    for (const size_t count : {size_t{0}, size_t{5}, size_t{1000}, SIZE_MAX}) {
        for (size_t slice = 0; slice <= 7; ++slice) {
            EXPECT_EQ(schedule::slice_start(count, 7, slice), static_cast<size_t>(__uint128_t{count} * slice / 7));
        }
    }
}

std::vector<HostTree> trees_of(const std::vector<host::Locality>& places, bool single_root) {
    std::vector<HostTree> trees(places.size());
    for (int member = 0; member < std::ssize(places); ++member) {
        trees[member] = schedule::make_host_tree(places, member, single_root);
    }
    return trees;
}

Term sum_beneath(const std::vector<HostTree>& trees, int member) {
    Term term = operand(member);
    for (const int child : trees[member].children) {
        EXPECT_EQ(trees[child].parent, member);
        term = sum(term, sum_beneath(trees, child));
    }
    return term;
}

void expect_sound_trees(const std::vector<host::Locality>& places, bool single_root) {
    const std::vector<HostTree> trees = trees_of(places, single_root);
    const std::vector<int>& summit = trees[0].summit;
    EXPECT_LE(summit.size(), HostTree::max_group);
    EXPECT_EQ(summit.size() == 1, single_root || places.size() == 1);
    Term total;
    for (const int member : summit) {
        EXPECT_FALSE(trees[member].parent);
        EXPECT_EQ(trees[member].summit, summit);
        total += sum_beneath(trees, member);
    }
    EXPECT_TRUE(has_each_once(total, places.size()));
}

TEST(HostTree, ReachesEveryMemberOnce) {
    Random random(1);
    for (const size_t count : {1, 2, 3, 7, 8, 9, 17, 64, 65, 128}) {
        for (const size_t caches : {1, 2, 6, 200}) {
            SCOPED_TRACE(fmt::format("{} members on {} caches", count, caches));
            std::vector<host::Locality> places(count);
            for (host::Locality& place : places) {
                const auto cache = static_cast<uint16_t>(random.below(caches));
                if (caches == 2 || !random.one_in(8)) place = {static_cast<uint16_t>(cache / 2), cache};
            }
            expect_sound_trees(places, false);
            expect_sound_trees(places, true);
        }
    }
}

TEST(HostTree, LeavesEachCacheAndNumaNodeOnlyOnce) {
    constexpr int caches = 16;
    constexpr int numa_nodes = 4;
    std::vector<host::Locality> places;
    for (uint16_t member = 0; member < 128; ++member) {
        places.push_back({static_cast<uint16_t>(member % numa_nodes), static_cast<uint16_t>(member % caches)});
    }
    const std::vector<HostTree> trees = trees_of(places, true);
    int between_caches = 0;
    int between_numa_nodes = 0;
    for (size_t member = 1; member < places.size(); ++member) {
        const host::Locality& above = places.at(trees[member].parent.value_or(nobody));
        between_caches += above.cache != places[member].cache;
        between_numa_nodes += above.numa_node != places[member].numa_node;
    }
    EXPECT_EQ(between_caches, caches - 1);
    EXPECT_EQ(between_numa_nodes, numa_nodes - 1);
}

template <typename T>
T apply(Operator op, T a, T b) {
    if constexpr (std::is_floating_point_v<T>) {
        if (op >= Operator::min && std::isunordered(a, b)) return std::numeric_limits<T>::quiet_NaN();
        if (op >= Operator::min && a == b) return std::signbit(a) == (op == Operator::min) ? a : b;
    }
    if (op == Operator::min) return std::min(a, b);
    if (op == Operator::max) return std::max(a, b);
    if constexpr (std::is_floating_point_v<T>) {
        return op == Operator::sum ? a + b : a * b;
    } else {
        const uint64_t x = std::make_unsigned_t<T>(a);
        const uint64_t y = std::make_unsigned_t<T>(b);
        switch (op) {
            case Operator::sum: return static_cast<T>(x + y);
            case Operator::product: return static_cast<T>(x * y);
            case Operator::logical_and: return x != 0 && y != 0;
            case Operator::logical_or: return x != 0 || y != 0;
            case Operator::logical_xor: return (x != 0) != (y != 0);
            case Operator::bit_and: return static_cast<T>(x & y);
            case Operator::bit_or: return static_cast<T>(x | y);
            default: return static_cast<T>(x ^ y);
        }
    }
}

// Only min and max promise which NaN comes out.
template <typename T>
T draw(Random& random, Operator op) {
    if constexpr (std::is_floating_point_v<T>) {
        if (op >= Operator::min && random.one_in(8)) return random.one_in(2) ? NAN : -NAN;
        if (random.one_in(4)) return random.one_in(2) ? T{0} : -T{0};
        return static_cast<T>(static_cast<int32_t>(random.bits())) / 1000;
    } else {
        return random.one_in(4) ? 0 : static_cast<T>(random.bits());
    }
}

// Writes one random element of each operand, and what they should give.
template <typename T>
void draw_case(Random& random, Operator op, std::byte* first, std::byte* second, std::byte* result) {
    const T a = draw<T>(random, op);
    const T b = draw<T>(random, op);
    const T expected = apply(op, a, b);
    std::memcpy(first, &a, sizeof a);
    std::memcpy(second, &b, sizeof b);
    std::memcpy(result, &expected, sizeof expected);
}

void expect_kernel(Operator op, Number number, size_t size, decltype(&draw_case<int>) draw_element) {
    SCOPED_TRACE(fmt::format("operator {} on number {}", static_cast<int>(op), static_cast<int>(number)));
    const Kernel kernel = find_kernel(op, number);
    if (number >= Number::float32 && op > Operator::max) {
        EXPECT_EQ(kernel.combine, nullptr);
        return;
    }
    ASSERT_EQ(kernel.element_size, size);
    Random random(1);
    for (size_t count = 1; count <= 130; ++count) {
        // Two operands and a result, each misaligned, amid bytes that must not change.
        const size_t stride = count * size + 67;
        Bytes memory = random.bytes(3 * stride);
        std::byte* first = &memory[1];
        std::byte* second = first + stride;
        Bytes results(count * size);
        for (size_t at = 0; at < results.size(); at += size)
            draw_element(random, op, first + at, second + at, &results[at]);
        const size_t target = 1 + count % 3 * stride;
        Bytes expected = memory;
        std::ranges::copy(results, &expected[target]);
        kernel.combine(&memory[target], first, second, results.size());
        ASSERT_TRUE(memory == expected) << count;
    }
}

template <typename T>
void expect_kernels(Number number) {
    for (int op = 0; op <= static_cast<int>(Operator::bit_xor); ++op) {
        expect_kernel(static_cast<Operator>(op), number, sizeof(T), draw_case<T>);
    }
}

TEST(Kernels, AgreeWithScalarArithmetic) {
    expect_kernels<int8_t>(Number::int8);
    expect_kernels<uint8_t>(Number::uint8);
    expect_kernels<int16_t>(Number::int16);
    expect_kernels<uint16_t>(Number::uint16);
    expect_kernels<int32_t>(Number::int32);
    expect_kernels<uint32_t>(Number::uint32);
    expect_kernels<int64_t>(Number::int64);
    expect_kernels<uint64_t>(Number::uint64);
    expect_kernels<float>(Number::float32);
    expect_kernels<double>(Number::float64);
}

}  // namespace
}  // namespace yuba::test
