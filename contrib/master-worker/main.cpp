#include <mpi.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

#include "fock.h"
#include "tree.h"

namespace yuba::master_worker {
namespace {

constexpr const char* usage =
    R"(Usage: yuba-master-worker [--balance static|dynamic] [--order N] [--iterations N] [--pace NS]

Rank 0 hands the rows of a model Fock matrix to the other ranks, which stand in chassis of three.

  --balance      static gives each worker an equal run of rows; dynamic (default) hands them out on request
  --order        of the matrices (default 512)
  --iterations   default 5
  --pace         sleep this many nanoseconds for each term, to stand in for slower hosts with cores of their own
)";

constexpr int bad_usage = 2;
constexpr int task_tag = 0;
constexpr int rows_in_a_task = 4;

struct Options {
    bool is_dynamic = true;
    int order = 512;
    int iterations = 5;
    int pace = 0;
};

Options parse_options(std::span<char* const> words) {
    Options options;
    for (size_t i = 0; i < words.size(); i += 2) {
        const std::string_view option = words[i];
        const std::string_view value = i + 1 < words.size() ? words[i + 1] : "";
        const auto is_number = [&](int& into, int least, int most) {
            return !value.empty() &&
                   std::from_chars(value.begin(), value.end(), into) ==
                       std::from_chars_result{value.end(), std::errc()} &&
                   into >= least && into <= most;
        };
        if (option == "--balance") options.is_dynamic = value == "dynamic";
        if (!((option == "--balance" && (value == "static" || value == "dynamic")) ||
              (option == "--order" && is_number(options.order, 1, 16384)) ||
              (option == "--iterations" && is_number(options.iterations, 1, 1'000'000)) ||
              (option == "--pace" && is_number(options.pace, 0, 1'000'000)))) {
            throw std::invalid_argument("cannot use \"" + std::string(option) + ' ' + std::string(value) + '"');
        }
    }
    return options;
}

class Run {
public:
    explicit Run(const Options& options)
        : options_(options), density_(first_density(options.order)), fock_(options.order) {
        MPI_Comm_rank(comm_, &rank_);
        MPI_Comm_size(comm_, &workers_);
        if (--workers_ == 0) throw std::invalid_argument("it takes a master and at least one worker");
        if (rank_ != 0) std::ranges::fill(density_.elements, 0);
    }

    void iterate_and_report() {
        const Tree tree(comm_);
        MPI_Barrier(comm_);
        const double start = MPI_Wtime();
        double energy = 0;
        for (int iteration = 0; iteration < options_.iterations; ++iteration) {
            tree.distribute(density_.elements);
            std::ranges::fill(fock_.elements, 0);
            rank_ == 0 ? hand_out_tasks() : work();
            tree.gather_sum(fock_.elements);
            if (rank_ == 0) energy = mix(fock_, density_);
        }
        const double seconds = MPI_Wtime() - start;
        double all_busy = 0;
        MPI_Reduce(&busy_seconds_, &all_busy, 1, MPI_DOUBLE, MPI_SUM, 0, comm_);
        if (rank_ != 0) return;
        std::printf("workers %d\nenergy %.12e\nseconds %.3f\nefficiency %.3f\n", workers_, energy, seconds,
                    all_busy / workers_ / seconds);
    }

private:
    // A task that starts past the last row tells a worker to stop.
    void hand_out_tasks() const {
        for (int first = 0, stopped = 0; options_.is_dynamic && stopped < workers_; first += rows_in_a_task) {
            MPI_Status request;
            MPI_Recv(nullptr, 0, MPI_INT, MPI_ANY_SOURCE, task_tag, comm_, &request);
            MPI_Send(&first, 1, MPI_INT, request.MPI_SOURCE, task_tag, comm_);
            if (first >= options_.order) ++stopped;
        }
    }

    void work() {
        const auto share_start = [&](long worker) { return static_cast<int>(worker * options_.order / workers_); };
        if (!options_.is_dynamic) return build_rows(share_start(rank_ - 1), share_start(rank_));
        for (int first = 0; first < options_.order;) {
            MPI_Sendrecv(nullptr, 0, MPI_INT, 0, task_tag, &first, 1, MPI_INT, 0, task_tag, comm_, MPI_STATUS_IGNORE);
            build_rows(first, std::min(first + rows_in_a_task, options_.order));
        }
    }

    void build_rows(int first, int end) {
        const double start = MPI_Wtime();
        long terms = 0;
        for (int row = first; row < end; ++row) terms += build_row(density_, row, fock_);
        std::this_thread::sleep_for(std::chrono::nanoseconds(terms * options_.pace));
        busy_seconds_ += MPI_Wtime() - start;
    }

    Options options_;
    MPI_Comm comm_ = MPI_COMM_WORLD;
    int rank_ = 0;
    int workers_ = 0;
    Matrix density_;
    Matrix fock_;
    double busy_seconds_ = 0;
};

int run(std::span<char* const> words) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    try {
        if (words.size() != 1 || std::string_view(words[0]) != "--help") {
            Run(parse_options(words)).iterate_and_report();
        } else if (rank == 0) {
            std::cout << usage;
        }
        return EXIT_SUCCESS;
    } catch (const std::invalid_argument& error) {
        if (rank == 0) std::cerr << "yuba-master-worker: " << error.what() << "; see --help\n";
        return bad_usage;
    }
}

}  // namespace
}  // namespace yuba::master_worker

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const int status = yuba::master_worker::run({argv + 1, argv + argc});
    MPI_Finalize();
    return status;
}
