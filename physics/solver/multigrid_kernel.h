// The kernels of a V-cycle. Fields have the layout of the launch unless they come with a pitch.
#pragma once

#include "physics/solver/operator.h"

enum { HC_SWEEPS = 3 }; // of the smoother, each way; each reads one ring further

// Smooths from a guess of zero. Reads rhs and the operator HC_SWEEPS rings out.
typedef struct {
    hc_operator op;
    const hc_real *rhs;
    hc_real *smoothed, *residual;
} hc_descend_args;
HC_DECLARE_KERNEL(hc_descend);

// Adds the coarse correction, if any, and smooths again. Reads HC_SWEEPS rings out.
typedef struct {
    hc_operator op;
    const hc_real *rhs, *smoothed;
    const hc_real *coarse;
    ptrdiff_t coarse_pitch;
    const int *parent_i, *parent_j; // the coarse column and row that each fine one lies in
    hc_real *solution;
} hc_ascend_args;
HC_DECLARE_KERNEL(hc_ascend);

// Along one axis, coarse cell n stands for the fine cells from first + ratio n on.
typedef struct {
    int first, ratio;
    int paired; // coarse cells below this index add up two fine ones, and the rest take one
} hc_children;

// On the coarse cells: coarse = scale * the sum of their children.
typedef struct {
    const hc_real *fine;
    ptrdiff_t fine_pitch;
    hc_children x, y;
    hc_real scale;
    hc_real *coarse;
} hc_restrict_args;
HC_DECLARE_KERNEL(hc_restrict);

// Reads the couplings one ring out, and counts those of an axis only if it is named.
typedef struct {
    hc_operator op;
    bool along_x, along_y;
    hc_real *per_diagonal;
} hc_invert_diagonal_args;
HC_DECLARE_KERNEL(hc_invert_diagonal);
