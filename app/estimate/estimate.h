// The time of a step on a planned machine, from the reports of small runs and the figures of a
// link. docs/estimates.md has the model. Nothing here needs MPI or allocates a field.
#pragma once

#include "app/report/report.h"

// What one report says of the speed of a rank.
typedef struct {
    double cells;               // of its largest subdomain
    double cost[HC_WORK_KINDS]; // s for each cell of work
    double seconds;             // of a step, without the waits for other ranks
    double wet_share;           // of the cells of its fullest rank
    int ranks_per_node;
    bool kernels_timed; // otherwise all of its time is HC_OTHER_WORK
} hc_sample;

typedef struct {
    int count;
    hc_sample sample[HC_PATH_SIZE / 2]; // the fastest of each size, from the smallest size up
    hc_backend backend;
    int iterations; // of a solve of the planned job
} hc_samples;

// Reads the reports of plan.from. It refuses any that does not measure the planned job's physics.
bool hc_samples_read(hc_samples *samples, const hc_settings *planned, hc_error *error);

// Makes the fields that the estimate adds to the report of `plan`, for the caller to release. There
// are none without plan.from. Returns NULL if the input is refused.
json_t *hc_estimate(const hc_settings *settings, const hc_partition *partition, hc_error *error);
