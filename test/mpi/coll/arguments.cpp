#include <chrono>
#include <thread>

#include "trial.h"

// Datatypes, counts and buffers that collectives tend to get wrong.
namespace yuba::test {
namespace {

class OddArguments : public CollectiveTest {
protected:
    Form any_form() { return forms.at(random() % forms.size()); }
};

TEST_F(OddArguments, BroadcastBetweenDifferentTypesOfOneSignature) {
    const Shape shape = rank == 0 ? Shape::lump : rank == ranks - 1 ? Shape::strided : Shape::plain;
    for (const int bytes : {48, 320, 32 * kib, 64 * kib, 256 * kib}) {
        for (const int items : {bytes / 4 - 1, bytes / 4, bytes / 4 + 1})
            run({.kind = Kind::bcast, .form = any_form(), .items = items, .receive_shape = shape});
    }
}

TEST_F(OddArguments, OnlyOneRankUsesADerivedType) {
    for (const Traits& traits : collectives) {
        if (traits.reduces()) continue;
        for (int shape = 1; shape < shape_count; ++shape) {
            const int odd_one = random() % 2 == 0 ? 0 : ranks - 1;
            const Shape own = rank == odd_one ? static_cast<Shape>(shape) : Shape::plain;
            run({.kind = traits.kind,
                 .form = any_form(),
                 .items = 1 + any_size() / 4,
                 .send_shape = own,
                 .receive_shape = own,
                 .seed = random()});
        }
    }
}

TEST_F(OddArguments, UserOperationsTakeDerivedTypes) {
    for (const Traits& traits : collectives) {
        if (!traits.reduces()) continue;
        for (const Shape shape : {Shape::spaced, Shape::shifted, Shape::lump, Shape::strided}) {
            for (const bool in_place : {false, true}) {
                run({.kind = traits.kind,
                     .form = any_form(),
                     .element = random() % 2 == 0 ? &records() : &numerals(),
                     .items = 1 + any_size() / 8,
                     .root = ranks / 2,
                     .in_place = in_place,
                     .send_shape = shape,
                     .seed = random()});
            }
        }
        // One element, which is too long for shared memory and cannot be cut.
        run({.kind = traits.kind,
             .form = any_form(),
             .element = &numerals(),
             .items = 5000,
             .send_shape = Shape::lump});
    }
}

TEST_F(OddArguments, SegmentsEndInsideStructs) {
    run({.kind = Kind::bcast, .form = any_form(), .element = &records(), .items = 100'000, .root = ranks / 2});
}

TEST_F(OddArguments, DisplacementsMayBeNegativeAndOutOfOrder) {
    for (const Traits& traits : collectives) {
        if (traits.listing != Listing::regular) run_in_every_form({.kind = traits.kind, .items = 3, .jumbled = true});
    }
}

TEST_F(OddArguments, OnePairMovesMegabytesAndTheRestAlmostNothing) {
    const int last = ranks - 1;
    for (const Kind kind : {Kind::gatherv, Kind::scatterv, Kind::alltoallv}) {
        const int receiver = kind == Kind::alltoallv ? 0 : last;
        run({.kind = kind, .form = any_form(), .element = &octets(), .uneven = [=](int from, int to) {
                 return from == last && to == receiver ? 8 * mib : (from + to) % 5;
             }});
    }
}

TEST_F(OddArguments, StructsSpanTheStackAndTheHeap) {
    std::array<std::array<int, 2>, 32> on_stack{};
    ASSERT_LE(ranks, std::ssize(on_stack));
    std::vector<std::array<int, 2>> on_heap(ranks);
    std::array<std::vector<MPI_Datatype>, 2> types;  // to send and to receive
    for (int peer = 0; peer < ranks; ++peer) {
        for (const int side : {0, 1}) {
            std::array<MPI_Aint, 2> addresses{};
            MPI_Get_address(&on_stack[peer][side], &addresses[0]);
            MPI_Get_address(&on_heap[peer][side], &addresses[1]);
            MPI_Type_create_hindexed_block(2, 1, addresses.data(), MPI_INT, &types[side].emplace_back());
            MPI_Type_commit(&types[side].back());
        }
    }
    const std::vector<int> ones(ranks, 1);
    const std::vector<int> zeros(ranks, 0);
    const auto side = [&](int which) {
        return Side{MPI_BOTTOM, 1, types[which][0], ones.data(), zeros.data(), types[which].data()};
    };
    for (const Form form : forms) {
        for (int peer = 0; peer < ranks; ++peer) {
            on_stack[peer] = {100 * rank + peer, -1};
            on_heap[peer] = {~(100 * rank + peer), -1};
        }
        complete(Kind::alltoallw, form, {comm, side(0), side(1)});
        for (int peer = 0; peer < ranks; ++peer)
            EXPECT_EQ(std::pair(on_stack[peer][1], ~on_heap[peer][1]), std::pair(100 * peer + rank, 100 * peer + rank));
        complete(Kind::bcast, form, {.comm = comm, .receive = side(0), .root = ranks - 1});
        EXPECT_EQ(std::pair(on_stack[0][0], ~on_heap[0][0]), std::pair(100 * (ranks - 1), 100 * (ranks - 1)));
    }
    for (auto& of_side : types)
        for (MPI_Datatype& type : of_side) MPI_Type_free(&type);
}

TEST_F(OddArguments, ReductionsInPlaceOfAnyLength) {
    for (const int bytes : {100, 4 * mib}) {
        run({.kind = Kind::allreduce, .form = any_form(), .element = &doubles(), .items = bytes / 8, .in_place = true});
        run({.kind = Kind::reduce,
             .form = any_form(),
             .element = &doubles(),
             .items = bytes / 8,
             .root = ranks - 1,
             .in_place = true});
    }
}

// Open MPI keeps a call with a count of 0 from the components, so only some ranks' calls reach Yuba.
TEST_F(OddArguments, EmptyCallsLeaveTheRanksInStep) {
    for (const Traits& traits : collectives) {
        run_in_every_form({.kind = traits.kind, .items = 0});
        for (const int hollow_parity : {0, 1}) {
            const Shape shape = rank % 2 == hollow_parity ? Shape::hollow : Shape::plain;
            run_in_every_form({.kind = traits.kind, .items = 0, .send_shape = shape, .receive_shape = shape});
            run({.kind = traits.kind, .form = any_form(), .items = 2, .seed = random()});
        }
    }
}

TEST_F(OddArguments, OneRankHasNothingToMove) {
    for (const Traits& traits : collectives) {
        if (traits.listing == Listing::regular) continue;
        for (const int idle : {0, ranks - 1}) {
            const Shape shape = rank == idle && idle == 0 ? Shape::hollow : Shape::plain;
            run_in_every_form(
                {.kind = traits.kind, .send_shape = shape, .receive_shape = shape, .uneven = [=](int from, int to) {
                     return from == idle || to == idle ? 0 : 1 + from;
                 }});
        }
    }
}

// A trial overwrites and unmaps its buffers as soon as the call has ended.
TEST_F(OddArguments, ASlowRankGetsTheOriginalData) {
    for (const Traits& traits : collectives) {
        for (const int bytes : {8, 40 * kib}) {
            if (static_cast<int>(random() % ranks) == rank) std::this_thread::sleep_for(std::chrono::milliseconds(1));
            run(any_case(traits.kind, bytes));
        }
    }
}

}  // namespace
}  // namespace yuba::test
