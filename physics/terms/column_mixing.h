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
    ptrdiff_t second; // from q to a second field with the same kappa, or 0
} hc_mixing;

// Where q lives in the vertical. On top faces, a flux passes through each cell, and q = 0 on the
// floor. Otherwise it passes through each face between two wet cells.
typedef enum { HC_IN_LEVELS, HC_ON_TOP_FACES } hc_staggering;

enum { HC_UPPER, HC_RHS }; // the arrays of the column workspace; a pair has a second HC_RHS

// What the levels above act on a level as: an extra thickness, and a flux of each field.
typedef struct {
    hc_private dz, flux[2];
} hc_levels_above;

// Forward elimination. It leaves change[k] = HC_RHS + HC_UPPER change[k + 1].
HC_INLINE void hc_eliminate(bool varying, hc_staggering staggering, int fields, hc_tile strip,
                            const hc_mesh *mesh, const hc_mixing *m, hc_real dt, int k,
                            hc_levels_above *above) {
    const ptrdiff_t own = k * strip.plane, below = hc_imin(k + 1, mesh->nz - 1) * strip.plane;
    const bool on_faces = staggering == HC_ON_TOP_FACES, on_floor = on_faces && k + 1 == mesh->nz;
    const hc_real dz = on_faces ? hc_dz_w(mesh, k) : mesh->level[k].dz;
    const hc_real dt_per_dz = dt * (on_faces ? mesh->level[k].per_dz : mesh->level[k + 1].per_dz_w);
    hc_tile fetching = hc_prefetch_next_strip(strip, m->q + own);
    if (fields == 2)
        fetching = hc_prefetch_next_strip(fetching, m->q + m->second + own);
    HC_TERM (p, fetching) {
        hc_real kappa = m->background;
        if (varying && on_faces)
            kappa += hc_mean(m->closure[own + p.c], hc_only(!on_floor, m->closure[below + p.c]));
        else if (varying)
            kappa += hc_mean_behind(m->closure + below + p.c, m->stride);
        const bool wet_below = hc_wet(true, k + 1, m->levels[p.c]);
        const hc_real coupling =
            hc_only(on_faces ? hc_wet(true, k, m->levels[p.c]) : wet_below,
                    dt_per_dz * kappa * (m->per_zstar[p.c] * m->per_zstar[p.c]));
        const hc_real thickness = dz + hc_own(above->dz, p),
                      per_diagonal = 1 / (thickness + coupling);
        const hc_real upper = coupling * per_diagonal;
        HC_UNROLLED (n, fields) {
            const hc_real jump = m->q[n * m->second + own + p.c] -
                                 hc_only(!on_floor, m->q[n * m->second + below + p.c]);
            const hc_real rhs = hc_fma(-coupling, jump, hc_own(above->flux[n], p)) * per_diagonal;
            *hc_column(strip, p, HC_RHS + n, k) = rhs;
            hc_own(above->flux[n], p) = hc_only(!on_faces || wet_below, coupling * (jump + rhs));
        }
        *hc_column(strip, p, HC_UPPER, k) = upper;
        hc_own(above->dz, p) = thickness * upper;
    }
}

// Mixes one field, or two that then share the matrix. Two need three arrays of column workspace.
HC_INLINE void hc_mix_column(hc_staggering staggering, int fields, hc_tile strip,
                             const hc_mesh *mesh, const hc_mixing *m, hc_real dt,
                             hc_levels_above *above) {
    HC_TERM (p, strip)
        hc_own(above->dz, p) = hc_own(above->flux[0], p) = hc_own(above->flux[1], p) = 0;
    for (int k = 0; k < strip.levels; k++)
        HC_BY_FLAG(m->closure != NULL, hc_eliminate, staggering, fields, strip, mesh, m, dt, k,
                   above);
    // Back substitution, from the floor up. The flux there is 0, so `change` starts as 0.
    hc_private *change = above->flux;
    for (int k = strip.levels - 1; k >= 0; k--)
        HC_TERM (p, strip)
            HC_UNROLLED (n, fields) {
                hc_own(change[n], p) =
                    hc_fma(*hc_column(strip, p, HC_UPPER, k), hc_own(change[n], p),
                           *hc_column(strip, p, HC_RHS + n, k));
                m->q[n * m->second + k * strip.plane + p.c] += hc_own(change[n], p);
            }
}

typedef struct {
    hc_mesh mesh;
    hc_mixing mixing;
    hc_real dt;
} hc_mix_columns_args;

// Mixes the field and any second one: together where the column workspace has room for that.
HC_APART(hc_mix_columns, hc_mix_columns_args, tile, a) {
    HC_PRIVATE(hc_levels_above, above);
    const int fields = a->mixing.second ? 2 : 1;
    HC_EACH_STRIP (strip, tile) {
        if (HC_COLUMN_ARRAYS > HC_RHS + 1 && fields == 2)
            hc_mix_column(HC_IN_LEVELS, 2, strip, &a->mesh, &a->mixing, a->dt, &above);
        else
            for (int n = 0; n < fields; n++) {
                hc_mixing one = a->mixing;
                one.q += n * one.second;
                hc_mix_column(HC_IN_LEVELS, 1, strip, &a->mesh, &one, a->dt, &above);
            }
    }
}
