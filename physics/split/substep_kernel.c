// One substep of the shallow-water equations that the free surface obeys.
#include "physics/split/substep.h"
#include "physics/terms/coriolis.h"
#include "physics/terms/faces.h"

// The force of a unit fall in height. The water's thickness is held at that of the step's start.
HC_INLINE void find_stiffness(hc_axis axis, hc_tile tile, const hc_substep_args *a) {
    const hc_real *per_depth = a->depths + HC_PER_DEPTH * tile.plane;
    const hc_real *depth = a->depths + (HC_DEPTH_U + axis) * tile.plane;
    HC_EACH (p, tile) {
        const hc_real stretch =
            hc_face_stretch(a->wave + p.c, per_depth + p.c, hc_step(axis, tile.pitch));
        a->stiffness[axis * tile.plane + p.c] =
            a->gravity * depth[p.c] * stretch * hc_face_per_gap(axis, &a->mesh, p.j);
    }
}

// The change of the flow along an axis over one substep.
HC_INLINE hc_real kick(hc_axis axis, hc_tile tile, const hc_substep_args *a, const hc_slab *slab,
                       const hc_real *eta, hc_point p) {
    const ptrdiff_t at = axis * tile.plane + p.c;
    const hc_real fall = eta[p.s - hc_step(axis, HC_ROW)] - eta[p.s];
    const hc_real rotation = hc_column_coriolis(axis, a->mesh.row + p.j, slab, p);
    return a->tau * (hc_fma(a->stiffness[at], fall, a->forcing[at]) + rotation);
}

HC_INLINE void move_flow(bool opening, hc_axis axis, hc_tile tile, const hc_substep_args *a,
                         const hc_slab *slab, const hc_real *eta) {
    const ptrdiff_t plane = tile.plane, at = axis * plane;
    hc_real *mean = a->sums + HC_SUM_MEAN_U * plane + at,
            *filtered = a->sums + HC_SUM_FLOW_U * plane + at;
    HC_EACH (p, tile) {
        const hc_real flow = a->wave[HC_WAVE_U * plane + at + p.c];
        const hc_real change = kick(axis, tile, a, slab, eta, p);
        const hc_real half_way = hc_fma(HC_R(0.5), change, flow);
        a->next_wave[HC_WAVE_U * plane + at + p.c] = opening ? half_way : flow + change;
        a->next_change[at + p.c] = change;
        mean[p.c] = opening ? 0 : hc_fma(a->mean_weight, flow, mean[p.c]);
        filtered[p.c] = opening ? 0 : hc_fma(a->flow_weight, half_way, filtered[p.c]);
        if (axis == HC_X)
            a->next_wave[p.c] = eta[p.s];
    }
}

HC_INLINE void substep(bool opening, hc_tile tile, const hc_substep_args *a, hc_real *eta,
                       hc_real *u, hc_real *v) {
    const ptrdiff_t plane = tile.plane;
    const hc_real *flow_u = a->wave + HC_WAVE_U * plane, *flow_v = a->wave + HC_WAVE_V * plane;
    HC_EACH (p, hc_rim(tile, 1)) {
        const hc_real outflow = hc_outflow(&a->mesh, p.j, flow_u + p.c, flow_v + p.c, tile.pitch);
        eta[p.s] = opening ? a->wave[p.c]
                           : hc_fma(-a->tau * a->mesh.row[p.j].per_area, outflow, a->wave[p.c]);
        // The Coriolis force needs the flow at the time of the new height.
        u[p.s] = (opening ? flow_u[p.c] : hc_fma(HC_R(0.5), a->change[p.c], flow_u[p.c])) *
                 a->depths[HC_PER_DEPTH_U * plane + p.c];
        v[p.s] = (opening ? flow_v[p.c] : hc_fma(HC_R(0.5), a->change[plane + p.c], flow_v[p.c])) *
                 a->depths[HC_PER_DEPTH_V * plane + p.c];
    }
    const hc_slab slab = {u, v, a->depths + HC_DEPTH_U * plane, a->depths + HC_DEPTH_V * plane,
                          tile.pitch};
    move_flow(opening, HC_X, tile, a, &slab, eta);
    move_flow(opening, HC_Y, tile, a, &slab, eta);
}

HC_KERNEL(hc_substep, tile, a) {
    HC_PLANE(eta, 1);
    HC_PLANE(u, 1);
    HC_PLANE(v, 1);
    if (a->opening) {
        find_stiffness(HC_X, tile, a);
        find_stiffness(HC_Y, tile, a);
        substep(true, tile, a, eta, u, v);
    } else {
        substep(false, tile, a, eta, u, v);
    }
}

HC_KERNEL(hc_relayout, tile, a) {
    for (int n = 0; n < a->count; n++) {
        const hc_real *from = a->from[n];
        hc_real *to = a->to[n];
        HC_EACH (p, tile)
            to[p.c] = from[p.j * a->from_pitch + p.i];
    }
}
