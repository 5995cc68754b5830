// The Coriolis force, and the metric terms of the sphere.
#pragma once

#include "physics/terms/stencil.h"

// The mean of the four v round a u face, and of the four u round a v face.
HC_INLINE hc_real hc_v_at_u(const hc_real *v, ptrdiff_t pitch) {
    return HC_R(0.25) * ((v[-1] + v[0]) + (v[pitch - 1] + v[pitch]));
}

HC_INLINE hc_real hc_u_at_v(const hc_real *u, ptrdiff_t pitch) {
    return HC_R(0.25) * ((u[-pitch] + u[1 - pitch]) + (u[0] + u[1]));
}

// du/dt = f v and dv/dt = -f u, averaged so that the force does no work.
HC_INLINE hc_real hc_coriolis(hc_axis axis, const hc_row *row, const hc_real *u, const hc_real *v,
                              ptrdiff_t pitch) {
    if (axis == HC_X)
        return row->f * hc_v_at_u(v, pitch);
    return HC_R(-0.25) *
           hc_fma(row->f_south, u[-pitch] + u[1 - pitch], row->f_north * (u[0] + u[1]));
}

// du/dt = u v tan(latitude) / R and dv/dt = -u u tan(latitude) / R. On a sphere, water that goes
// straight changes its compass heading.
HC_INLINE hc_real hc_metric_term(hc_axis axis, const hc_row *row, const hc_real *u,
                                 const hc_real *v, ptrdiff_t pitch) {
    if (axis == HC_X)
        return row->curvature * u[0] * hc_v_at_u(v, pitch);
    return -row->curvature_v * hc_u_at_v(u, pitch) * hc_u_at_v(u, pitch);
}

// Depth-mean velocities and the depths of their faces, each pointing at the point itself.
typedef struct {
    const hc_real *u, *v;
    ptrdiff_t pitch;
    const hc_real *depth_u, *depth_v;
    ptrdiff_t depth_pitch;
} hc_barotropic_velocity;

// The sum of two neighbouring velocities, each times the depth that it shares with this face.
HC_INLINE hc_real hc_transport_pair(hc_real depth, const hc_real *other_depth,
                                    const hc_real *other) {
    return hc_fma(hc_min(depth, other_depth[0]), other[0],
                  hc_min(depth, other_depth[1]) * other[1]);
}

// The depth integral of hc_coriolis for a flow that is the same at all depths, m2/s2.
HC_INLINE hc_real hc_barotropic_coriolis(hc_axis axis, const hc_row *row,
                                         hc_barotropic_velocity s) {
    if (axis == HC_X)
        return HC_R(0.25) * row->f *
               (hc_transport_pair(*s.depth_u, s.depth_v - 1, s.v - 1) +
                hc_transport_pair(*s.depth_u, s.depth_v + s.depth_pitch - 1, s.v + s.pitch - 1));
    return HC_R(-0.25) *
           hc_fma(row->f_south,
                  hc_transport_pair(*s.depth_v, s.depth_u - s.depth_pitch, s.u - s.pitch),
                  row->f_north * hc_transport_pair(*s.depth_v, s.depth_u, s.u));
}
