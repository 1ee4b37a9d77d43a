#pragma once

#include <random>

#include "buffer.h"
#include "mpi/fixture.h"

namespace yuba::test {

// One use of a collective. All ranks must agree on it, except on the shapes of one that does not reduce.
struct Case {
    Kind kind = Kind::barrier;
    Form form = Form::blocking;
    const Element* element = &ints();
    int items = 1;  // of a block, or where they are uneven, of the longest
    int root = 0;
    bool in_place = false;
    bool jumbled = false;
    Shape send_shape = Shape::plain;  // a reduction has only this one
    Shape receive_shape = Shape::plain;
    // The items of each uneven block, instead of random numbers. Only an all-to-all tells `from` and `to` apart.
    std::function<int(int from, int to)> uneven{};
    uint64_t seed = 0;
};

// Runs a case, and checks every byte in and around its buffers, and that Yuba ran it. The send buffer is read-only,
// arguments that MPI calls insignificant are invalid, and datatypes are freed as soon as the call has returned.
class Trial {
public:
    // For the persistent form, this makes the request.
    Trial(Case wanted, MPI_Comm comm);
    Trial(const Trial&) = delete;
    Trial& operator=(const Trial&) = delete;
    ~Trial();

    // Puts new data in the buffers. `start` does so itself.
    void prepare();
    void start();
    // Waits, unless the caller has completed `request` already.
    void finish();

    MPI_Request request = MPI_REQUEST_NULL;

private:
    [[nodiscard]] bool holds(Holding holding) const;
    [[nodiscard]] int items_between(int from, int to) const;
    [[nodiscard]] Bytes block_between(int from, int to) const;
    [[nodiscard]] Bytes reduction_for(int to) const;
    void make_buffer(std::optional<Buffer>& buffer, Holding holding, bool sends);
    void make_call();
    void expect_results();
    [[nodiscard]] std::string description() const;

    Case case_;
    const Traits& traits_;
    MPI_Comm comm_;
    int rank_;
    int ranks_;
    bool in_place_;
    std::optional<Buffer> send_;
    std::optional<Buffer> receive_;
    uint64_t data_seed_;
    int64_t counted_before_ = 0;
};

// How many times more a test does with TEST_THOROUGH set.
int effort();

class CollectiveTest : public Ring {
protected:
    // A persistent request runs twice.
    static void run(const Case& wanted, MPI_Comm over);
    void run(const Case& wanted) const { run(wanted, comm); }
    void run_in_every_form(Case wanted) const;

    // Random in all else: form, element, root, MPI_IN_PLACE, and each rank's shapes.
    Case any_case(Kind kind, int bytes, MPI_Comm over);
    Case any_case(Kind kind, int bytes) { return any_case(kind, bytes, comm); }
    Kind any_kind() { return collectives.at(random() % collectives.size()).kind; }
    // Small, or now and then too long for one round in shared memory.
    int any_size() { return static_cast<int>(random() % 16 == 0 ? random() % (80 * kib) : 1 + random() % 400); }

    // The same on all ranks.
    std::mt19937_64 random{static_cast<uint64_t>(GTEST_FLAG_GET(random_seed)) * 1000 + ranks};
};

}  // namespace yuba::test
