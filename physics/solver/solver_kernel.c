// The implicit free surface, cell by cell. With flow* = flow + dt forcing, the new height obeys
//
//     area eta' - g dt^2 div(H grad eta') = area eta - dt div(flow*),
//
// which is divided by dy^2 here to keep its numbers near 1. Then flow' = flow* - g dt H grad eta'.
#include "physics/solver/solver_kernel.h"

#include "grid/exact_kernel.h"
#include "physics/solver/operator_kernel.h"

HC_INLINE ptrdiff_t index_in(ptrdiff_t pitch, hc_point p) {
    return p.j * pitch + p.i;
}

HC_KERNEL(hc_build_operator, tile, a) {
    const hc_mesh *mesh = &a->mesh;
    HC_EACH (p, tile) {
        const hc_row *row = &mesh->row[p.j];
        const ptrdiff_t c = index_in(a->pitch, p);
        const hc_real per_dy3 = mesh->per_dy * mesh->per_dy * mesh->per_dy;
        a->mass[c] = hc_only(mesh->cell.levels[p.c] > 0, row->dx * mesh->per_dy);
        a->west[c] = a->g_dt2 * mesh->u.depth[p.c] * row->per_area;
        a->south[c] = a->g_dt2 * mesh->v.depth[p.c] * (row->dx_v * per_dy3);
    }
}

HC_KERNEL(hc_predict_flow, tile, a) {
    const hc_prediction *to = &a->predicted;
    HC_EACH (p, tile) {
        const ptrdiff_t c = index_in(to->pitch, p);
        to->height[c] = hc_only(a->mesh.cell.levels[p.c] > 0, a->eta[p.c]);
        to->flow_u[c] =
            hc_only(a->mesh.u.levels[p.c] > 0, hc_fma(a->dt, a->forcing_u[p.c], a->flow_u[p.c]));
        to->flow_v[c] =
            hc_only(a->mesh.v.levels[p.c] > 0, hc_fma(a->dt, a->forcing_v[p.c], a->flow_v[p.c]));
    }
}

HC_KERNEL(hc_project_flow, tile, a) {
    const hc_prediction *from = &a->predicted;
    HC_EACH (p, tile) {
        const ptrdiff_t c = index_in(from->pitch, p);
        const hc_real slope_x = (from->height[c] - from->height[c - 1]) * a->mesh.row[p.j].per_dx;
        const hc_real slope_y = (from->height[c] - from->height[c - from->pitch]) * a->mesh.per_dy;
        const hc_real u = from->flow_u[c] - a->g_dt * a->mesh.u.depth[p.c] * slope_x;
        const hc_real v = from->flow_v[c] - a->g_dt * a->mesh.v.depth[p.c] * slope_y;
        a->flow_u[p.c] = a->mean_u[p.c] = u;
        a->flow_v[p.c] = a->mean_v[p.c] = v;
    }
}

// Adds the tile's part of a dot product to an exact sum. Products are doubles in any build, since
// the square of a small residual would underflow a float.
HC_INLINE void add_dot(hc_exact *sum, hc_tile tile, const hc_real *x, const hc_real *y) {
    HC_TALLY(tally, HC_EXACT_WORDS);
    hc_tally_clear(tally, HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, tile) {
        const double product = (double)x[p.c] * (double)y[p.c];
        if (product != 0) // land costs no tally
            hc_exact_tally(tally, product);
    }
    hc_tally_flush(sum->word, tally, HC_EXACT_WORDS);
}

// The volume that the predicted flow takes out of a cell in a step, over dy^2.
HC_INLINE hc_real outflow(const hc_cg_start_args *a, hc_point p) {
    const hc_real *u = a->predicted.flow_u + p.c, *v = a->predicted.flow_v + p.c;
    const hc_row *row = &a->mesh.row[p.j];
    const hc_real across = v[a->predicted.pitch] * row[1].dx_v - v[0] * row[0].dx_v;
    return a->dt * a->mesh.per_dy * (u[1] - u[0] + across * a->mesh.per_dy);
}

// The mass terms of the two sides cancel, so a sea at rest has no residual at any height.
HC_KERNEL(hc_cg_start, tile, a) {
    const hc_cg_vectors *v = &a->v;
    hc_real *rhs = v->guess_image; // free until the first probe
    HC_EACH (p, tile) {
        const hc_real lost = outflow(a, p);
        rhs[p.c] = v->op.mass[p.c] * v->height[p.c] - lost;
        v->residual[p.c] = -lost - hc_operator_faces(&v->op, tile, p, v->height + p.c, tile.pitch);
        v->direction[p.c] = v->direction_image[p.c] = 0;
    }
    add_dot(&v->sums[0], tile, v->residual, v->residual);
    add_dot(&v->sums[1], tile, rhs, rhs);
}

HC_KERNEL(hc_cg_probe, tile, v) {
    HC_EACH (p, tile)
        v->guess_image[p.c] = hc_operator_apply(&v->op, tile, p, v->guess + p.c, tile.pitch);
    add_dot(&v->sums[0], tile, v->guess, v->residual);
    add_dot(&v->sums[1], tile, v->guess, v->guess_image);
}

HC_KERNEL(hc_cg_move, tile, a) {
    const hc_cg_vectors *v = &a->v;
    HC_EACH (p, tile) {
        const hc_real direction = hc_fma(a->keep, v->direction[p.c], v->guess[p.c]);
        const hc_real image = hc_fma(a->keep, v->direction_image[p.c], v->guess_image[p.c]);
        v->direction[p.c] = direction;
        v->direction_image[p.c] = image;
        v->height[p.c] = hc_fma(a->distance, direction, v->height[p.c]);
        v->residual[p.c] = hc_fma(-a->distance, image, v->residual[p.c]);
    }
    add_dot(&v->sums[0], tile, v->residual, v->residual);
}
