// The kernels that measure a machine's ceilings.
#pragma once

#include "grid/launch.h"

typedef struct {
    hc_real *a;
    const hc_real *b, *c;
    hc_real scale;
} hc_triad_args;

HC_DECLARE_KERNEL(hc_triad);

enum { HC_SPIN_FLOPS = 2 * 12 * 8 + 2 * 11 }; // for each point and level of the launch

// Arithmetic on values that stay in registers. The results go to `out`, so that they are computed.
typedef struct {
    hc_real *out;
    hc_real factor; // a little under 1
} hc_spin_args;

HC_DECLARE_KERNEL(hc_spin);
