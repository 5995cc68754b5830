// Vertical mixing of a velocity or a tracer: dq/dt = d/dz (kappa dq/dz).
//
// Backward Euler gives a tridiagonal system in each column, which the Thomas algorithm solves. The
// unknown is the change of q, so that a uniform column stays exactly uniform.
#pragma once

#include "physics/terms/stencil.h"

typedef struct {
    hc_real *q;                        // 3-D, mixed in place
    const hc_real *levels, *per_zstar; // of the columns that q lives in
    hc_real background;                // the constant part of kappa, m2/s
    const hc_real *closure;            // the rest of kappa, on the top faces of cells; or NULL
    ptrdiff_t stride; // for q on faces, from the cell behind to the cell ahead; 0 at centres
} hc_mixing;

enum { HC_UPPER, HC_RHS }; // the arrays of the column workspace

// Forward elimination. It leaves change[k] = HC_RHS + HC_UPPER change[k + 1]. The levels above act
// on level k as an extra thickness `dz_above` and a flux `flux_above`.
HC_INLINE void hc_eliminate(bool varying, hc_tile strip, const hc_mesh *mesh, const hc_mixing *m,
                            hc_real dt, int k, hc_real *dz_above, hc_real *flux_above) {
    const ptrdiff_t own = k * strip.plane, below = hc_imin(k + 1, mesh->nz - 1) * strip.plane;
    const hc_real dz = mesh->level[k].dz, dt_per_dz = dt * mesh->level[k + 1].per_dz_w;
    HC_EACH (p, hc_prefetch_next_strip(strip, m->q + own)) {
        const hc_real kappa =
            varying ? m->background + hc_mean_behind(m->closure + below + p.c, m->stride)
                    : m->background;
        const hc_real coupling =
            hc_only(hc_wet(true, k + 1, m->levels[p.c]),
                    dt_per_dz * kappa * (m->per_zstar[p.c] * m->per_zstar[p.c]));
        const hc_real jump = m->q[own + p.c] - m->q[below + p.c];
        const hc_real thickness = dz + dz_above[p.s], per_diagonal = 1 / (thickness + coupling);
        const hc_real upper = coupling * per_diagonal;
        const hc_real rhs = hc_fma(-coupling, jump, flux_above[p.s]) * per_diagonal;
        *hc_column(strip, p, HC_UPPER, k) = upper;
        *hc_column(strip, p, HC_RHS, k) = rhs;
        dz_above[p.s] = thickness * upper;
        flux_above[p.s] = coupling * (jump + rhs);
    }
}

// Overwrites the two scratch planes.
HC_INLINE void hc_mix_columns(hc_tile tile, const hc_mesh *mesh, const hc_mixing *m, hc_real dt,
                              hc_real *dz_above, hc_real *flux_above) {
    HC_EACH_STRIP (strip, tile) {
        HC_EACH (p, strip)
            dz_above[p.s] = flux_above[p.s] = 0;
        for (int k = 0; k < strip.levels; k++)
            HC_BY_FLAG(m->closure != NULL, hc_eliminate, strip, mesh, m, dt, k, dz_above,
                       flux_above);
        // Back substitution, from the floor up. The flux there is 0, so `change` starts as 0.
        hc_real *change = flux_above;
        for (int k = strip.levels - 1; k >= 0; k--) {
            hc_real *q = m->q + k * strip.plane;
            HC_EACH (p, strip) {
                change[p.s] = hc_fma(*hc_column(strip, p, HC_UPPER, k), change[p.s],
                                     *hc_column(strip, p, HC_RHS, k));
                q[p.c] += change[p.s];
            }
        }
    }
}
