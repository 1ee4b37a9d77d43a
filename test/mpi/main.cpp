#include <cstdlib>
#include <iostream>

#include "fixture.h"

namespace yuba::test {
namespace {

// Rank 0 names each test, so a hang can be placed. A failure ends the job, since the other ranks would wait for ever.
class Reporter : public testing::EmptyTestEventListener {
    void OnTestStart(const testing::TestInfo& test) override {
        name_ = std::string(test.test_suite_name()) + '.' + test.name();
        if (rank_ == 0) std::cerr << name_ + '\n';
    }

    void OnTestPartResult(const testing::TestPartResult& result) override {
        if (result.skipped() && rank_ == 0) std::cerr << "SKIPPED " + name_ + ": " + result.message() + '\n';
        if (!result.failed()) return;
        std::cerr << "FAILED " << name_ << " on rank " << rank_ << ": " << result << std::endl;
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }

    int rank_ = rank_in(MPI_COMM_WORLD);
    std::string name_;
};

}  // namespace
}  // namespace yuba::test

// With the argument "threads", MPI runs as MPI_THREAD_MULTIPLE.
int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    const bool threads = argc > 1 && std::string_view(argv[1]) == "threads";
    int provided = 0;
    MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    if (threads && provided != MPI_THREAD_MULTIPLE) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

    testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new yuba::test::Reporter);
    const int status = RUN_ALL_TESTS();
    MPI_Finalize();
    return testing::UnitTest::GetInstance()->test_to_run_count() == 0 ? EXIT_FAILURE : status;
}
