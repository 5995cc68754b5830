// Kernels for unit/test_vocabulary.c: one that can break each rule of the vocabulary, and a sum.
#pragma once

#include "grid/exact.h"
#include "grid/launch.h"

typedef enum {
    HC_NO_MISUSE,
    // These stop the program.
    HC_PRIVATE_OF_NEIGHBOUR,
    HC_PRIVATE_ON_RIM,
    HC_PRIVATE_IN_LOOP,
    HC_TERM_WITHOUT_PHASE,
    HC_LOOP_IN_PHASE,
    HC_PHASE_IN_PHASE,
    HC_RIM_IN_STRIP,
    HC_SOUTH_WITHOUT_THREADS,
    // These give other bits than the CPU.
    HC_PRIVATE_UNSET,
    HC_WEST_TOO_EARLY,
    HC_NORTH_TOO_EARLY,
    HC_PAIR_IN_ORDER,
    HC_MISUSES
} hc_misuse;

// Without a misuse, out = 3 sum(in[k][j][i + 1] - in[k - 1][j][i]), where in[-1] is 0.
typedef struct {
    hc_misuse misuse;
    const hc_real *in;
    hc_real *out;
} hc_try_vocabulary_args;
HC_DECLARE_KERNEL(hc_try_vocabulary);

// Adds the cells of `in` to the sum, but for those that are 0.
typedef struct {
    const hc_real *in;
    hc_exact *sum;
} hc_try_sum_args;
HC_DECLARE_KERNEL(hc_try_sum);
