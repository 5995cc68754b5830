// Sharing wet cells evenly among ranks, without a global map of the land. Both calls are
// collective.
//
//     hc_partition_create(&partition, ...);       even widths
//     ...find the wet levels of hc_partition_box(&partition, rank)...
//     if (hc_balance(comm, &partition, &request, halo, wet_levels))
//         ...the rank's box has changed: find its sea floor again...
//     domain = hc_domain_create(comm, device, partition, ...);
#pragma once

#include "grid/partition.h"

#include <mpi.h>

// Moves the cuts, but for those whose widths the request gives, and may trade cuts in x for cuts in
// y if it gives nothing. `wet_levels` is a host array [ny][nx] over this rank's box. Returns
// whether any cut moved, the same on every rank. None does if nx py or ny px exceeds 2^23, which
// bounds the tables that each rank holds.
bool hc_balance(MPI_Comm comm, hc_partition *partition, const hc_partition_request *request,
                int halo, const int *wet_levels);

// The most wet cells on any rank over the mean: 1 is a perfect balance.
double hc_imbalance(MPI_Comm comm, int64_t wet_cells);
