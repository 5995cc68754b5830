// Fits a job's subdomains to its sea floor. `run` and `plan` both come here, so they agree.
#pragma once

#include "physics/job.h"

// The sea floor under one box of the grid.
typedef struct {
    hc_box box;
    int *wet_levels; // [ny][nx], for the owner to free
} hc_sea_floor;

// Opens the job's files, reads the floor, and moves the cuts of an even partition if that pays.
// Leaves the floor under this rank's subdomain, and the job's figures of balance. Collective.
bool hc_fit_subdomains(hc_job *job, MPI_Comm comm, hc_partition *partition, hc_sea_floor *floor,
                       hc_error *error);

// Gives the same cuts in one process without MPI. Of the job it needs only what the caller sets.
bool hc_foresee_subdomains(const hc_job *job, bool on_device, hc_partition *partition,
                           hc_error *error);

// Whether the cuts can have moved. If not, they are as hc_partition_create made them.
bool hc_may_balance(const hc_job *job, int ranks);

typedef struct {
    double fields, buffers;             // bytes
    hc_halo_traffic sent[HC_MAX_PLANS]; // in each exchange of hc_model_needs
} hc_rank_needs;

// `narrowest` is hc_partition_narrowest. Needs no MPI.
hc_rank_needs hc_rank_needs_of(const hc_job_settings *settings, const hc_partition *partition,
                               int rank, int narrowest, bool on_device);
