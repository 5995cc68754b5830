// Tuning for the CPU, which changes no result: what the terms of the momentum, w and tracer kernels
// prefetch. Each function returns its part, marked by hc_prefetching, for a term on level k.
#pragma once

#include "physics/terms/stencil.h"

// Level k of a 3-D field, or its lowest if there is no such level, moved north by some rows.
HC_INLINE hc_tile hc_prefetch_level(hc_tile part, const hc_ocean *a, const hc_real *q, int k,
                                    int rows) {
    return hc_prefetching(part, q + hc_imin(k, a->mesh.nz - 1) * part.plane + rows * part.pitch);
}

HC_INLINE hc_tile hc_prefetch_pair(hc_tile part, const hc_ocean *a, const hc_real *first,
                                   const hc_real *second, int k, int rows) {
    return hc_prefetch_level(hc_prefetch_level(part, a, first, k, rows), a, second, k, rows);
}

// The arrays that the tendencies go to, and the level that enters the vertical stencil next.
HC_INLINE hc_tile hc_prefetch_in_fluxes(hc_scheme scheme, hc_axis direction, hc_tile part,
                                        const hc_ocean *a, int k) {
    if (direction == HC_Y)
        return hc_prefetch_pair(part, a, a->u.next, a->v.next, k, 0);
    part = hc_prefetch_pair(part, a, a->u.now, a->v.now, k + hc_scheme_reach(scheme) + 1, 0);
    return hc_prefetch_pair(part, a, a->u.old_tendency, a->v.old_tendency, k, 0);
}

// The southern and northern rims of the next level's velocities.
HC_INLINE hc_tile hc_prefetch_in_advection(hc_scheme scheme, hc_tile part, const hc_ocean *a,
                                           int k) {
    if (scheme == HC_CENTERED2)
        return hc_prefetch_in_fluxes(scheme, HC_X, hc_prefetch_in_fluxes(scheme, HC_Y, part, a, k),
                                     a, k);
    const int rim = hc_imax(hc_scheme_reach(scheme), 2);
    part = hc_prefetch_pair(part, a, a->u.now, a->v.now, k + 1, -rim);
    return hc_prefetch_pair(part, a, a->u.now, a->v.now, k + 1, rim);
}

// Temperature and salinity, for the next level's buoyancy.
HC_INLINE hc_tile hc_prefetch_in_sum(hc_scheme scheme, hc_tile part, const hc_ocean *a, int k) {
    if (scheme == HC_CENTERED2)
        part = hc_prefetch_pair(part, a, a->u.now, a->v.now, k + 1, 2);
    return hc_prefetch_pair(part, a, a->tracers, a->tracers + part.plane * a->mesh.nz, k + 1, 0);
}

// The level that enters the vertical stencil of the tracers that start at `at`, and their results.
// Each axis fetches half of that.
HC_INLINE hc_tile hc_prefetch_in_faces(hc_scheme scheme, hc_axis axis, hc_tile part,
                                       const hc_ocean *a, const ptrdiff_t at[2], int k) {
    const hc_real *q = axis == HC_X ? a->tracers : a->old_tracers;
    part = hc_prefetch_pair(part, a, q + at[0], q + at[1], k + hc_scheme_reach(scheme), 0);
    return hc_prefetch_level(part, a, a->next_tracers + at[axis], k, 0);
}

HC_INLINE hc_tile hc_prefetch_in_transports(hc_tile part, const hc_ocean *a, const ptrdiff_t at[2],
                                            int k) {
    return hc_prefetch_in_faces(HC_CENTERED2, HC_X,
                                hc_prefetch_in_faces(HC_CENTERED2, HC_Y, part, a, at, k), a, at, k);
}

// The next level's velocities, and the northern rim of its tracers.
HC_INLINE hc_tile hc_prefetch_in_advect(hc_scheme scheme, hc_tile part, const hc_ocean *a,
                                        const ptrdiff_t at[2], int k) {
    const int rim = hc_scheme_reach(scheme);
    if (rim > 1) {
        part = hc_prefetch_pair(part, a, a->tracers + at[0], a->tracers + at[1], k + 1, rim);
        part =
            hc_prefetch_pair(part, a, a->old_tracers + at[0], a->old_tracers + at[1], k + 1, rim);
    }
    return hc_prefetch_pair(part, a, a->u.now, a->v.now, k + 1, 0);
}

// The next level's u and v, and the level that enters w's vertical stencil next.
HC_INLINE hc_tile hc_prefetch_in_w_faces(hc_tile part, const hc_ocean *a, int k) {
    part = hc_prefetch_pair(part, a, a->u.now, a->v.now, k + 1, 0);
    return hc_prefetch_level(part, a, a->w.now, k + HC_MAX_RIM + 1, 0);
}

// The other arrays of the next level.
HC_INLINE hc_tile hc_prefetch_in_w_advection(hc_tile part, const hc_ocean *a, int k) {
    part = hc_prefetch_pair(part, a, a->w.old_tendency, a->w.next, k + 1, 0);
    return hc_prefetch_level(part, a, a->pressure, k + 1, 0);
}
