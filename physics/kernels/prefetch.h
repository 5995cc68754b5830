// Tuning for the CPU, which changes no result: what the loops of the momentum and tracer kernels
// prefetch. Each function returns its tile, marked by hc_prefetching, for a loop on level k.
#pragma once

#include "physics/terms/stencil.h"

// Level k of a 3-D field, or its lowest if there is no such level, moved north by some rows.
HC_INLINE hc_tile hc_prefetch_level(hc_tile tile, const hc_ocean *a, const hc_real *q, int k,
                                    int rows) {
    return hc_prefetching(tile, q + hc_imin(k, a->mesh.nz - 1) * tile.plane + rows * tile.pitch);
}

// The two loops over momentum fluxes each fetch one of the arrays that the tendency goes to.
HC_INLINE hc_tile hc_prefetch_output(hc_tile tile, hc_component own, hc_axis direction, int k) {
    return hc_prefetching(tile, (direction == HC_X ? own.old_tendency : own.next) + k * tile.plane);
}

// The level that enters the vertical stencil next. The centred scheme has no loops over fluxes, so
// it fetches their arrays here too.
HC_INLINE hc_tile hc_prefetch_velocity(hc_scheme scheme, hc_tile tile, const hc_ocean *a,
                                       hc_component own, int k) {
    const int reach = hc_scheme_reach(scheme);
    if (scheme == HC_CENTERED2)
        tile = hc_prefetch_output(hc_prefetch_output(tile, own, HC_X, k), own, HC_Y, k);
    return hc_prefetch_level(tile, a, own.now, k + reach + 1, reach);
}

// For the next level's buoyancy, the loop for u fetches temperature and that for v salinity.
HC_INLINE hc_tile hc_prefetch_buoyancy(hc_axis axis, hc_tile tile, const hc_ocean *a, int k) {
    return hc_prefetch_level(tile, a, a->tracers + axis * tile.plane * a->mesh.nz, k + 1, 0);
}

// The level of a tracer that is extrapolated next. With its rim it has more rows than the loop, so
// it is fetched in two overlapping bands.
HC_INLINE hc_tile hc_prefetch_tracer(hc_scheme scheme, hc_tile tile, const hc_ocean *a,
                                     const hc_real *tracer, int k) {
    const int reach = hc_scheme_reach(scheme);
    tile = hc_prefetch_level(tile, a, tracer, k + reach + 1, reach);
    return hc_prefetch_level(tile, a, tracer, k + reach + 1, -reach);
}

// The next level of the result for tracer n. The two tracers of a pass fetch one velocity each.
HC_INLINE hc_tile hc_prefetch_below(hc_tile tile, const hc_ocean *a, const hc_real *next, int n,
                                    int k) {
    tile = hc_prefetch_level(tile, a, next, k + 1, 0);
    return hc_prefetch_level(tile, a, n % 2 ? a->v.now : a->u.now, k + 1, 0);
}
