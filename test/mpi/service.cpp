#include <cstdlib>

#include "fixture.h"

namespace yuba::test {
namespace {

// Proves that Yuba served the job, by the path it should, rather than one of Open MPI's own components.
class Service : public Ring {
protected:
    void SetUp() override {
        if (route() == Route::stock) GTEST_SKIP() << "Yuba was not asked for";
        ASSERT_GE(counter("barriers"), 0) << "Yuba is not loaded";
        if (ranks == 1) GTEST_SKIP() << "needs two ranks";
    }

    static int64_t rise_of(const char* name, const std::function<void()>& action) {
        const int64_t before = counter(name);
        action();
        return counter(name) - before;
    }

    int64_t rise_by_message(const char* name, int size) {
        return rise_of(name, [&] {
            post(size, 0, 0);
            expect_message(size, previous, 0, 0);
            finish_sends();
        });
    }

    bool shares_memory_with(int other) {
        using Name = std::array<char, MPI_MAX_PROCESSOR_NAME>;
        std::vector<Name> hosts(ranks);
        int length = 0;
        MPI_Get_processor_name(hosts[rank].data(), &length);
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_CHAR, hosts.data(), sizeof(Name), MPI_CHAR, comm);
        const char* setting = std::getenv("YUBA_SHARED_MEMORY");
        return hosts[rank] == hosts[other] && (setting == nullptr || std::string_view(setting) != "off");
    }
};

TEST_F(Service, MessagesTakeTheNearestPath) {
    const bool local = shares_memory_with(next);
    EXPECT_EQ(rise_by_message("shm_messages", 8), local ? 1 : 0);
    EXPECT_EQ(rise_by_message("tcp_messages", 8), local ? 0 : 1);
    EXPECT_EQ(rise_by_message("rendezvous_messages", 512 * kib + 1), 1);
}

TEST_F(Service, CollectivesAreYubas) {
    float sum = 1;
    EXPECT_EQ(rise_of("barriers", [&] { MPI_Barrier(comm); }), 1);
    EXPECT_EQ(rise_of("allreduces", [&] { MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_FLOAT, MPI_SUM, comm); }), 1);

    std::array<int64_t, 2> totals = {shares_memory_with(0) ? 0 : 1,
                                     rise_of("gate_signals", [&] { MPI_Barrier(comm); })};
    MPI_Allreduce(MPI_IN_PLACE, totals.data(), 2, MPI_INT64_T, MPI_SUM, comm);
    EXPECT_EQ(totals[0] > 0, totals[1] > 0) << "gates signal exactly when there are several hosts";
}

}  // namespace
}  // namespace yuba::test
