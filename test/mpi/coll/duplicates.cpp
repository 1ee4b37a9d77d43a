#include <sys/mman.h>
#include <unistd.h>

#include "trial.h"

// MPI_Comm_idup among other calls. Copies that the ranks have mixed up show as a hang or a wrong number.
namespace yuba::test {
namespace {

// The parameter says whether the parent is an intercommunicator.
class Duplicates : public CollectiveTest, public testing::WithParamInterface<bool> {
protected:
    void SetUp() override {
        if (ranks == 1) GTEST_SKIP() << "needs two ranks";
        // The ranks' free contexts differ, so that agreements need several rounds.
        if (rank == 0) MPI_Comm_dup(MPI_COMM_SELF, &held.emplace_back());
        if (GetParam()) {
            MPI_Comm_split(comm, rank % 2, rank, &held.emplace_back());
            MPI_Intercomm_create(held.back(), 0, comm, 1 - rank % 2, 0, &parent);
        } else {
            MPI_Comm_dup(comm, &parent);
        }
        held.push_back(parent);
        if (rank == 1) MPI_Comm_dup(MPI_COMM_SELF, &held.emplace_back());
    }
    void TearDown() override {
        for (MPI_Comm& one : held) MPI_Comm_free(&one);
    }

    void start_copy(MPI_Comm of) { MPI_Comm_idup(of, &copies.at(started++), &requests.emplace_back()); }
    void wait_for_all() { MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE); }

    // For another while on each rank.
    void poll() {
        int flag = 0;
        for (uint64_t polls = (random() + rank) % 3 * 20; polls != 0; --polls)
            MPI_Request_get_status(requests.back(), &flag, MPI_STATUS_IGNORE);
    }

    void check_and_free_copies() {
        wait_for_all();
        for (int index = 0; index < started; ++index) {
            int greatest = -1;
            MPI_Allreduce(&index, &greatest, 1, MPI_INT, MPI_MAX, copies.at(index));
            EXPECT_EQ(greatest, index);
            MPI_Comm_free(&copies.at(index));
        }
        started = 0;
    }

    MPI_Comm parent = MPI_COMM_NULL;
    std::vector<MPI_Comm> held;
    std::array<MPI_Comm, 4> copies{};
    int started = 0;
    std::vector<MPI_Request> requests;
};

// The program's calls have the shape of Open MPI's own.
TEST_P(Duplicates, OverlapEachOtherAndTheProgramsCalls) {
    for (int round = 0; round < 4 * effort(); ++round) {
        const std::array<int, 3> values = {-1, -2, -3};
        std::array<int, 3> results{};
        for (size_t index = 0; index < values.size(); ++index) {
            start_copy(parent);
            poll();
            MPI_Iallreduce(&values.at(index), &results.at(index), 1, MPI_INT, index == 1 ? MPI_MIN : MPI_MAX, parent,
                           &requests.emplace_back());
        }
        check_and_free_copies();
        EXPECT_EQ(results, values);
    }
}

TEST_P(Duplicates, OverlapBlockingConstructors) {
    const std::array<std::function<void(MPI_Comm*)>, 3> constructors = {
        [&](MPI_Comm* made) { MPI_Comm_dup(parent, made); },
        [&](MPI_Comm* made) { MPI_Comm_split(parent, 0, -rank, made); },
        [&](MPI_Comm* made) {
            GetParam() ? MPI_Intercomm_merge(parent, rank % 2, made) : MPI_Comm_split(parent, rank % 2, 0, made);
        },
    };
    for (int round = 0; round < effort(); ++round) {
        for (const auto& construct : constructors) {
            start_copy(parent);
            start_copy(parent);
            poll();
            construct(&copies.at(started++));
            check_and_free_copies();
        }
    }
}

// Open MPI prefers the agreement on the older parent, which here cannot end first.
TEST_P(Duplicates, DoNotWaitForOneThatOthersHaveNotAskedFor) {
    start_copy(parent);
    if (rank != 0) wait_for_all();
    start_copy(comm);
    check_and_free_copies();
}

TEST_P(Duplicates, DoNotWaitForAConstructorThatOthersHaveNotCalled) {
    MPI_Group everyone = MPI_GROUP_NULL;
    MPI_Comm_group(comm, &everyone);
    start_copy(parent);
    if (rank != 0) wait_for_all();
    MPI_Comm_create(comm, everyone, &copies.at(started++));
    check_and_free_copies();
    MPI_Group_free(&everyone);
}

TEST_P(Duplicates, OutliveTheirParent) {
    if (GetParam()) GTEST_SKIP() << "Open MPI takes an intercommunicator apart at once";
    MPI_Comm brief = MPI_COMM_NULL;
    MPI_Comm_dup(parent, &brief);
    start_copy(brief);
    start_copy(brief);
    MPI_Comm_free(&brief);
    check_and_free_copies();
}

TEST_P(Duplicates, FollowOneWhoseAttributeCouldNotBeCopied) {
    if (GetParam()) GTEST_SKIP() << "Open MPI leaves half of such a copy running";
    const auto refuse = [](MPI_Comm, int, void*, void*, void*, int*) { return MPI_ERR_OTHER; };
    // Attributes are copied in the order of their keys' hashes.
    std::array<int, 3> keys{};
    for (int& key : keys) MPI_Comm_create_keyval(refuse, MPI_COMM_NULL_DELETE_FN, &key, nullptr);
    MPI_Comm_set_errhandler(parent, MPI_ERRORS_RETURN);
    for (int& key : keys) {
        MPI_Comm_set_attr(parent, key, nullptr);
        EXPECT_NE(MPI_Comm_dup(parent, copies.data()), MPI_SUCCESS);
        MPI_Comm_delete_attr(parent, key);
        MPI_Comm_free_keyval(&key);
    }
    start_copy(parent);
    check_and_free_copies();
}

// Yuba looks before such an operand for Open MPI's agreement.
TEST_P(Duplicates, OverlapACallOnTheFirstIntOfAPage) {
    const auto page = static_cast<size_t>(getpagesize());
    auto* pages = static_cast<char*>(mmap(nullptr, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    ASSERT_EQ(mprotect(pages + page, page, PROT_READ | PROT_WRITE), 0);
    int* value = new (pages + page) int(rank);
    start_copy(parent);
    MPI_Iallreduce(MPI_IN_PLACE, value, 1, MPI_INT, MPI_MAX, comm, &requests.emplace_back());
    check_and_free_copies();
    EXPECT_EQ(*value, ranks - 1);
    munmap(pages, 2 * page);
}

using Duplicating = CollectiveTest;

// The message leaves while its receiver may still be making the copy.
TEST_F(Duplicating, TakesOneCollectiveWhereAllRanksProposeOneContext) {
    for (int round = 0; round < 20; ++round) {
        MPI_Comm copy = MPI_COMM_NULL;
        const int64_t before = counter("collectives");
        MPI_Comm_dup(comm, &copy);
        const int64_t collectives = counter("collectives") - before;
        int received = -1;
        const int sent = round * ranks + rank;
        const int left = (rank + ranks - 1) % ranks;
        MPI_Sendrecv(&sent, 1, MPI_INT, (rank + 1) % ranks, 0, &received, 1, MPI_INT, left, 0, copy, MPI_STATUS_IGNORE);
        MPI_Comm_free(&copy);
        EXPECT_EQ(received, round * ranks + left);
        // Another pml needs the activation.
        if (before >= 0 && ranks > 1) {
            EXPECT_EQ(collectives, route() == Route::pml ? 1 : 2);
        }
    }
}

INSTANTIATE_TEST_SUITE_P(Of, Duplicates, testing::Bool(),
                         [](const auto& test) { return test.param ? "TwoGroups" : "OneGroup"; });

}  // namespace
}  // namespace yuba::test
