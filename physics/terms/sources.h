// Sources and sinks of tracers. Each goes through hc_add_source, so the budgets count it.
#pragma once

#include "physics/terms/stencil.h"

// next += dt rate, for tracer n of a wet cell. It also records what that adds to the column.
HC_INLINE void hc_add_source(hc_tile tile, const hc_ocean *a, int n, int k, hc_point p,
                             hc_real rate) {
    hc_real *next = a->next_tracers + ((ptrdiff_t)n * a->mesh.nz + k) * tile.plane + p.c;
    const hc_real before = *next;
    const hc_real after = before + hc_only(hc_wet(true, k, a->mesh.cell.levels[p.c]), a->dt * rate);
    *next = after;
    a->added_by_sources[n * tile.plane + p.c] +=
        (after - before) * a->mesh.level[k].dz * a->zstar[p.c];
}

// The sources of tracer n at level k, where its values are c[p.c].
HC_INLINE void hc_add_sources(hc_tile part, const hc_ocean *a, int n, int k, const hc_real *c) {
    // Restoring of surface temperature and salinity: S = restoring (target - c) / dz.
    if (a->physics.restoring != 0 && k == 0 && n < HC_FIRST_PASSIVE) {
        const hc_real rate = a->physics.restoring * a->mesh.level[0].per_dz;
        const hc_real *target = a->restoring_targets + n * part.plane;
        HC_TERM (p, part)
            hc_add_source(part, a, n, k, p, rate * a->per_zstar[p.c] * (target[p.c] - c[p.c]));
    }
}

// Heat enters the top level: S = heat_flux / (rho0 cp dz).
HC_INLINE void hc_add_heat_flux(hc_tile tile, const hc_ocean *a) {
    const hc_real rate = a->per_heat_capacity * a->mesh.level[0].per_dz;
    HC_EACH_STRIP (strip, tile)
        HC_TERM (p, strip)
            hc_add_source(strip, a, 0, 0, p, rate * a->per_zstar[p.c] * a->heat_flux[p.c]);
}
