// The kernel that gives a round of a benchmark fresh data.
#pragma once

#include "grid/exact.h"
#include "grid/launch.h"

// Adds noise to a field. It depends only on the seed and on the indices within the patch, so it is
// the same in every copy.
typedef struct {
    hc_real *values;
    int x, y;               // this rank's first cell in the whole grid
    int patch_nx, patch_ny; // cells
    hc_word seed;
    hc_real amplitude;
} hc_add_noise_args;
HC_DECLARE_KERNEL(hc_add_noise);
