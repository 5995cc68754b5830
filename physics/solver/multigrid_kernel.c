// The kernels of a V-cycle: smoothing, and the moves between two levels.
//
// The smoother is Jacobi's, with Chebyshev's weights. Unlike red-black Gauss-Seidel it needs no
// colouring, which a periodic axis of odd length does not have.
#include "grid/kernel.h"
#include "physics/solver/kernels.h"

// The eigenvalues of A over its diagonal lie in (0, 2], and a coarser level cannot see those above
// about 1/3. These are 1 / the roots of the cubic that is least on [1/3, 2]: 7/6 + 5/6 cos(angle),
// at 30, 90 and 150 degrees.
#define FIRST_WEIGHT HC_R(0.5296)
#define SECOND_WEIGHT HC_R(0.8571)
#define THIRD_WEIGHT HC_R(2.2473)

HC_INLINE hc_real residual_of(const hc_operator *op, const hc_real *rhs, hc_tile tile, hc_point p,
                              const hc_real *x) {
    return rhs[p.c] - hc_operator_apply(op, p.c, tile.pitch, x + p.s, HC_ROW);
}

// x + weight (rhs - A x) / diagonal, where x is in a scratch plane.
HC_INLINE hc_real jacobi_sweep(const hc_operator *op, const hc_real *rhs, hc_tile tile, hc_point p,
                               const hc_real *x, hc_real weight) {
    return hc_fma(weight * op->per_diagonal[p.c], residual_of(op, rhs, tile, p, x), x[p.s]);
}

// Three sweeps from x = 0, and the residual that they leave.
HC_KERNEL(hc_presmooth, tile, a) {
    HC_PLANE(odd, 3);
    HC_PLANE(even, 2);
    HC_EACH (p, hc_rim(tile, 3))
        odd[p.s] = FIRST_WEIGHT * a->op.per_diagonal[p.c] * a->rhs[p.c];
    HC_EACH (p, hc_rim(tile, 2))
        even[p.s] = jacobi_sweep(&a->op, a->rhs, tile, p, odd, SECOND_WEIGHT);
    HC_EACH (p, hc_rim(tile, 1))
        odd[p.s] = jacobi_sweep(&a->op, a->rhs, tile, p, even, THIRD_WEIGHT);
    HC_EACH (p, tile) {
        a->smoothed[p.c] = odd[p.s];
        a->residual[p.c] = residual_of(&a->op, a->rhs, tile, p, odd);
    }
}

// Each wet cell takes its parent's value. This is the transpose of hc_restrict, for symmetry.
HC_INLINE hc_real prolongation(const hc_postsmooth_args *a, hc_point p) {
    const hc_real *row = a->coarse + a->parent_j[p.j] * a->coarse_pitch;
    return hc_only(a->op.per_diagonal[p.c] > 0, row[a->parent_i[p.i]]);
}

// Adds the coarse correction, and makes three more sweeps.
HC_KERNEL(hc_postsmooth, tile, a) {
    HC_PLANE(even, 3);
    HC_PLANE(odd, 2);
    if (a->coarse) {
        HC_EACH (p, hc_rim(tile, 3))
            even[p.s] = a->smoothed[p.c] + prolongation(a, p);
    } else {
        HC_EACH (p, hc_rim(tile, 3))
            even[p.s] = a->smoothed[p.c];
    }
    HC_EACH (p, hc_rim(tile, 2))
        odd[p.s] = jacobi_sweep(&a->op, a->rhs, tile, p, even, FIRST_WEIGHT);
    HC_EACH (p, hc_rim(tile, 1))
        even[p.s] = jacobi_sweep(&a->op, a->rhs, tile, p, odd, SECOND_WEIGHT);
    HC_EACH (p, tile)
        a->solution[p.c] = jacobi_sweep(&a->op, a->rhs, tile, p, even, THIRD_WEIGHT);
}

HC_INLINE hc_real sum_along(const hc_children *x, const hc_real *row, ptrdiff_t i) {
    const hc_real *child = row + x->first + x->ratio * i;
    return child[0] + hc_only(i < x->paired, child[1]);
}

HC_KERNEL(hc_restrict, tile, a) {
    HC_EACH (p, tile) {
        const hc_real *row = a->fine + (a->y.first + a->y.ratio * p.j) * a->fine_pitch;
        const hc_real upper =
            hc_only(p.j < a->y.paired, sum_along(&a->x, row + a->fine_pitch, p.i));
        a->coarse[p.c] = a->scale * (sum_along(&a->x, row, p.i) + upper);
    }
}

HC_KERNEL(hc_invert_diagonal, tile, a) {
    const hc_operator *op = &a->op;
    HC_EACH (p, tile) {
        const hc_real diagonal = op->mass[p.c] +
                                 hc_only(a->along_x, op->west[p.c] + op->west[p.c + 1]) +
                                 hc_only(a->along_y, op->south[p.c] + op->south[p.c + tile.pitch]);
        a->per_diagonal[p.c] = op->mass[p.c] > 0 ? 1 / diagonal : 0;
    }
}
