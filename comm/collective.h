// Collective calls that wait with a deadline. Buffers are in host memory. A process that never
// starts MPI counts as one rank, and may call hc_rank_in, hc_size_of, the reductions, hc_broadcast
// and hc_agree.
#pragma once

#include "memory/error.h"

#include <mpi.h>
#include <stdint.h>

// These four are not collective.
bool hc_mpi_has_started(void);
int hc_rank_in(MPI_Comm comm);
int hc_size_of(MPI_Comm comm);
int hc_translate_rank(int rank, MPI_Comm from, MPI_Comm to); // MPI_UNDEFINED if it is not in `to`

void hc_allreduce(MPI_Comm comm, void *values, int count, MPI_Datatype type, MPI_Op op); // in place
double hc_max_over(MPI_Comm comm, double value); // of all ranks
int64_t hc_total_over(MPI_Comm comm, int64_t count);
void hc_broadcast(MPI_Comm comm, void *data, int bytes, int root);
void hc_barrier(MPI_Comm comm);

// Each rank sends so many bytes to every rank. Both buffers hold them in the order of the ranks.
void hc_all_to_all(MPI_Comm comm, const void *out, void *in, int bytes);

// For reductions whose speed is measured. MPICH and Open MPI have their tuned algorithms only in
// the blocking call, but a rank within that call can neither answer a roll call nor yield its core.
typedef enum { HC_REDUCTION_AUTO, HC_REDUCTION_BLOCKING, HC_REDUCTION_POLLED } hc_reduction;
typedef __typeof__(hc_allreduce) hc_reducer;

// Gives all ranks hc_allreduce, or all its blocking twin. `auto` blocks unless a rank is crowded.
hc_reducer *hc_choose_reducer(MPI_Comm comm, hc_reduction wanted);

// hc_peer_wait_begin for a collective call that has no non-blocking form.
void hc_blocking_collective_begin(MPI_Comm comm, const char *what);

// These block, under the watchdog. The caller frees the result with hc_comm_free.
MPI_Comm hc_split(MPI_Comm comm, int colour); // keeps the order; MPI_UNDEFINED gives MPI_COMM_NULL
MPI_Comm hc_split_by_node(MPI_Comm comm);
MPI_Comm hc_deal_over_nodes(void); // the world: the first rank of each node, then the second, ...
void hc_comm_free(MPI_Comm *comm); // leaves MPI_COMM_NULL, which it also accepts

// True if `ok` is true on every rank. Otherwise every rank gets the lowest failing rank's error.
bool hc_agree(MPI_Comm comm, bool ok, hc_error *error);

// Gathers one record from each rank, by node first. Rank 0 gets them in rank order, and frees them;
// the others get NULL. No rank returns before rank 0 has them all.
void *hc_gather(MPI_Comm comm, const void *record, int bytes);

// A plain MPI gather of one word from each rank, for the probe that shows why hc_gather ends in a
// barrier.
void hc_gather_unpaced(MPI_Comm comm, int64_t word, int64_t *words);
