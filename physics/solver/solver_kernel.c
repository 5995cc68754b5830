// The implicit free surface, cell by cell. T is the barotropic transport, and ' marks new values:
//
//     T* = T + dt F                                                    hc_predict_transport
//     area (eta' - g dt^2 div(H grad eta')) = area (eta - dt div(T*))  A x = b
//     T' = T* - g dt H grad eta'                                       hc_correct_transport
//
// A and b are divided by dy^2, to keep their numbers near 1.
#include "grid/exact_round.h"
#include "grid/kernel.h"
#include "physics/solver/kernels.h"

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

// The volume that the predicted transport takes out of a cell in a step, over dy^2.
HC_INLINE hc_real outflow(const hc_cg_start_args *a, hc_point p) {
    const hc_real *u = a->predicted.transport_u + p.c, *v = a->predicted.transport_v + p.c;
    const hc_row *row = &a->mesh.row[p.j];
    const hc_real across = v[a->predicted.pitch] * row[1].dx_v - v[0] * row[0].dx_v;
    return a->dt * a->mesh.per_dy * (u[1] - u[0] + across * a->mesh.per_dy);
}

// r = b - A x. The mass terms of the two cancel, so a sea at rest has no residual at any height.
HC_KERNEL(hc_cg_start, tile, a) {
    const hc_cg_vectors *v = &a->v;
    hc_real *b = v->Az; // free until the first iteration
    HC_EACH (at, tile) {
        const hc_real lost = outflow(a, at);
        b[at.c] = v->op.mass[at.c] * v->x[at.c] - lost;
        v->r[at.c] = -lost - hc_operator_faces(&v->op, at.c, tile.pitch, v->x + at.c, tile.pitch);
        v->p[at.c] = v->Ap[at.c] = 0;
    }
    add_dot(&v->sums[0], tile, v->r, v->r);
    add_dot(&v->sums[1], tile, b, b);
}

HC_KERNEL(hc_cg_apply, tile, v) {
    HC_EACH (at, tile)
        v->Az[at.c] = hc_operator_apply(&v->op, at.c, tile.pitch, v->z + at.c, tile.pitch);
    add_dot(&v->sums[0], tile, v->z, v->r);
    add_dot(&v->sums[1], tile, v->z, v->Az);
}

// Rounding goes through a sum word by word, so it works on a copy in the tile's fast memory.
HC_TUNED_KERNEL(hc_cg_find_scalars, tile, a, HC_GPU_THREADS_TO_FACES, 1) {
    HC_TALLY(words, 2 * HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, hc_grow(tile, 0, HC_EXACT_WORDS - 1, 0, 1))
        words[p.j * HC_EXACT_WORDS + p.i] = a->sums[p.j].word[p.i];
    HC_EACH_SCALAR (p, tile) {
        (void)p; // there is only one
        const double r_dot_z = hc_exact_round_in_place(words, a->copies);
        const double z_dot_Az = hc_exact_round_in_place(words + HC_EXACT_WORDS, a->copies);
        *a->scalars = hc_cg_next_scalars(*a->scalars, r_dot_z, z_dot_Az);
    }
}

// p = z + beta p,    x += alpha p,    r -= alpha A p.
HC_KERNEL(hc_cg_update, tile, a) {
    const hc_cg_vectors *v = &a->v;
    const hc_real alpha = (hc_real)(a->found ? a->found->alpha : a->given.alpha);
    const hc_real beta = (hc_real)(a->found ? a->found->beta : a->given.beta);
    HC_EACH (at, tile) {
        const hc_real p = hc_fma(beta, v->p[at.c], v->z[at.c]);
        const hc_real Ap = hc_fma(beta, v->Ap[at.c], v->Az[at.c]);
        v->p[at.c] = p;
        v->Ap[at.c] = Ap;
        v->x[at.c] = hc_fma(alpha, p, v->x[at.c]);
        v->r[at.c] = hc_fma(-alpha, Ap, v->r[at.c]);
    }
    add_dot(&v->sums[0], tile, v->r, v->r);
}
