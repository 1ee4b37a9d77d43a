// Prints a line for each rank that says what carried its messages and its barrier.
// With "spawn" the job also starts two more ranks, and with "window" it also uses one-sided communication.
#include <dlfcn.h>
#include <mpi.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

namespace {

int64_t counter(const char* name) {
    const auto read = reinterpret_cast<int64_t (*)(const char*)>(dlsym(RTLD_DEFAULT, "yuba_counter"));
    return read != nullptr ? read(name) : 0;
}

int64_t messages() { return counter("shm_messages") + counter("tcp_messages"); }

bool is_loaded(std::string_view file) {
    std::ifstream maps("/proc/self/maps");
    for (std::string line; std::getline(maps, line);) {
        if (line.ends_with(file)) return true;
    }
    return false;
}

void require(bool condition) {
    if (!condition) MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

const char* carrier_of_ring(int rank, int next, int previous) {
    const int64_t before = messages();
    int received = -1;
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(&received, 1, MPI_INT, previous, 0, MPI_COMM_WORLD, &request);
    // Synchronous, so that it has left, and been counted, when the call returns.
    MPI_Ssend(&rank, 1, MPI_INT, next, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    require(received == previous);
    if (messages() == before) return "stock";
    return is_loaded("/mca_pml_yuba.so") ? "pml" : "provider";
}

const char* carrier_of_barrier() {
    const int64_t before = counter("barriers");
    MPI_Barrier(MPI_COMM_WORLD);
    return counter("barriers") > before ? "yuba" : "stock";
}

void put_through_window(int rank, int next, int previous) {
    int exposed = -1;
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(&exposed, sizeof exposed, sizeof exposed, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    require(exposed == previous);
    MPI_Barrier(MPI_COMM_WORLD);

    int fetched = -1;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, window);
    MPI_Get(&fetched, 1, MPI_INT, next, 0, 1, MPI_INT, window);
    MPI_Win_unlock(next, window);
    require(fetched == rank);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_free(&window);
}

}  // namespace

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int next = (rank + 1) % size;
    const int previous = (rank + size - 1) % size;

    const char* ring = carrier_of_ring(rank, next, previous);
    const char* barrier = carrier_of_barrier();
    const char* gates = std::getenv("YUBA_GATES");
    const char* own = std::getenv("USERS_OWN");
    std::printf("messages=%s barrier=%s gates=%s own=%s\n", ring, barrier, gates != nullptr ? gates : "",
                own != nullptr ? own : "");

    const std::string_view extra = argc > 1 ? argv[1] : "";
    if (extra == "window") put_through_window(rank, next, previous);
    MPI_Comm relatives = MPI_COMM_NULL;
    MPI_Comm_get_parent(&relatives);
    if (extra == "spawn") {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives, MPI_ERRCODES_IGNORE);
    }
    if (relatives != MPI_COMM_NULL) MPI_Comm_disconnect(&relatives);
    MPI_Finalize();
}
