// One leapfrog substep of the shallow-water equations, for the barotropic transport (U, V):
//
//     d(eta)/dt = -(dU/dx + dV/dy)
//     dU/dt     = -g H d(eta)/dx + F + f V
//     dV/dt     = -g H d(eta)/dy + F - f U
#include "physics/barotropic/kernels.h"
#include "physics/terms/coriolis.h"

// The thickness H of the water keeps, through all substeps, its value from the start of the step.
HC_INLINE void prepare(hc_axis axis, hc_tile tile, const hc_barotropic *a) {
    const ptrdiff_t plane = tile.plane;
    HC_EACH (p, tile) {
        const ptrdiff_t at = axis * plane + p.c;
        const hc_real zstar = hc_face_zstar(a->state + p.c, a->depths + HC_PER_DEPTH * plane + p.c,
                                            hc_stride(axis, tile.pitch));
        a->gh_per_spacing[at] = a->gravity * a->depths[HC_DEPTH_U * plane + at] * zstar *
                                hc_face_per_spacing(axis, &a->mesh, p.j);
        a->velocity[at] =
            a->state[HC_STATE_U * plane + at] * a->depths[HC_PER_DEPTH_U * plane + at];
        a->sums[HC_SUM_MEAN_U * plane + at] = a->sums[HC_SUM_TRANSPORT_U * plane + at] = 0;
    }
}

HC_KERNEL(hc_prepare_substeps, tile, a) {
    prepare(HC_X, tile, a);
    prepare(HC_Y, tile, a);
}

// dU/dt or dV/dt.
HC_INLINE hc_real barotropic_tendency(hc_axis axis, hc_tile tile, const hc_barotropic *a,
                                      const hc_real *eta, hc_point p) {
    const ptrdiff_t plane = tile.plane, at = axis * plane + p.c;
    const hc_real *u = a->velocity + p.c, *depth = a->depths + HC_DEPTH_U * plane + p.c;
    const hc_barotropic_velocity velocity = {u,     u + plane,     tile.pitch,
                                             depth, depth + plane, tile.pitch};
    const hc_real eta_drop = eta[p.s - hc_stride(axis, HC_ROW)] - eta[p.s];
    const hc_real coriolis = hc_barotropic_coriolis(axis, a->mesh.row + p.j, velocity);
    return hc_fma(a->gh_per_spacing[at], eta_drop, a->forcing[at]) + coriolis;
}

HC_INLINE void step_eta(hc_tile part, const hc_barotropic *a, hc_real *eta) {
    const hc_real *u = a->state + HC_STATE_U * part.plane, *v = u + part.plane;
    const hc_real dt = a->half_step ? 0 : a->dt;
    HC_TERM (p, hc_grow(part, 1, 0, 1, 0)) {
        const hc_real outflow = hc_area_divergence(&a->mesh, p.j, u + p.c, v + p.c, part.pitch);
        eta[p.s] = hc_fma(-dt * a->mesh.row[p.j].per_area, outflow, a->state[p.c]);
    }
}

HC_INLINE void step_transport(hc_axis axis, hc_tile part, const hc_barotropic *a,
                              const hc_real *eta) {
    const ptrdiff_t plane = part.plane;
    const hc_real fraction = a->half_step ? HC_R(0.5) : 1;
    hc_real *mean = a->sums + HC_SUM_MEAN_U * plane, *sum = a->sums + HC_SUM_TRANSPORT_U * plane;
    HC_TERM (p, part) {
        const ptrdiff_t at = axis * plane + p.c;
        const hc_real transport = a->state[HC_STATE_U * plane + at];
        const hc_real change = a->dt * barotropic_tendency(axis, part, a, eta, p);
        const hc_real next = hc_fma(fraction, change, transport);
        a->next_state[HC_STATE_U * plane + at] = next;
        a->next_velocity[at] =
            hc_fma(HC_R(0.5), change, next) * a->depths[HC_PER_DEPTH_U * plane + at];
        mean[at] = hc_fma(a->mean_weight, transport, mean[at]);
        sum[at] = hc_fma(a->transport_weight, hc_fma(HC_R(0.5), change, transport), sum[at]);
        if (axis == HC_X) // this saves a loop of its own
            a->next_state[p.c] = eta[p.s];
    }
}

// With three blocks on each multiprocessor, a usual subdomain takes one wave of a large GPU.
HC_TUNED_KERNEL(hc_substep, tile, a, HC_GPU_THREADS, 3) {
    HC_PLANE(eta, 1);
    HC_PHASE (part, tile)
        step_eta(part, a, eta);
    HC_EACH_STRIP (part, tile) {
        step_transport(HC_X, part, a, eta);
        step_transport(HC_Y, part, a, eta);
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
