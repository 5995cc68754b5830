// The smoother: Jacobi's method on whole columns, with Chebyshev's weights.
//
//     next = x + weight T^-1 (rhs - A x)
//
// T is the tridiagonal part of A within a column, with the whole diagonal. Flat cells couple far
// more tightly in the vertical, and solving for the column leaves only the sides to the multigrid.
// Unlike red-black Gauss-Seidel this needs no colouring, which a periodic axis of odd length lacks.
#include "physics/solver/operator.h"

// The eigenvalues of T^-1 A lie in (0, 2], and a coarser level cannot see those above about 1/3.
// These are 1 / the roots of the cubic that is least on [1/3, 2]: 7/6 + 5/6 cos(angle), at 30, 90
// and 150 degrees.
HC_INLINE hc_real weight_of(int sweep) {
    return sweep == 0 ? HC_R(0.5296) : sweep == 1 ? HC_R(0.8571) : HC_R(2.2473);
}

// Tuning for the CPU: what the elimination will use two levels on, here or in the next row.
HC_INLINE hc_tile prefetch_below(bool from_zero, hc_coupling_source source, hc_tile strip,
                                 const hc_sweep_args *a, int k) {
    const int beyond = k + 2 - strip.levels;
    const ptrdiff_t at = beyond < 0 ? (k + 2) * strip.plane : beyond * strip.plane + strip.pitch;
    strip = hc_prefetching(hc_prefetching(strip, a->rhs + at), a->op.per_pivot + at);
    strip = hc_prefetching(strip, a->next + at);
    if (source == HC_FROM_ARRAYS)
        strip = hc_prefetching(strip, a->op.top + at);
    return from_zero ? strip : hc_prefetching(strip, a->x + at + strip.pitch);
}

// Forward elimination. `next` keeps each level's right-hand side, with those above eliminated.
HC_INLINE void eliminate(bool coast, bool from_zero, hc_coupling_source source, hc_tile strip,
                         const hc_sweep_args *a, int k, hc_private *above) {
    const hc_layer layer = hc_layer_of(source, strip, &a->op, k);
    HC_TERM (p, prefetch_below(from_zero, source, strip, a, k)) {
        const ptrdiff_t c = layer.at + p.c;
        const hc_couplings coupling = hc_couplings_at(coast, source, strip, &a->op, &layer, p);
        const hc_real residual =
            from_zero ? a->rhs[c] : a->rhs[c] - hc_apply(coupling, strip, &layer, p, a->x);
        const hc_real reduced_rhs = hc_fma(coupling.top, hc_own(*above, p), residual);
        hc_own(*above, p) = reduced_rhs * a->op.per_pivot[c];
        a->next[c] = reduced_rhs;
    }
}

// Back substitution. Under the floor per_pivot is 0, so nothing comes from there without a mask.
HC_INLINE void substitute(bool from_zero, hc_coupling_source source, hc_tile strip,
                          const hc_sweep_args *a, int k, hc_private *below) {
    const hc_layer layer = hc_layer_of(source, strip, &a->op, k);
    const hc_real weight = weight_of(a->sweep);
    HC_TERM (p, strip) {
        const ptrdiff_t c = layer.at + p.c;
        const hc_real bottom = hc_couplings_at(false, source, strip, &a->op, &layer, p).bottom;
        const hc_real total = hc_fma(bottom, hc_own(*below, p), a->next[c]);
        const hc_real per_pivot = a->op.per_pivot[c];
        hc_own(*below, p) = per_pivot * total;
        a->next[c] = hc_fma(weight * per_pivot, total, from_zero ? 0 : a->x[c]);
    }
}

HC_INLINE void sweep_columns(bool from_zero, hc_coupling_source source, hc_tile tile,
                             const hc_sweep_args *a) {
    HC_PRIVATE(hc_private, change); // T^-1 (rhs - A x), of the level just passed
    HC_EACH_STRIP (strip, tile) {
        HC_TERM (p, strip)
            hc_own(change, p) = 0;
        for (int k = 0; k < strip.levels; k++)
            HC_BY_FLAG(source != HC_FROM_ARRAYS && hc_coastal(strip, a->op.nz, k + 1), eliminate,
                       from_zero, source, strip, a, k, &change);
        HC_TERM (p, strip)
            hc_own(change, p) = 0;
        for (int k = strip.levels - 1; k >= 0; k--)
            substitute(from_zero, source, strip, a, k, &change);
    }
}

HC_TUNED_KERNEL(hc_sweep, tile, a, HC_GPU_THREADS_TO_FACES, 2) {
    if (a->op.source == HC_FROM_ARRAYS)
        HC_BY_FLAG(!a->x, sweep_columns, HC_FROM_ARRAYS, tile, a);
    else
        HC_BY_FLAG(!a->x, sweep_columns, HC_FROM_GRID_AT_REST, tile, a);
}

HC_INLINE void residual_on_level(bool coast, hc_coupling_source source, hc_tile tile,
                                 const hc_residual_args *a, int k) {
    const hc_layer layer = hc_layer_of(source, tile, &a->op, k);
    HC_EACH (p, tile) {
        const hc_couplings coupling = hc_couplings_at(coast, source, tile, &a->op, &layer, p);
        a->next[layer.at + p.c] =
            a->rhs[layer.at + p.c] - hc_apply(coupling, tile, &layer, p, a->x);
    }
}

HC_KERNEL(hc_residual, tile, a) {
    for (int k = 0; k < tile.levels; k++)
        if (a->op.source == HC_FROM_ARRAYS)
            residual_on_level(false, HC_FROM_ARRAYS, tile, a, k);
        else
            HC_BY_FLAG(hc_coastal(tile, a->op.nz, k + 1), residual_on_level, HC_FROM_GRID_AT_REST,
                       tile, a, k);
}

// With one level, T is the diagonal, and a tile's x fits in a scratch plane. So one kernel makes
// all three sweeps, each on one ring less. The results are those of hc_sweep, to the bit.

HC_INLINE hc_real residual_in_plane(const hc_operator *op, const hc_real *rhs, hc_tile tile,
                                    hc_point p, const hc_real *x) {
    const hc_real sides = hc_apply_sides(hc_stored_sides(op, p.c, tile.pitch), x + p.s, HC_ROW);
    return rhs[p.c] - hc_fma(op->top[p.c], x[p.s], sides);
}

HC_INLINE hc_real sweep_in_plane(const hc_operator *op, const hc_real *rhs, hc_tile tile,
                                 hc_point p, const hc_real *x, int sweep) {
    return hc_fma(weight_of(sweep) * op->per_pivot[p.c], residual_in_plane(op, rhs, tile, p, x),
                  x[p.s]);
}

// Three sweeps from x = 0, and the residual that they leave.
HC_KERNEL(hc_presmooth, tile, a) {
    HC_PLANE(odd, 3);
    HC_PLANE(even, 2);
    HC_EACH (p, hc_rim(tile, 3))
        odd[p.s] = weight_of(0) * a->op.per_pivot[p.c] * a->rhs[p.c];
    HC_EACH (p, hc_rim(tile, 2))
        even[p.s] = sweep_in_plane(&a->op, a->rhs, tile, p, odd, 1);
    HC_EACH (p, hc_rim(tile, 1))
        odd[p.s] = sweep_in_plane(&a->op, a->rhs, tile, p, even, 2);
    HC_EACH (p, tile) {
        a->smoothed[p.c] = odd[p.s];
        a->residual[p.c] = residual_in_plane(&a->op, a->rhs, tile, p, odd);
    }
}

// Adds the coarse correction, and makes three more sweeps.
HC_KERNEL(hc_postsmooth, tile, a) {
    HC_PLANE(even, 3);
    HC_PLANE(odd, 2);
    if (a->coarse.values) {
        HC_EACH (p, hc_rim(tile, 3))
            even[p.s] =
                a->smoothed[p.c] + hc_prolongation(&a->coarse, a->op.per_pivot[p.c] > 0, 0, p);
    } else {
        HC_EACH (p, hc_rim(tile, 3))
            even[p.s] = a->smoothed[p.c];
    }
    HC_EACH (p, hc_rim(tile, 2))
        odd[p.s] = sweep_in_plane(&a->op, a->rhs, tile, p, even, 0);
    HC_EACH (p, hc_rim(tile, 1))
        even[p.s] = sweep_in_plane(&a->op, a->rhs, tile, p, odd, 1);
    HC_EACH (p, tile)
        a->solution[p.c] = sweep_in_plane(&a->op, a->rhs, tile, p, even, 2);
}
