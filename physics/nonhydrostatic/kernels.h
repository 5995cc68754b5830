// The kernels that the nonhydrostatic model adds to those of physics/kernels/kernels.h.
//
// w lives on top faces. w[0] is the rate at which the surface rises, and has half a cell of water.
// The floor's w = 0 is a dry point, or lies beyond the array.
#pragma once

#include "physics/kernels/kernels.h"
#include "physics/solver/kernels.h"

// Reads w with its whole halo, one ring of u, v and the column terms, and the pressure. The Leith
// closure reads two rings. Writes w.next, and updates w.old_tendency.
HC_DECLARE_OCEAN_KERNEL(hc_vertical_momentum);

// Reads per_zstar and vertical_viscosity. Updates w.next.
HC_DECLARE_OCEAN_KERNEL(hc_w_viscosity);

// Reads the pressure one cell to the west and south. Updates u.next and v.next.
HC_DECLARE_OCEAN_KERNEL(hc_pressure_gradient);

// Reads eta. Writes the pressure and the surface pressure.
HC_DECLARE_OCEAN_KERNEL(hc_start_pressure);

typedef struct {
    hc_ocean ocean;
    hc_real theta;
    hc_real *surface_coupling; // 2-D: of the top cell to the air, in the solver's operator
    hc_cg_vectors v;           // x is the change of pressure
} hc_pressure_equation_args, hc_correct_w_args;

// Reads u.next and v.next one face to the east and north. Updates w.next at the surface. Writes
// surface_coupling and r, zeroes x, p and Ap, and sums r.r.
HC_DECLARE_KERNEL(hc_pressure_equation);

// Reads x, and the old eta and w. Updates w.next and both pressures.
HC_DECLARE_KERNEL(hc_correct_w);
