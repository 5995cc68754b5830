// The kernel that packs, unpacks and copies the cells of a scatter.
#pragma once

#include "grid/launch.h"

#include <stdint.h>

// Stands in a list for the stamp at the head of message n. No cell has so low an index.
#define HC_STAMP_INDEX(n) (PTRDIFF_MIN + (n))

typedef struct {
    ptrdiff_t from, to;
} hc_move;

// Point n of one row makes move n. A move from a stamp writes `stamp`, and one to the stamp of
// message n writes seen[n].
typedef struct {
    const hc_move *move;
    const hc_real *from;
    hc_real *to;
    hc_real stamp, *seen;
} hc_move_cells_args;
HC_DECLARE_KERNEL(hc_move_cells);
