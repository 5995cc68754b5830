// The Coriolis force, in a form that does no work, and the sphere's metric terms.
#pragma once

#include "physics/terms/stencil.h"

// The mean of the four v round a u face, and of the four u round a v face.
HC_INLINE hc_real hc_v_at_u(const hc_real *v, ptrdiff_t pitch) {
    return HC_R(0.25) * ((v[-1] + v[0]) + (v[pitch - 1] + v[pitch]));
}

HC_INLINE hc_real hc_u_at_v(const hc_real *u, ptrdiff_t pitch) {
    return HC_R(0.25) * ((u[-pitch] + u[1 - pitch]) + (u[0] + u[1]));
}

// The acceleration along `axis`, on that axis's face.
HC_INLINE hc_real hc_coriolis(hc_axis axis, const hc_row *row, const hc_real *u, const hc_real *v,
                              ptrdiff_t pitch) {
    if (axis == HC_X)
        return row->f * hc_v_at_u(v, pitch);
    return HC_R(-0.25) *
           hc_fma(row->f_south, u[-pitch] + u[1 - pitch], row->f_north * (u[0] + u[1]));
}

// On a sphere, water that goes straight changes its compass heading.
HC_INLINE hc_real hc_turning(hc_axis axis, const hc_row *row, const hc_real *u, const hc_real *v,
                             ptrdiff_t pitch) {
    if (axis == HC_X)
        return row->curvature * u[0] * hc_v_at_u(v, pitch);
    return -row->curvature_v * hc_u_at_v(u, pitch) * hc_u_at_v(u, pitch);
}

// Depth-mean velocities in scratch planes, and the depths of their faces in fields.
typedef struct {
    const hc_real *u, *v, *depth_u, *depth_v;
    ptrdiff_t pitch;
} hc_slab;

// Two faces act on each other over the depth that they share.
HC_INLINE hc_real hc_shared_pair(hc_real depth, const hc_real *other_depth, const hc_real *other) {
    return hc_fma(hc_min(depth, other_depth[0]), other[0],
                  hc_min(depth, other_depth[1]) * other[1]);
}

// The depth integral of hc_coriolis for a flow that is the same at all depths, m2/s2.
HC_INLINE hc_real hc_column_coriolis(hc_axis axis, const hc_row *row, const hc_slab *slab,
                                     hc_point p) {
    const hc_real *depth_u = slab->depth_u + p.c, *depth_v = slab->depth_v + p.c;
    const hc_real *u = slab->u + p.s, *v = slab->v + p.s;
    if (axis == HC_X)
        return HC_R(0.25) * row->f *
               (hc_shared_pair(*depth_u, depth_v - 1, v - 1) +
                hc_shared_pair(*depth_u, depth_v + slab->pitch - 1, v + HC_ROW - 1));
    return HC_R(-0.25) * hc_fma(row->f_south,
                                hc_shared_pair(*depth_v, depth_u - slab->pitch, u - HC_ROW),
                                row->f_north * hc_shared_pair(*depth_v, depth_u, u));
}
