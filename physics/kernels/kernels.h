// The 3-D kernels of a step, and the view of the ocean that they all take.
//
// A kernel writes the cells of its launch. It reads the same cells, and as much of the halo as its
// comment says. A ring is one cell on every side.
#pragma once

#include "grid/grid.h"
#include "physics/settings.h"

// One horizontal component of the motion, u or v. All of these arrays live on its faces.
typedef struct {
    hc_real *now, *next;           // 3-D: the velocity in this step and the next, m/s
    hc_real *old_tendency;         // 3-D: advection plus Coriolis in the last step, m/s2
    hc_real *barotropic_transport; // the depth integral of the velocity, m2/s
    hc_real *mean_transport;       // its mean over the step, which moves eta
    hc_real *barotropic_forcing;   // the depth integral of the tendency, m2/s2
    hc_real *wind_stress;          // N/m2
    hc_floor floor;

    // Column terms.
    hc_real *zstar, *per_zstar;
    hc_real *velocity_correction; // m/s: with it, the levels' transports add up to mean_transport
    hc_real *barotropic_coriolis; // the part of the Coriolis term that the substeps apply, m/s2
} hc_component;

// The fields of the model, which physics/fields.c describes. A name with per_ is a reciprocal.
typedef struct {
    hc_mesh mesh;
    hc_physics physics;
    hc_real dt;
    hc_real ab2_weight; // 1/2 + chi for the momentum; 0 in the first step, which has no old one
    bool sphere, split_surface;
    hc_component u, v;
    hc_real *eta;                                       // the height of the surface, m
    hc_real *tracers, *old_tracers, *next_tracers;      // [tracer][k][j][i]
    hc_real *restoring_targets, *added_by_sources;      // [tracer][j][i]
    hc_real *vertical_viscosity, *vertical_diffusivity; // Richardson's, on top faces; or NULL

    // Column terms: 2-D values that every level needs, which are computed once a step.
    hc_real *zstar, *per_zstar; // 1 + eta / depth: a level's thickness over that at rest
    // area div(transport) / depth in m2/s, of the barotropic transport and of the mean transport
    hc_real *column_divergence, *mean_column_divergence;

    hc_real *heat_flux;        // down through the surface, W/m2
    hc_real per_heat_capacity; // 1 / (rho0 cp), K m3/J

    // Of the nonhydrostatic model. The hydrostatic one has only w.now, which shares u.next.
    struct {
        hc_real *now, *next, *old_tendency; // as in an hc_component, on top faces
    } w;
    hc_real *pressure, *surface_pressure;
} hc_ocean;

enum { HC_COLUMN_TERM_ARRAYS = 12 }; // four each at u, at v and at centres

#define HC_DECLARE_OCEAN_KERNEL(name)                                                              \
    typedef hc_ocean name##_args;                                                                  \
    HC_DECLARE_KERNEL(name)

// Reads `now` with its whole halo, the wind, and one ring of eta, the tracers and the column terms.
// Writes `next` and `barotropic_forcing`, and updates `old_tendency`.
HC_DECLARE_OCEAN_KERNEL(hc_momentum);

// Reads the tracers, per_zstar and one ring of `now`. Writes the two vertical coefficients.
HC_DECLARE_OCEAN_KERNEL(hc_richardson);

// Reads per_zstar, and vertical_viscosity one cell to the west and south. Updates `next`.
HC_DECLARE_OCEAN_KERNEL(hc_vertical_viscosity);

// 2-D. Reads mean_transport one face to the east and north. Updates eta.
HC_DECLARE_OCEAN_KERNEL(hc_update_eta);

// Reads barotropic_transport, and eta one cell to the west and south. Updates `next`.
HC_DECLARE_OCEAN_KERNEL(hc_barotropic_correction);

// 2-D. Reads one ring of eta, barotropic_transport and mean_transport. Writes the column terms.
HC_DECLARE_OCEAN_KERNEL(hc_column_terms);

// Reads tracers and old_tracers with their whole halo, one ring of `now` and the column terms, the
// forcing and vertical_diffusivity. Writes next_tracers, and updates added_by_sources.
HC_DECLARE_OCEAN_KERNEL(hc_tracers);

// Reads `now`, and eta one cell to the west and south. Writes barotropic_transport.
HC_DECLARE_OCEAN_KERNEL(hc_barotropic_transport);

// Reads `now` and its zstar one face to the east and north. Writes w.now.
HC_DECLARE_OCEAN_KERNEL(hc_upward_velocity);

// Writes 0 to the dry points of one field.
typedef struct {
    hc_real *values;
    const hc_real *levels; // the wet levels at the field's points
    int nz;                // 1 for a 2-D field
} hc_zero_on_land_args;
HC_DECLARE_KERNEL(hc_zero_on_land);
