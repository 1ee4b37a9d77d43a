/* Fujitsu MPI's topology extension, on top of Open MPI's own <mpi-ext.h>. Build with: pkg-config yuba-fjmpi */
#ifndef YUBA_MPI_EXT_H
#define YUBA_MPI_EXT_H

#pragma GCC system_header /* or -Wpedantic would object to #include_next */

#include <mpi.h>
/* This one needs <mpi.h> first. */
#include_next <mpi-ext.h>

/* What every function returns. One that fails writes nothing. */
#define FJMPI_SUCCESS 0
#define FJMPI_ERR_TOPOLOGY_INVALID_ARGUMENT 1 /* a null pointer, an unknown view, or too little room */
#define FJMPI_ERR_TOPOLOGY_INVALID_COMM 2     /* also outside MPI_Init and MPI_Finalize */
#define FJMPI_ERR_TOPOLOGY_INVALID_RANK 3
#define FJMPI_ERR_TOPOLOGY_INVALID_DIMENSION 4 /* the job's shape has another number of axes */
#define FJMPI_ERR_TOPOLOGY_NO_PROCESS 5        /* no rank runs at those coordinates */
#define FJMPI_ERR_TOPOLOGY_UNKNOWN_NODE 6      /* the rank's host is not in the fabric */
#define FJMPI_ERR_TOPOLOGY_NODE_SHARED_JOB 7   /* never returned */
#define FJMPI_ERR_TOPOLOGY_INTERNAL 8          /* standard error has the cause */

/* The views. */
#define FJMPI_LOGICAL 0  /* in the job's shape */
#define FJMPI_TOFU_SYS 1 /* x, y, z, a, b, c in the fabric */
#define FJMPI_TOFU_REL 2 /* the same, with x, y and z counted from the job's least */

#ifdef __cplusplus
extern "C" {
#endif

/* None of these is collective. */
int FJMPI_Topology_get_dimension(int* size);
/* An axis that the shape lacks gets 0. */
int FJMPI_Topology_get_shape(int* x, int* y, int* z);
int FJMPI_Topology_get_coords(MPI_Comm comm, int rank, int view, int maxdims, int* coords);
/* The lowest ranks on a node, at most maxppn of them. Their number goes to outppn. */
int FJMPI_Topology_get_ranks(MPI_Comm comm, int view, const int* coords, int maxppn, int* outppn, int* ranks);

/* K's forms, for ranks of MPI_COMM_WORLD. Of the ranks on a node, the inverses give the lowest. */
int FJMPI_Topology_rank2x(int rank, int* x);
int FJMPI_Topology_rank2xy(int rank, int* x, int* y);
int FJMPI_Topology_rank2xyz(int rank, int* x, int* y, int* z);
int FJMPI_Topology_x2rank(int x, int* rank);
int FJMPI_Topology_xy2rank(int x, int y, int* rank);
int FJMPI_Topology_xyz2rank(int x, int y, int z, int* rank);
int FJMPI_Topology_sys_rank2xyzabc(int rank, int* x, int* y, int* z, int* a, int* b, int* c);
int FJMPI_Topology_rel_rank2xyzabc(int rank, int* x, int* y, int* z, int* a, int* b, int* c);
int FJMPI_Topology_sys_xyzabc2rank(int x, int y, int z, int a, int b, int c, int* rank);
int FJMPI_Topology_rel_xyzabc2rank(int x, int y, int z, int a, int b, int c, int* rank);

#ifdef __cplusplus
}
#endif

#endif
