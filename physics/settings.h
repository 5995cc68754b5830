// The choices and coefficients of the equations. Units are SI, and 0 turns a term off.
#pragma once

#include "grid/box.h"
#include "grid/inline.h"
#include "grid/shape.h"
#include "memory/real.h"

#include <stdbool.h>
#include <stdint.h>

// The bundle of tracers holds temperature, salinity, and then the passive ones.
enum { HC_FIRST_PASSIVE = 2 };

// J/(kg K). TEOS-10 defines conservative temperature as potential enthalpy over this.
#define HC_SPECIFIC_HEAT 3991.86795711963

typedef enum { HC_NO_ADVECTION, HC_CENTERED2, HC_UPWIND3, HC_WENO5 } hc_scheme;
typedef enum { HC_DENSITY_LINEAR, HC_DENSITY_TEOS10 } hc_density;
typedef enum { HC_NO_CLOSURE, HC_LAPLACIAN, HC_BIHARMONIC, HC_LEITH } hc_lateral;
typedef enum { HC_FREE_SLIP, HC_NO_SLIP } hc_walls;
typedef enum { HC_MIXING_CONSTANT, HC_MIXING_RICHARDSON } hc_vertical;

// The cells that a scheme reads on each side of a face, and so the halo that it needs.
HC_SHARED int hc_scheme_reach(hc_scheme scheme) {
    return scheme == HC_WENO5 ? 3 : scheme == HC_UPWIND3 ? 2 : 1;
}

// Kernels take this by value.
typedef struct {
    hc_real chi; // Adams-Bashforth off-centring
    hc_real gravity, rho0;

    hc_density density;
    hc_real thermal_expansion, haline_contraction; // of the linear density

    hc_scheme tracer_scheme, momentum_scheme;

    hc_lateral lateral;
    hc_walls walls;
    hc_real viscosity, diffusivity; // m4/s if biharmonic, else m2/s; Leith's viscosity adds to it
    hc_real leith;                  // the dimensionless constant of the Leith closure, about 1

    hc_vertical vertical;
    hc_real vertical_viscosity, vertical_diffusivity; // everywhere
    hc_real shear_mixing;      // added by the Richardson closure where Ri is 0
    hc_real convective_mixing; // the diffusivity that it adds where dense water lies on light

    hc_real linear_drag;    // m/s
    hc_real quadratic_drag; // dimensionless
    hc_real restoring;      // m/s: draws surface temperature and salinity to their targets

    int passive; // tracers beside temperature and salinity
} hc_physics;

typedef enum { HC_SURFACE_SPLIT, HC_SURFACE_IMPLICIT } hc_surface_method;

typedef struct {
    hc_surface_method method;

    // Split-explicit.
    int exchange_every; // substeps between exchanges, or 0 to choose; cut to fit the subdomains
    double filter;      // damping of the averaging filter

    // Implicit, and the nonhydrostatic model's solver.
    double tolerance;     // of the residual, relative to the right-hand side
    int max_iterations;   // reaching this is an error
    int fixed_iterations; // if not 0, exactly this many, whatever the residual
    int levels;           // of the multigrid, or 0 for as many as help
    int copies;           // of a repeated patch: sums are divided by this before they are rounded

    double theta; // off-centring of the nonhydrostatic surface: 1 is backward Euler
} hc_surface_settings;

typedef enum {
    HC_AT_REST,
    HC_CHANNEL,
    HC_GYRE,
    HC_LOCK_EXCHANGE,
    HC_SEAMOUNT,
    HC_GLOBAL,
    HC_CONVECTION,
    HC_PATCH, // the benchmark's two
    HC_COAST,
} hc_scene_kind;

typedef enum { HC_LAND_NONE, HC_LAND_HALF, HC_LAND_CONTINENT, HC_LAND_ISLANDS } hc_land;

// Which built-in formula gives the sea floor, the forcing and the initial state.
typedef struct {
    hc_scene_kind kind;
    hc_land land;
    int64_t seed;
    double noise;     // degrees C
    double wind;      // N/m2, the greatest stress
    double heat_flux; // W/m2, down into the sea
} hc_scene_settings;

typedef enum { HC_HYDROSTATIC, HC_NONHYDROSTATIC } hc_equations;

typedef struct {
    hc_shape shape;
    double dt;
    hc_physics physics;
    hc_surface_settings surface;
    hc_scene_settings scene;
    hc_equations equations;
} hc_model_settings;

static inline bool hc_is_hydrostatic(const hc_model_settings *settings) {
    return settings->equations == HC_HYDROSTATIC;
}

// Whether substeps advance the surface. Otherwise a solver does.
static inline bool hc_has_substeps(const hc_model_settings *settings) {
    return hc_is_hydrostatic(settings) && settings->surface.method == HC_SURFACE_SPLIT;
}

// Whether each rank has a whole number of copies of a benchmark's patch, and so the same land. Any
// other model is one copy.
static inline bool hc_holds_whole_copies(const hc_model_settings *settings, int ranks) {
    return hc_imax(1, settings->surface.copies) % ranks == 0;
}

// The halo that the chosen schemes need. Two cells serve every closure, and the column terms on one
// ring.
static inline int hc_model_halo(const hc_model_settings *settings) {
    return hc_imax(2, hc_imax(hc_scheme_reach(settings->physics.tracer_scheme),
                              hc_scheme_reach(settings->physics.momentum_scheme)));
}
