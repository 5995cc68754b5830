// How many substeps the free surface takes, and how they are averaged.
#pragma once

#include "grid/shape.h"

typedef struct {
    int count;       // of substeps; they run past the end of the step, to centre the average on it
    double fraction; // of dt, that one substep takes
    double *flow;    // [count] weights of the filtered flow
    double *mean;    // [count] weights of the mean flow over the step
} hc_filter;

// For waves on water of this depth. `damping` is r of Shchepetkin and McWilliams (2005).
hc_filter hc_filter_create(const hc_shape *shape, double dt, double gravity, double wave_depth,
                           double damping);
void hc_filter_destroy(hc_filter *filter);
