// Starting and stopping MPI, and what this rank knows of the job.
#pragma once

#include "memory/error.h"
#include "memory/timer.h"

#include <mpi.h>

enum { HC_HOST_SIZE = 64 };

typedef struct {
    int rank, ranks;
    int node_rank, node_ranks, nodes;
    int threads; // OMP_NUM_THREADS, or else this rank's share of its node's cores
    char host[HC_HOST_SIZE];
    int node;               // names the node: the lowest rank on it
    bool crowded;           // this rank has more threads than cores of its own
    _Atomic double timeout; // seconds that a wait may take
    _Atomic int64_t step; // of the model, for the report of a hang or a crash; -1 before the first
} hc_world;

extern hc_timer hc_mpi_start_timer;

// Starts MPI and makes hc_fatal end the whole job. Fails, on every rank, if the launcher belongs
// to another MPI; `rank` is then the launcher's, so that only one process reports it.
// Call hc_world_stop in either case; it is collective.
bool hc_world_start(hc_error *error);
void hc_world_stop(void);
const hc_world *hc_world_get(void);
void hc_world_set_step(int64_t step);

// Seconds that any wait may take from now on. Until then it is 900, or the value of the environment
// variable HALOCLINE_STARTUP_TIMEOUT.
void hc_world_set_timeout(double seconds);

// Put these around a call that blocks without polling, such as collective HDF5. If it is still
// running at the deadline, the job ends with exit status 3. Pairs may nest, and `what` is not
// copied. Waits for the device are watched already.
void hc_blocking_begin(const char *what);
void hc_blocking_end(void);

// Lets MPI make progress, and tells whether all the requests are complete. Never blocks.
bool hc_test(int count, MPI_Request *requests);

// MPI_Waitall with the deadline of hc_world_set_timeout. Past it the job ends with exit status 3.
// `what` completes "waited for", as in "a reduction".
void hc_wait(int count, MPI_Request *requests, const char *what);

// Lets this much time pass, during which the requests, if any, keep moving.
void hc_pause(double seconds, int count, MPI_Request *requests);

// Adds a likely cause to the report of a crash. The text is not copied.
void hc_crash_report_hint(const char *text);
