// One substep of the shallow-water equations that the free surface obeys.
#include "physics/barotropic/substep.h"
#include "physics/terms/coriolis.h"
#include "physics/terms/faces.h"

// The stiffness is the force of a unit fall in height. It holds the water's thickness at that of
// the step's start.
HC_INLINE void make_ready(hc_axis axis, hc_tile tile, const hc_waves *a) {
    const ptrdiff_t plane = tile.plane;
    HC_EACH (p, tile) {
        const ptrdiff_t at = axis * plane + p.c;
        const hc_real stretch = hc_face_stretch(
            a->wave + p.c, a->depths + HC_PER_DEPTH * plane + p.c, hc_step(axis, tile.pitch));
        a->stiffness[at] = a->gravity * a->depths[HC_DEPTH_U * plane + at] * stretch *
                           hc_face_per_gap(axis, &a->mesh, p.j);
        a->speed[at] = a->wave[HC_WAVE_U * plane + at] * a->depths[HC_PER_DEPTH_U * plane + at];
        a->sums[HC_SUM_MEAN_U * plane + at] = a->sums[HC_SUM_FLOW_U * plane + at] = 0;
    }
}

HC_KERNEL(hc_ready_waves, tile, a) {
    make_ready(HC_X, tile, a);
    make_ready(HC_Y, tile, a);
}

// The change of the flow along an axis over one substep.
HC_INLINE hc_real kick(hc_axis axis, hc_tile tile, const hc_waves *a, const hc_real *eta,
                       hc_point p) {
    const ptrdiff_t plane = tile.plane, at = axis * plane + p.c;
    const hc_real *speed = a->speed + p.c, *depth = a->depths + HC_DEPTH_U * plane + p.c;
    const hc_slab slab = {speed, speed + plane, tile.pitch, depth, depth + plane, tile.pitch};
    const hc_real fall = eta[p.s - hc_step(axis, HC_ROW)] - eta[p.s];
    const hc_real rotation = hc_column_coriolis(axis, a->mesh.row + p.j, slab);
    return a->tau * (hc_fma(a->stiffness[at], fall, a->forcing[at]) + rotation);
}

HC_INLINE void move_flow(hc_axis axis, hc_tile tile, const hc_waves *a, const hc_real *eta) {
    const ptrdiff_t plane = tile.plane;
    const hc_real share = a->opening ? HC_R(0.5) : 1;
    hc_real *mean = a->sums + HC_SUM_MEAN_U * plane, *filtered = a->sums + HC_SUM_FLOW_U * plane;
    HC_EACH (p, tile) {
        const ptrdiff_t at = axis * plane + p.c;
        const hc_real flow = a->wave[HC_WAVE_U * plane + at], change = kick(axis, tile, a, eta, p);
        const hc_real next = hc_fma(share, change, flow);
        a->next_wave[HC_WAVE_U * plane + at] = next;
        a->next_speed[at] =
            hc_fma(HC_R(0.5), change, next) * a->depths[HC_PER_DEPTH_U * plane + at];
        mean[at] = hc_fma(a->mean_weight, flow, mean[at]);
        filtered[at] = hc_fma(a->flow_weight, hc_fma(HC_R(0.5), change, flow), filtered[at]);
        if (axis == HC_X)
            a->next_wave[p.c] = eta[p.s];
    }
}

HC_KERNEL(hc_substep, tile, a) {
    HC_PLANE(eta, 1);
    const hc_real *flow_u = a->wave + HC_WAVE_U * tile.plane, *flow_v = flow_u + tile.plane;
    const hc_real tau = a->opening ? 0 : a->tau;
    HC_EACH (p, hc_grow(tile, 1, 0, 1, 0)) {
        const hc_real outflow = hc_outflow(&a->mesh, p.j, flow_u + p.c, flow_v + p.c, tile.pitch);
        eta[p.s] = hc_fma(-tau * a->mesh.row[p.j].per_area, outflow, a->wave[p.c]);
    }
    move_flow(HC_X, tile, a, eta);
    move_flow(HC_Y, tile, a, eta);
}

HC_KERNEL(hc_relayout, tile, a) {
    for (int n = 0; n < a->count; n++) {
        const hc_real *from = a->from[n];
        hc_real *to = a->to[n];
        HC_EACH (p, tile)
            to[p.c] = from[p.j * a->from_pitch + p.i];
    }
}
