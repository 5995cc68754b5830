// The kernels of the split-explicit free surface. Its fields have a wider halo than the grid's.
#pragma once

#include "grid/grid.h"

// The members of its bundles.
enum { HC_WAVE_ETA, HC_WAVE_U, HC_WAVE_V, HC_WAVE_MEMBERS };
enum { HC_SUM_MEAN_U, HC_SUM_MEAN_V, HC_SUM_FLOW_U, HC_SUM_FLOW_V, HC_SUM_MEMBERS };
enum { HC_DEPTH_U, HC_DEPTH_V, HC_PER_DEPTH_U, HC_PER_DEPTH_V, HC_PER_DEPTH, HC_DEPTH_MEMBERS };

// Bundles of two hold u, then v.
typedef struct {
    hc_mesh mesh;   // only its spacings: its floor has the narrow layout
    hc_real *wave;  // height and flow
    hc_real *speed; // depth-mean velocity at the time of the next height, for the Coriolis force
    hc_real *next_wave, *next_speed;
    const hc_real *forcing, *depths;
    hc_real *stiffness, *sums;
    hc_real tau, gravity;             // the substep, s
    hc_real mean_weight, flow_weight; // of this substep in the sums
    bool opening;                     // only puts the flow half a substep ahead
} hc_waves;

// Sets the speed and the stiffness from the wave, and clears the sums. Reads one ring, west and
// south.
typedef hc_waves hc_ready_waves_args;
HC_DECLARE_KERNEL(hc_ready_waves);

// One leapfrog substep: the flow is half a substep ahead of the height. Reads one ring.
typedef hc_waves hc_substep_args;
HC_DECLARE_KERNEL(hc_substep);

// Copies 2-D arrays from one layout to another. The launch has the layout of `to`.
typedef struct {
    int count;
    const hc_real *from[5];
    hc_real *to[5];
    ptrdiff_t from_pitch;
} hc_relayout_args;

HC_DECLARE_KERNEL(hc_relayout);
