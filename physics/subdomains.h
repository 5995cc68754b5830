// Fits a job's subdomains to its sea floor. `run` and `plan` both come here, so they agree.
#pragma once

#include "physics/job.h"

// The sea floor under one box of the grid.
typedef struct {
    hc_box box;
    int *wet_levels;                  // [ny][nx], for the owner to free
    int64_t wet_cells, all_wet_cells; // in the box, and in the whole grid
} hc_sea_floor;

// Opens the job's files, reads the floor, and moves the cuts of an even partition if that pays.
// Leaves the floor under this rank's subdomain, and the job's figures of balance. Collective.
bool hc_fit_subdomains(hc_job *job, MPI_Comm comm, hc_partition *partition, hc_sea_floor *floor,
                       hc_error *error);

// Gives the same cuts in one process without MPI. Of the job it needs only what the caller sets.
bool hc_plan_subdomains(const hc_job *job, bool on_device, hc_partition *partition,
                        hc_error *error);
