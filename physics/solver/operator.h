// The five-point operator of the implicit free surface, as it stands on any multigrid level.
#pragma once

#include "grid/launch.h"

// (A x) in a cell is mass * x, plus coupling * (x - the neighbour's x) over its four faces. Two
// cells share the coupling of the face between them, so A is symmetric. On land all are 0.
typedef struct {
    const hc_real *mass;
    const hc_real *west, *south; // couplings
    const hc_real *per_diagonal;
} hc_operator;
