#include <gmock/gmock.h>

#include <deque>
#include <functional>
#include <random>

#include "stall/watch.h"

namespace yuba::test {
namespace {

using namespace std::chrono_literals;
using stall::Form;
using stall::Routine;
using stall::Watch;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

// A job whose letters take any time up to a tick, with a ledger for blocking calls and one for requests.
class Stalls : public testing::Test, stall::Roster {
protected:
    static constexpr int ranks = 6;

    struct Rank {
        Rank(int rank, const Roster& roster)
            : watch(rank, ranks, 10s, 3s), blocking(watch.open(1, roster)), requests(watch.open(2, roster)) {}
        Watch watch;
        Watch::Handle blocking;
        Watch::Handle requests;
        bool is_in_mpi = true;
    };

    Stalls() { reset(); }

    void reset() {
        job.clear();
        for (int rank = 0; rank < ranks; ++rank) job.emplace_back(rank, static_cast<const Roster&>(*this));
    }

    void block(std::initializer_list<int> who, Routine routine, int root = 0) {
        for (const int rank : who) job[rank].blocking->ledger.enter({routine, Form::blocking, root});
    }

    void pass(std::initializer_list<int> who, Routine routine, int root = 0) {
        for (const int rank : who)
            const stall::Ledger::Stay stay(job[rank].blocking->ledger, {routine, Form::blocking, root});
    }

    // Returns the reports. Long ticks make ranks ask at once.
    std::vector<std::string> run_for(Watch::Duration time, Watch::Duration tick = 100ms) {
        std::vector<std::string> reports;
        for (; time > 0s; time -= tick) {
            for (int rank = 0; rank < ranks; ++rank) {
                if (!job[rank].is_in_mpi) continue;
                if (const auto report = job[rank].watch.take_report()) reports.push_back(*report);
                if (const auto question = job[rank].watch.look(tick)) ask(rank, *question);
            }
            while (!letters_.empty()) {
                std::swap(letters_[random_() % letters_.size()], letters_.back());
                const auto deliver = letters_.back();
                letters_.pop_back();
                deliver();
            }
        }
        return reports;
    }

    std::deque<Rank> job;

private:
    void ask(int asker, const stall::Question& question) {
        for (int rank = 0; rank < ranks; ++rank) {
            if (rank == asker || !job[rank].is_in_mpi) continue;
            letters_.emplace_back([=, this] {
                const stall::Answer answer = job[rank].watch.answer(asker, question);
                letters_.emplace_back([=, this] { job[asker].watch.note(rank, answer); });
            });
        }
    }

    [[nodiscard]] stall::Name name() const override { return {"all"}; }
    [[nodiscard]] std::vector<int> job_ranks() const override { return {0, 1, 2, 3, 4, 5}; }

    std::vector<std::function<void()>> letters_;
    std::mt19937 random_;
};

TEST_F(Stalls, AreReportedOnceAndNotBeforeTheirTime) {
    block({0, 4, 5}, Routine::barrier);
    EXPECT_THAT(run_for(9s), IsEmpty());
    EXPECT_THAT(run_for(100s),
                ElementsAre("MPI_Barrier on all has stalled: rank 0 of its 6 has waited 10 s, and goes on waiting\n"
                            "  ranks 1-3: not arrived"));
    block({1}, Routine::barrier);
    block({2}, Routine::scan);
    EXPECT_THAT(run_for(100s), IsEmpty()) << "latecomers belong to the same stall";
}

TEST_F(Stalls, HaveOneReporterEvenIfAllAskAtOnce) {
    for (int round = 0; round < 200; ++round, reset()) {
        block({1, 2, 3, 5}, Routine::allreduce);
        job[4].requests->ledger.enter({Routine::barrier, Form::nonblocking});
        ASSERT_THAT(run_for(200s, 20s), ElementsAre(HasSubstr("rank 1 of its 6")));
    }
}

TEST_F(Stalls, AreNotSeenInCallsThatKeepEnding) {
    for (int round = 0; round < 10; ++round) {
        block({0, 1, 2, 3, 4, 5}, Routine::barrier);
        EXPECT_THAT(run_for(9s), IsEmpty());
        for (Rank& rank : job) rank.blocking->ledger.end_oldest();
    }
    EXPECT_THAT(run_for(100s), IsEmpty());
}

TEST_F(Stalls, BlameTheMinorityEvenIfOnlyThatWaits) {
    pass({1, 2, 3, 4, 5}, Routine::bcast, 1);
    for (int call = 0; call < 100; ++call) pass({5}, Routine::bcast, 4);
    job[4].watch.close(job[4].blocking);
    block({0}, Routine::bcast, 2);
    EXPECT_THAT(run_for(100s),
                ElementsAre(EndsWith("goes on waiting\n  rank 0: called MPI_Bcast with root 2 instead")));
}

TEST_F(Stalls, DoNotBlameASilentRankThatMayHaveLeft) {
    pass({1, 2, 3, 4}, Routine::gather);
    job[4].is_in_mpi = false;
    block({0}, Routine::gather);
    EXPECT_THAT(run_for(100s),
                ElementsAre(EndsWith("\n  rank 4: not answering, so perhaps outside MPI before or after the call\n"
                                     "  rank 5: not arrived")));
}

TEST_F(Stalls, AreNotHiddenByARequestThatStaysOpen) {
    for (int call = 0; call < 1000; ++call) job[0].requests->ledger.enter({Routine::barrier, Form::nonblocking});
    EXPECT_THAT(run_for(100s), ElementsAre(AllOf(HasSubstr("MPI_Ibarrier"), EndsWith("ranks 1-5: not arrived"))));
    pass({0, 1, 2, 3, 4, 5}, Routine::barrier);
    block({1, 2}, Routine::alltoall);
    EXPECT_THAT(run_for(100s), ElementsAre(EndsWith("ranks 0, 3-5: not arrived")));
}

}  // namespace
}  // namespace yuba::test
