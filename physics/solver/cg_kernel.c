// The vector operations of conjugate gradients. Each takes its dot products as it goes.
#include "grid/exact_round.h"
#include "physics/solver/operator.h"

HC_INLINE void apply_on_level(bool coast, hc_coupling_source source, hc_tile tile,
                              const hc_cg_vectors *v, int k, double *r_dot_z, double *z_dot_Az) {
    const hc_layer layer = hc_layer_of(source, tile, &v->op, k);
    HC_EACH (p, tile) {
        const hc_couplings coupling = hc_couplings_at(coast, source, tile, &v->op, &layer, p);
        const hc_real z = v->z[layer.at + p.c], Az = hc_apply(coupling, tile, &layer, p, v->z);
        r_dot_z[p.s] += hc_product(z, v->r[layer.at + p.c]);
        z_dot_Az[p.s] += hc_product(z, Az);
        v->Az[layer.at + p.c] = Az;
    }
}

HC_KERNEL(hc_cg_apply, tile, v) {
    HC_DOUBLE_PLANE(r_dot_z);
    HC_DOUBLE_PLANE(z_dot_Az);
    HC_EACH (p, tile)
        r_dot_z[p.s] = z_dot_Az[p.s] = 0;
    for (int k = 0; k < tile.levels; k++)
        if (v->op.source == HC_FROM_ARRAYS)
            apply_on_level(false, HC_FROM_ARRAYS, tile, v, k, r_dot_z, z_dot_Az);
        else
            HC_BY_FLAG(hc_coastal(tile, v->op.nz, k + 1), apply_on_level, HC_FROM_GRID_AT_ETA, tile,
                       v, k, r_dot_z, z_dot_Az);
    hc_sum_columns(&v->sums[0], tile, r_dot_z);
    hc_sum_columns(&v->sums[1], tile, z_dot_Az);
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
    HC_DOUBLE_PLANE(r_dot_r);
    const hc_cg_vectors *v = &a->v;
    const hc_real alpha = (hc_real)(a->found ? a->found->alpha : a->given.alpha);
    const hc_real beta = (hc_real)(a->found ? a->found->beta : a->given.beta);
    HC_EACH (at, tile)
        r_dot_r[at.s] = 0;
    for (int k = 0; k < tile.levels; k++)
        HC_EACH (at, tile) {
            const ptrdiff_t c = k * tile.plane + at.c;
            const hc_real p = hc_fma(beta, v->p[c], v->z[c]);
            const hc_real Ap = hc_fma(beta, v->Ap[c], v->Az[c]);
            const hc_real x = hc_fma(alpha, p, v->x[c]), r = hc_fma(-alpha, Ap, v->r[c]);
            v->p[c] = p, v->Ap[c] = Ap, v->x[c] = x, v->r[c] = r;
            r_dot_r[at.s] += hc_product(r, r);
        }
    hc_sum_columns(&v->sums[0], tile, r_dot_r);
}
