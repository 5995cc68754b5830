// The kernels of the split-explicit free surface. Its fields have a wider halo than the grid's.
#pragma once

#include "grid/grid.h"

// The members of its bundles.
enum { HC_WAVE_ETA, HC_WAVE_U, HC_WAVE_V, HC_WAVE_MEMBERS };
enum { HC_SUM_MEAN_U, HC_SUM_MEAN_V, HC_SUM_FLOW_U, HC_SUM_FLOW_V, HC_SUM_MEMBERS };
enum { HC_DEPTH_U, HC_DEPTH_V, HC_PER_DEPTH_U, HC_PER_DEPTH_V, HC_PER_DEPTH, HC_DEPTH_MEMBERS };

// One leapfrog substep: the flow is half a substep ahead of the height. Reads one ring.
typedef struct {
    hc_mesh mesh;                 // only its spacings: its floor has the narrow layout
    const hc_real *wave, *change; // height and flow; the flow's last change, u then v
    hc_real *next_wave, *next_change;
    const hc_real *forcing, *depths; // u then v; the floor
    hc_real *stiffness;              // u then v; set by the opening
    hc_real *sums;
    hc_real tau, gravity;             // the substep, s
    hc_real mean_weight, flow_weight; // of this substep in the sums
    bool opening; // only puts the flow half a substep ahead, and clears the sums
} hc_substep_args;

HC_DECLARE_KERNEL(hc_substep);

// Copies 2-D arrays from one layout to another. The launch has the layout of `to`.
typedef struct {
    int count;
    const hc_real *from[5];
    hc_real *to[5];
    ptrdiff_t from_pitch;
} hc_relayout_args;

HC_DECLARE_KERNEL(hc_relayout);
