// The operator at one point. `x` points to that point's value, in an array with rows `row` apart.
#pragma once

#include "grid/kernel.h"
#include "physics/solver/operator.h"

// Made of differences, so that it is exactly 0 for a level surface.
HC_INLINE hc_real hc_operator_faces(const hc_operator *op, hc_tile tile, hc_point p,
                                    const hc_real *x, ptrdiff_t row) {
    const hc_real along = hc_fma(op->west[p.c], x[0] - x[-1], op->west[p.c + 1] * (x[0] - x[1]));
    return hc_fma(op->south[p.c], x[0] - x[-row],
                  hc_fma(op->south[p.c + tile.pitch], x[0] - x[row], along));
}

HC_INLINE hc_real hc_operator_apply(const hc_operator *op, hc_tile tile, hc_point p,
                                    const hc_real *x, ptrdiff_t row) {
    return hc_fma(op->mass[p.c], x[0], hc_operator_faces(op, tile, p, x, row));
}
