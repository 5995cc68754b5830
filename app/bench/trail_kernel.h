// The kernel behind the trail: a checksum that costs no more than reading the state.
#pragma once

#include "grid/exact.h"
#include "grid/launch.h"

// Adds `weight` times the wrapping sum of a field's bits to `total`, with -0 taken as +0. Dry
// points hold 0, so there is no mask.
typedef struct {
    const hc_real *values;
    int nz; // 1 for a 2-D field
    hc_word weight;
    hc_word *total;
} hc_sum_bits_args;
HC_DECLARE_KERNEL(hc_sum_bits);
