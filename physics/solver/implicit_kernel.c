// The implicit free surface, cell by cell. T is the barotropic transport, and ' marks new values:
//
//     T* = T + dt F                                                    hc_predict_transport
//     area (eta' - g dt^2 div(H grad eta')) = area (eta - dt div(T*))  A x = b
//     T' = T* - g dt H grad eta'                                       hc_correct_transport
//
// A has one level, and the cell's area is the coupling of its top face. A and b are divided by
// dy^2, to keep their numbers near 1.
#include "physics/solver/operator.h"

HC_INLINE ptrdiff_t index_in(ptrdiff_t pitch, hc_point p) {
    return p.j * pitch + p.i;
}

HC_KERNEL(hc_build_operator, tile, a) {
    const hc_mesh *mesh = &a->mesh;
    HC_EACH (p, tile) {
        const hc_row *row = &mesh->row[p.j];
        const ptrdiff_t c = index_in(a->pitch, p);
        const hc_real per_dy3 = mesh->per_dy * mesh->per_dy * mesh->per_dy;
        a->top[c] = hc_only(mesh->cell.levels[p.c] > 0, row->dx * mesh->per_dy);
        a->west[c] = a->g_dt2 * mesh->u.depth[p.c] * row->per_area;
        a->south[c] = a->g_dt2 * mesh->v.depth[p.c] * (row->dx_v * per_dy3);
    }
}

HC_KERNEL(hc_predict_transport, tile, a) {
    const hc_prediction *to = &a->predicted;
    HC_EACH (p, tile) {
        const ptrdiff_t c = index_in(to->pitch, p);
        to->eta[c] = hc_only(a->mesh.cell.levels[p.c] > 0, a->eta[p.c]);
        to->transport_u[c] = hc_only(a->mesh.u.levels[p.c] > 0,
                                     hc_fma(a->dt, a->forcing_u[p.c], a->transport_u[p.c]));
        to->transport_v[c] = hc_only(a->mesh.v.levels[p.c] > 0,
                                     hc_fma(a->dt, a->forcing_v[p.c], a->transport_v[p.c]));
    }
}

HC_KERNEL(hc_correct_transport, tile, a) {
    const hc_prediction *from = &a->predicted;
    HC_EACH (p, tile) {
        const ptrdiff_t c = index_in(from->pitch, p);
        const hc_real slope_x = (from->eta[c] - from->eta[c - 1]) * a->mesh.row[p.j].per_dx;
        const hc_real slope_y = (from->eta[c] - from->eta[c - from->pitch]) * a->mesh.per_dy;
        const hc_real u = from->transport_u[c] - a->g_dt * a->mesh.u.depth[p.c] * slope_x;
        const hc_real v = from->transport_v[c] - a->g_dt * a->mesh.v.depth[p.c] * slope_y;
        a->transport_u[p.c] = a->mean_u[p.c] = u;
        a->transport_v[p.c] = a->mean_v[p.c] = v;
    }
}

// The volume that the predicted transport takes out of a cell in a step, over dy^2.
HC_INLINE hc_real outflow(const hc_cg_start_args *a, hc_point p) {
    const hc_real *u = a->predicted.transport_u + p.c, *v = a->predicted.transport_v + p.c;
    const hc_row *row = &a->mesh.row[p.j];
    const hc_real across = v[a->predicted.pitch] * row[1].dx_v - v[0] * row[0].dx_v;
    return a->dt * a->mesh.per_dy * (u[1] - u[0] + across * a->mesh.per_dy);
}

// r = b - A x. The area terms of the two cancel, so a sea at rest has no residual at any height.
HC_KERNEL(hc_cg_start, tile, a) {
    HC_DOUBLE_PLANE(r_dot_r);
    HC_DOUBLE_PLANE(b_dot_b);
    const hc_cg_vectors *v = &a->v;
    HC_EACH (at, tile) {
        const hc_real lost = outflow(a, at), b = v->op.top[at.c] * v->x[at.c] - lost;
        const hc_sides sides = hc_stored_sides(&v->op, at.c, tile.pitch);
        const hc_real r = -lost - hc_apply_sides(sides, v->x + at.c, tile.pitch);
        v->r[at.c] = r;
        v->p[at.c] = v->Ap[at.c] = 0;
        r_dot_r[at.s] = hc_product(r, r);
        b_dot_b[at.s] = hc_product(b, b);
    }
    hc_sum_columns(&v->sums[0], tile, r_dot_r);
    hc_sum_columns(&v->sums[1], tile, b_dot_b);
}
