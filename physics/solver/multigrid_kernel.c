// The moves between two levels of the multigrid, and the set-up of a level's operator.
#include "physics/solver/operator.h"

HC_INLINE hc_real sum_along(const hc_children *x, const hc_real *row, ptrdiff_t i) {
    const hc_real *child = row + x->first + x->ratio * i;
    return child[0] + hc_only(i < x->paired, child[1]);
}

HC_KERNEL(hc_restrict, tile, a) {
    for (int k = 0; k < tile.levels; k++)
        HC_EACH (p, tile) {
            const hc_real *row =
                a->fine + k * a->fine_plane + (a->y.first + a->y.ratio * p.j) * a->fine_pitch;
            const hc_real upper =
                hc_only(p.j < a->y.paired, sum_along(&a->x, row + a->fine_pitch, p.i));
            a->coarse[k * tile.plane + p.c] = a->scale * (sum_along(&a->x, row, p.i) + upper);
        }
}

HC_INLINE void prolong(bool stored, hc_tile tile, const hc_prolong_args *a) {
    for (int k = 0; k < tile.levels; k++)
        HC_EACH (p, tile) {
            const ptrdiff_t c = k * tile.plane + p.c;
            const bool wet = stored ? a->op.top[c] > 0 : hc_wet(true, k, a->op.levels[p.c]);
            a->x[c] += hc_prolongation(&a->coarse, wet, k, p);
        }
}

HC_KERNEL(hc_prolong, tile, a) {
    HC_BY_FLAG(a->op.source == HC_FROM_ARRAYS, prolong, tile, a);
}

HC_KERNEL(hc_store_couplings, tile, a) {
    for (int k = 0; k < tile.levels; k++) {
        const hc_layer layer = hc_layer_of(HC_FROM_GRID_AT_REST, tile, &a->op, k);
        HC_EACH (p, tile) {
            const hc_couplings coupling =
                hc_couplings_at(true, HC_FROM_GRID_AT_REST, tile, &a->op, &layer, p);
            a->top[layer.at + p.c] = coupling.top;
            a->west[layer.at + p.c] = coupling.side.west;
            a->south[layer.at + p.c] = coupling.side.south;
        }
    }
}

// The textbook pivot is diagonal - top^2 / the pivot above. In flat cells that subtraction would
// lose the small couplings of the sides. Here each pivot is a sum of positive terms.
HC_KERNEL(hc_find_pivots, tile, a) {
    HC_PRIVATE(hc_private, upward); // a cell's coupling to x = 0 through all the levels above
    HC_EACH_STRIP (strip, tile) {
        HC_TERM (p, strip)
            hc_own(upward, p) = a->op.top[p.c];
        for (int k = 0; k < strip.levels; k++) {
            const hc_layer layer = hc_layer_of(HC_FROM_ARRAYS, strip, &a->op, k);
            HC_TERM (p, strip) {
                const hc_couplings c =
                    hc_couplings_at(true, HC_FROM_ARRAYS, strip, &a->op, &layer, p);
                const hc_real excess = hc_own(upward, p) +
                                       hc_only(a->along_x, c.side.west + c.side.east) +
                                       hc_only(a->along_y, c.side.south + c.side.north);
                const hc_real per_pivot = c.top > 0 ? 1 / (excess + c.bottom) : 0;
                a->per_pivot[layer.at + p.c] = per_pivot;
                hc_own(upward, p) = c.bottom * excess * per_pivot;
            }
        }
    }
}
