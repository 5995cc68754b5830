// The kernels of the split-explicit free surface.
#pragma once

#include "grid/grid.h"

// The members of the bundles `state`, `sums` and `depths`. The other bundles hold u, then v.
enum { HC_STATE_ETA, HC_STATE_U, HC_STATE_V, HC_STATE_MEMBERS };
enum { HC_SUM_MEAN_U, HC_SUM_MEAN_V, HC_SUM_TRANSPORT_U, HC_SUM_TRANSPORT_V, HC_SUM_MEMBERS };
enum { HC_DEPTH_U, HC_DEPTH_V, HC_PER_DEPTH_U, HC_PER_DEPTH_V, HC_PER_DEPTH, HC_DEPTH_MEMBERS };

// These 2-D fields have a wider halo than the grid's.
typedef struct {
    hc_mesh mesh;      // only its spacings are used, since its floor has the grid's layout
    hc_real *state;    // eta, and the transport half a substep later
    hc_real *velocity; // transport / depth at the time of the next eta, for the Coriolis force
    hc_real *next_state, *next_velocity;
    const hc_real *forcing, *depths;
    hc_real *gh_per_spacing, *sums;
    hc_real dt, gravity;                   // dt is the substep
    hc_real mean_weight, transport_weight; // of this substep in the sums
    bool half_step;                        // the first: it only moves the transport, by dt / 2
} hc_barotropic;

// Reads state and depths, one cell to the west and south. Writes velocity, gh_per_spacing and sums.
typedef hc_barotropic hc_prepare_substeps_args;
HC_DECLARE_KERNEL(hc_prepare_substeps);

// Reads one ring of the fields. Writes next_state and next_velocity, and adds to the sums.
typedef hc_barotropic hc_substep_args;
HC_DECLARE_KERNEL(hc_substep);

// Copies 2-D arrays from one layout to another. The launch has the layout of `to`.
typedef struct {
    int count;
    const hc_real *from[5];
    hc_real *to[5];
    ptrdiff_t from_pitch;
} hc_relayout_args;
HC_DECLARE_KERNEL(hc_relayout);
