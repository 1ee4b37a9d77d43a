/* Prints where ranks run, for the scripts to judge. Plain C, built as a user would build a program for Fugaku.
 *
 *   places cart REORDER PERIODIC GRID...   for each grid, such as 4x3, and each pair of neighbours:
 *                                          "GRID HOST HOST WORLD-RANK WORLD-RANK"
 *   places fjmpi                           for each rank: "RANK HOST shape=... at=... sys=... rel=... mates=..."
 *   places spawn                           the same, from two children
 */
#include <mpi-ext.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if !defined(OMPI_HAVE_MPI_EXT)
#error "Open MPI's own extensions must stay visible"
#endif

#define REQUIRE(condition) require((condition), #condition, __LINE__)

enum { most_axes = 6, most_mates = 64 };

struct Process {
    char host[MPI_MAX_PROCESSOR_NAME];
    int world_rank;
};

static void require(int holds, const char* text, int line) {
    if (holds) return;
    fprintf(stderr, "places.c:%d: not true: %s\n", line, text);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static struct Process this_process(void) {
    struct Process process = {"", 0};
    int length = 0;
    MPI_Get_processor_name(process.host, &length);
    MPI_Comm_rank(MPI_COMM_WORLD, &process.world_rank);
    return process;
}

static void print_neighbours(const char* grid, int reorder, int periodic) {
    int lengths[most_axes];
    int periods[most_axes];
    int axes = 0;
    int size = 1;
    for (char* rest = (char*)grid; *rest != '\0'; ++axes) {
        size *= lengths[axes] = (int)strtol(rest + (axes > 0), &rest, 10);
        periods[axes] = periodic;
    }
    const struct Process self = this_process();
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Cart_create(MPI_COMM_WORLD, axes, lengths, periods, reorder, &comm);
    REQUIRE((comm == MPI_COMM_NULL) == (self.world_rank >= size));
    if (comm == MPI_COMM_NULL) return;

    int rank = 0;
    int found = 0;
    int coordinates[most_axes];
    MPI_Comm_rank(comm, &rank);
    MPI_Cart_get(comm, axes, lengths, periods, coordinates);
    MPI_Cart_rank(comm, coordinates, &found);
    REQUIRE(found == rank && (reorder || rank == self.world_rank));
    for (int axis = 0; axis < axes; ++axis) {
        int below = 0;
        int above = 0;
        struct Process next;
        MPI_Cart_shift(comm, axis, 1, &below, &above);
        MPI_Sendrecv(&self, sizeof self, MPI_BYTE, below, 0, &next, sizeof next, MPI_BYTE, above, 0, comm,
                     MPI_STATUS_IGNORE);
        if (above != MPI_PROC_NULL)
            printf("%s %s %s %d %d\n", grid, self.host, next.host, self.world_rank, next.world_rank);
    }

    int kept[most_axes] = {1};
    MPI_Comm row = MPI_COMM_NULL;
    MPI_Cart_sub(comm, kept, &row);
    MPI_Comm_rank(row, &found);
    REQUIRE(found == coordinates[0]);
    MPI_Comm_free(&row);
    MPI_Comm_free(&comm);
}

static void check_forms_of_k(int rank, int axes, const int* at, int* sys, const int* rel, int first_mate) {
    int v[most_axes] = {0};
    int found = -1;
    const int results[] = {FJMPI_Topology_rank2x(rank, v), FJMPI_Topology_rank2xy(rank, v, v + 1),
                           FJMPI_Topology_rank2xyz(rank, v, v + 1, v + 2)};
    REQUIRE(memcmp(v, at, 3 * sizeof(int)) == 0);
    const int inverses[] = {FJMPI_Topology_x2rank(v[0], &found), FJMPI_Topology_xy2rank(v[0], v[1], &found),
                            FJMPI_Topology_xyz2rank(v[0], v[1], v[2], &found)};
    REQUIRE(found == first_mate);
    for (int i = 0; i < 3; ++i) {
        REQUIRE(results[i] == (i + 1 == axes ? FJMPI_SUCCESS : FJMPI_ERR_TOPOLOGY_INVALID_DIMENSION));
        REQUIRE(inverses[i] == results[i]);
    }
    REQUIRE(FJMPI_Topology_sys_rank2xyzabc(rank, v, v + 1, v + 2, v + 3, v + 4, v + 5) == 0);
    REQUIRE(memcmp(v, sys, sizeof v) == 0);
    REQUIRE(FJMPI_Topology_sys_xyzabc2rank(v[0], v[1], v[2], v[3], v[4], v[5], &found) == 0 && found == first_mate);
    REQUIRE(FJMPI_Topology_rel_rank2xyzabc(rank, v, v + 1, v + 2, v + 3, v + 4, v + 5) == 0);
    REQUIRE(memcmp(v, rel, sizeof v) == 0);
    REQUIRE(FJMPI_Topology_rel_xyzabc2rank(v[0], v[1], v[2], v[3], v[4], v[5], &found) == 0 && found == first_mate);
}

static void check_other_communicators_and_errors(int rank, const int* at, int last_mate) {
    int size = 0;
    int v[most_axes] = {0};
    int count = 0;
    int first = 0;
    MPI_Comm reversed = MPI_COMM_NULL;
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    REQUIRE(FJMPI_Topology_get_coords(reversed, size - 1 - rank, FJMPI_LOGICAL, 3, v) == 0);
    REQUIRE(memcmp(v, at, 3 * sizeof(int)) == 0);
    REQUIRE(FJMPI_Topology_get_ranks(reversed, FJMPI_LOGICAL, at, 1, &count, &first) == 0);
    REQUIRE(count == 1 && first == size - 1 - last_mate);
    MPI_Comm_free(&reversed);

    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_NULL, 0, FJMPI_LOGICAL, 3, v) == FJMPI_ERR_TOPOLOGY_INVALID_COMM);
    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_SELF, 1, FJMPI_LOGICAL, 3, v) == FJMPI_ERR_TOPOLOGY_INVALID_RANK);
    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_SELF, 0, FJMPI_TOFU_SYS, 5, v) == FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT);
    REQUIRE(FJMPI_Topology_get_dimension(NULL) == FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT);
    REQUIRE(FJMPI_Topology_sys_xyzabc2rank(-1, 0, 0, 0, 0, 0, v) == FJMPI_ERR_TOPOLOGY_NO_PROCESS);
}

static void print_place(void) {
    const struct Process self = this_process();
    const int rank = self.world_rank;
    int axes = 0;
    int shape[3];
    int at[3] = {0};
    int sys[most_axes];
    int rel[most_axes];
    int mates[most_mates];
    int count = 0;
    REQUIRE(FJMPI_Topology_get_dimension(&axes) == FJMPI_SUCCESS);
    REQUIRE(FJMPI_Topology_get_shape(shape, shape + 1, shape + 2) == FJMPI_SUCCESS);
    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_WORLD, rank, FJMPI_LOGICAL, axes, at) == FJMPI_SUCCESS);
    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_WORLD, rank, FJMPI_TOFU_SYS, most_axes, sys) == FJMPI_SUCCESS);
    REQUIRE(FJMPI_Topology_get_coords(MPI_COMM_WORLD, rank, FJMPI_TOFU_REL, most_axes, rel) == FJMPI_SUCCESS);
    REQUIRE(FJMPI_Topology_get_ranks(MPI_COMM_WORLD, FJMPI_LOGICAL, at, most_mates, &count, mates) == FJMPI_SUCCESS);
    check_forms_of_k(rank, axes, at, sys, rel, mates[0]);
    check_other_communicators_and_errors(rank, at, mates[count - 1]);
    printf("%d %s shape=%d,%d,%d at=%d,%d,%d sys=%d,%d,%d,%d,%d,%d rel=%d,%d,%d mates=%d\n", rank, self.host, shape[0],
           shape[1], shape[2], at[0], at[1], at[2], sys[0], sys[1], sys[2], sys[3], sys[4], sys[5], rel[0], rel[1],
           rel[2], count);
}

int main(int argc, char** argv) {
    int axes = 0;
    if (FJMPI_Topology_get_dimension(&axes) == FJMPI_SUCCESS) return EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm relatives = MPI_COMM_NULL;
    MPI_Comm_get_parent(&relatives);
    if (relatives != MPI_COMM_NULL || strcmp(argv[1], "fjmpi") == 0) {
        print_place();
    } else if (strcmp(argv[1], "spawn") == 0) {
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &relatives, MPI_ERRCODES_IGNORE);
    } else {
        for (int i = 4; i < argc; ++i) print_neighbours(argv[i], argv[2][0] == '1', argv[3][0] == '1');
    }
    if (relatives != MPI_COMM_NULL) MPI_Comm_disconnect(&relatives);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
