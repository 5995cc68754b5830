// Starting and stopping MPI, and what this rank knows of the job.
#pragma once

#include "memory/error.h"

#include <mpi.h>

typedef struct {
    int rank, ranks;
    int node_rank, node_ranks, nodes;
    int threads; // OMP_NUM_THREADS, or else this rank's share of its node's cores
    char host[64];
} hc_world;

// Starts MPI and makes hc_fatal end the whole job. Fails, on every rank, if the launcher belongs
// to another MPI; hc_world_stop is due either way.
bool hc_world_start(hc_error *error);
void hc_world_stop(void);
const hc_world *hc_world_get(void);

// Seconds that any wait may take from now on.
void hc_world_set_timeout(double seconds);

// Bracket a call that blocks without polling, such as collective HDF5. If it is still running at
// the deadline, the job ends with exit status 3.
void hc_blocking_begin(const char *what);
void hc_blocking_end(void);
