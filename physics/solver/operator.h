// The operator A in one cell, and dot products. Arguments named `source` and `coast` are constants
// once a function is inlined, as in physics/terms/stencil.h.
#pragma once

#include "physics/solver/kernels.h"
#include "physics/terms/stencil.h"

// What all cells of level k share.
typedef struct {
    int k;
    ptrdiff_t at, above, below; // where it and its neighbours start; itself if there is none
    hc_real x, y, top, bottom;  // the couplings of open water, from the grid at rest
    const hc_real *top_factor;  // 2-D: the top coupling at the present eta is this times `top`
} hc_layer;

HC_INLINE hc_layer hc_layer_of(hc_coupling_source source, hc_tile tile, const hc_operator *op,
                               int k) {
    hc_layer layer = {k, k * tile.plane, hc_imax(k - 1, 0) * tile.plane,
                      hc_imin(k + 1, op->nz - 1) * tile.plane};
    if (source != HC_FROM_ARRAYS) {
        const hc_real surface = source == HC_FROM_GRID_AT_REST ? op->surface_at_rest : 1;
        layer.x = op->level[k].dz * op->per_dx2;
        layer.y = op->level[k].dz * op->per_dy2;
        layer.top = k > 0 ? op->level[k].per_dz_w : surface;
        layer.bottom = k + 1 < op->nz ? op->level[k + 1].per_dz_w : 0;
        layer.top_factor = k > 0 ? op->per_zstar : op->surface;
    }
    return layer;
}

typedef struct {
    hc_sides side;
    hc_real top, bottom;
} hc_couplings;

HC_INLINE hc_sides hc_stored_sides(const hc_operator *op, ptrdiff_t c, ptrdiff_t pitch) {
    const hc_sides side = {op->west[c], op->west[c + 1], op->south[c], op->south[c + pitch]};
    return side;
}

HC_INLINE hc_couplings hc_couplings_at(bool coast, hc_coupling_source source, hc_tile tile,
                                       const hc_operator *op, const hc_layer *layer, hc_point p) {
    const int k = layer->k;
    if (source == HC_FROM_ARRAYS) {
        const hc_couplings stored = {hc_stored_sides(op, layer->at + p.c, tile.pitch),
                                     op->top[layer->at + p.c],
                                     hc_only(k + 1 < op->nz, op->top[layer->below + p.c])};
        return stored;
    }
    hc_couplings open = {{layer->x, layer->x, layer->y, layer->y}, layer->top, layer->bottom};
    if (source == HC_FROM_GRID_AT_ETA) {
        const hc_sides zstar = {op->u_zstar[p.c], op->u_zstar[p.c + 1], op->v_zstar[p.c],
                                op->v_zstar[p.c + tile.pitch]};
        open.side = hc_weighted(open.side, zstar);
        open.top *= layer->top_factor[p.c];
        open.bottom *= op->per_zstar[p.c];
    }
    const hc_couplings masked = {
        {hc_only(hc_wet(coast, k, op->u_levels[p.c]), open.side.west),
         hc_only(hc_wet(coast, k, op->u_levels[p.c + 1]), open.side.east),
         hc_only(hc_wet(coast, k, op->v_levels[p.c]), open.side.south),
         hc_only(hc_wet(coast, k, op->v_levels[p.c + tile.pitch]), open.side.north)},
        hc_only(hc_wet(coast, k, op->levels[p.c]), open.top),
        hc_only(hc_wet(coast, k + 1, op->levels[p.c]), open.bottom)};
    return masked;
}

// The sides' part of A x. `x` points at the cell's value, in an array whose rows are `row` apart.
// It is made of differences, so that it is exactly 0 where x is uniform.
HC_INLINE hc_real hc_apply_sides(hc_sides side, const hc_real *x, ptrdiff_t row) {
    const hc_real along = hc_fma(side.west, x[0] - x[-1], side.east * (x[0] - x[1]));
    return hc_fma(side.south, x[0] - x[-row], hc_fma(side.north, x[0] - x[row], along));
}

// A x, for a whole 3-D array x.
HC_INLINE hc_real hc_apply(hc_couplings coupling, hc_tile tile, const hc_layer *layer, hc_point p,
                           const hc_real *x) {
    const hc_real own = x[layer->at + p.c], below = x[layer->below + p.c];
    const hc_real above = hc_only(layer->k > 0, x[layer->above + p.c]);
    const hc_real sides = hc_apply_sides(coupling.side, x + layer->at + p.c, tile.pitch);
    return hc_fma(coupling.top, own - above, hc_fma(coupling.bottom, own - below, sides));
}

// Each wet cell takes its parent's value. This is the transpose of hc_restrict, for symmetry.
HC_INLINE hc_real hc_prolongation(const hc_coarse_correction *coarse, bool wet, int k, hc_point p) {
    const hc_real *row = coarse->values + k * coarse->plane + coarse->parent_j[p.j] * coarse->pitch;
    return hc_only(wet, row[coarse->parent_i[p.i]]);
}

// A dot product goes down each column in an HC_DOUBLE_PLANE, and the columns then add up exactly.
// Products are doubles in any build, since the square of a small residual would underflow a float.
HC_INLINE double hc_product(hc_real x, hc_real y) {
    return (double)x * (double)y;
}

HC_INLINE void hc_sum_columns(hc_exact *sum, hc_tile tile, const double *column) {
    HC_TALLY(tally, HC_EXACT_WORDS);
    hc_tally_clear(tally, HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, tile)
        if (column[p.s] != 0) // land costs no tally
            hc_exact_tally(tally, column[p.s]);
    hc_tally_flush(sum->word, tally, HC_EXACT_WORDS);
}
