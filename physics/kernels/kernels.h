// The kernels of a step, and the view of the ocean that they all take.
#pragma once

#include "grid/grid.h"
#include "physics/settings.h"

// 2-D quantities that every level needs, worked out once a step on the own cells and one ring.
typedef struct {
    // The z* factor 1 + eta / depth: a level's thickness over its thickness at rest.
    hc_real *stretch, *stretch_u, *stretch_v;
    hc_real *per_stretch, *per_stretch_u, *per_stretch_v;
    // The mean flow less the flow, over the depth, m/s: it makes the tracers' transport add up to
    // what moved the surface.
    hc_real *shift_u, *shift_v;
    // The column's outflow over its depth, m2/s, of the flow and of the mean flow. In z* every
    // level shrinks alike, so what a level loses beyond this must come through its top and bottom.
    hc_real *drain, *mean_drain;
    // The Coriolis acceleration of the column as a whole, if the free surface supplies it.
    hc_real *coriolis_u, *coriolis_v;
} hc_columns;

enum { HC_COLUMN_QUANTITIES = sizeof(hc_columns) / sizeof(hc_real *) };

// One horizontal component of the motion, on its own faces.
typedef struct {
    hc_real *now, *next, *old_tendency;   // 3-D
    hc_real *flow, *mean, *forcing, *tau; // 2-D
} hc_component;

// The fields of the model, which physics/fields.c describes.
typedef struct {
    hc_mesh mesh;
    hc_physics physics;
    hc_real dt;
    hc_real old_weight; // of the last step's momentum tendency; 0 in the first step
    bool sphere, split_surface;
    hc_component u, v;
    hc_real *eta;
    hc_real *tracers, *old_tracers, *next_tracers;
    hc_real *targets, *added;
    hc_real *viscosity, *diffusivity; // of the Richardson closure, on top faces; or NULL
    hc_columns columns;
} hc_ocean;

#define HC_DECLARE_OCEAN_KERNEL(name)                                                              \
    typedef hc_ocean name##_args;                                                                  \
    HC_DECLARE_KERNEL(name)

// Sets `next` to the velocities after all explicit forces but the surface slope's, and `forcing` to
// the depth integral of those forces. Reads the velocities' whole halo and one ring of tracers.
HC_DECLARE_OCEAN_KERNEL(hc_momentum);

// Sets the Richardson closure's viscosity and diffusivity. Reads one ring of velocities.
HC_DECLARE_OCEAN_KERNEL(hc_richardson);

// Mixes `next` vertically. Reads one ring of the closure's viscosity, to the west and south.
HC_DECLARE_OCEAN_KERNEL(hc_viscosity);

// 2-D. Moves eta by the mean flow.
HC_DECLARE_OCEAN_KERNEL(hc_lift);

// Shifts each column of `next` so that it carries the flow. Reads one ring of eta, west and south.
HC_DECLARE_OCEAN_KERNEL(hc_correction);

// 2-D. Sets the columns' quantities. Reads one ring of eta, the flow and the mean flow.
HC_DECLARE_OCEAN_KERNEL(hc_column_terms);

// Sets the next tracers. Reads the whole halo of the tracers, old and present.
HC_DECLARE_OCEAN_KERNEL(hc_tracers);

// Zeroes the dry points of one field.
typedef struct {
    hc_real *values;
    const hc_real *levels; // the wet levels at the field's points
    int nz;                // 1 for a 2-D field
} hc_zero_on_land_args;
HC_DECLARE_KERNEL(hc_zero_on_land);

// Sets the flow from the velocities. Reads one ring of eta, to the west and south.
HC_DECLARE_OCEAN_KERNEL(hc_integrate_flow);

// Sets the next u to the upward velocity through top faces.
HC_DECLARE_OCEAN_KERNEL(hc_upward_velocity);
