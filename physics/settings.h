// The choices and coefficients of the equations. Units are SI, and 0 turns a term off.
#pragma once

#include "grid/inline.h"
#include "memory/real.h"

// The order of the tracers in their bundle.
enum { HC_TEMPERATURE, HC_SALINITY, HC_FIRST_PASSIVE };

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
