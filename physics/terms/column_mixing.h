// Implicit vertical mixing of one field, for velocities and tracers alike.
//
// Backward Euler gives a tridiagonal system in each column. It is solved for the change and not for
// the value, so that a uniform column stays exactly uniform.
#pragma once

#include "physics/terms/stencil.h"

typedef struct {
    hc_real *q;                          // 3-D, mixed in place
    const hc_real *levels, *per_stretch; // of the columns that q lives in
    hc_real background;                  // m2/s
    const hc_real *closure;              // more of the same, on the top faces of cells; or NULL
    ptrdiff_t step; // to the other cell whose closure a face shares, or 0 at centres
} hc_mixing;

enum { HC_FROM_BELOW, HC_CHANGE }; // the arrays of the column workspace

// Eliminates level k, whose change is then HC_CHANGE plus HC_FROM_BELOW times that of the level
// below. The levels above act on it as an extra thickness `inertia` and a flux `inflow`.
HC_INLINE void hc_eliminate(bool varying, hc_tile strip, const hc_mesh *mesh, const hc_mixing *m,
                            hc_real dt, int k, hc_real *inertia, hc_real *inflow) {
    const ptrdiff_t own = k * strip.plane, below = hc_imin(k + 1, mesh->nz - 1) * strip.plane;
    const hc_real dz = mesh->level[k].dz, dt_per_gap = dt * mesh->level[k + 1].per_gap;
    HC_EACH (p, hc_fetching(strip, m->q + own + strip.pitch)) { // for the next strip
        const hc_real kappa =
            varying ? m->background + hc_mean_behind(m->closure + below + p.c, m->step)
                    : m->background;
        const hc_real coupling =
            hc_only(hc_wet(true, k + 1, m->levels[p.c]),
                    dt_per_gap * kappa * (m->per_stretch[p.c] * m->per_stretch[p.c]));
        const hc_real excess = m->q[own + p.c] - m->q[below + p.c];
        const hc_real thickness = dz + inertia[p.s], per_diagonal = 1 / (thickness + coupling);
        const hc_real from_below = coupling * per_diagonal;
        const hc_real change = hc_fma(-coupling, excess, inflow[p.s]) * per_diagonal;
        *hc_column(strip, p, HC_FROM_BELOW, k) = from_below;
        *hc_column(strip, p, HC_CHANGE, k) = change;
        inertia[p.s] = thickness * from_below;
        inflow[p.s] = coupling * (excess + change);
    }
}

// Overwrites the two scratch planes.
HC_INLINE void hc_mix_columns(hc_tile tile, const hc_mesh *mesh, const hc_mixing *m, hc_real dt,
                              hc_real *inertia, hc_real *inflow) {
    HC_EACH_STRIP (strip, tile) {
        HC_EACH (p, strip)
            inertia[p.s] = inflow[p.s] = 0;
        for (int k = 0; k < strip.levels; k++) {
            if (m->closure)
                hc_eliminate(true, strip, mesh, m, dt, k, inertia, inflow);
            else
                hc_eliminate(false, strip, mesh, m, dt, k, inertia, inflow);
        }
        hc_real *change = inflow; // nothing flows through the floor, so this starts as zero
        for (int k = strip.levels - 1; k >= 0; k--) {
            hc_real *q = m->q + k * strip.plane;
            HC_EACH (p, strip) {
                change[p.s] = hc_fma(*hc_column(strip, p, HC_FROM_BELOW, k), change[p.s],
                                     *hc_column(strip, p, HC_CHANGE, k));
                q[p.c] += change[p.s];
            }
        }
    }
}
