// How a node's cores fall to its ranks.
#pragma once

#include <mpi.h>
#include <sched.h>
#include <stdbool.h>

typedef struct {
    int threads;  // OMP_NUM_THREADS, or else the whole cores in this rank's share; at least 1
    bool crowded; // the threads outnumber the cores in that share
} hc_core_share;

// Collective over the ranks of one node.
hc_core_share hc_core_share_of(MPI_Comm node);

// Of CPU_SETSIZE entries, sets 1 for each core that this process may run on.
void hc_mark_cores(int *allowed);

// The cores that this process could be bound to.
cpu_set_t hc_permitted_cores(void);
