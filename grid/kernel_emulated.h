// The kernel vocabulary on the emulated device: a GPU's tiles, run on the CPU. Loops go backwards
// and scratch starts as NaN. So a kernel that depends on the CPU's order gives other bits here.
#pragma once

#include "grid/kernel_host.h"

#define HC_SPECIALISE 0
#define HC_TILE_Y HC_GPU_TILE_Y
#define HC_ON_CPU 0
#define HC_COLUMN_ARRAYS HC_GPU_COLUMN_ARRAYS
#define HC_LEFT_PAD HC_MAX_RIM
#define HC_ROW ((hc_index)HC_GPU_TILE_X + HC_MAX_RIM + HC_MAX_RIM)

#define HC_ENTRY(name) name##_emulated
#define HC_SCRATCH(type, name, size)                                                               \
    type name[size];                                                                               \
    memset(name, 0xff, sizeof(name))
#define HC_PRIVATE(type, name)                                                                     \
    type name;                                                                                     \
    memset(&(name), 0xff, sizeof(name))
#define hc_require(rule, misuse) ((rule) ? (void)0 : hc_kernel_misuse(misuse))

typedef struct {
    hc_real at[HC_TILE_Y * HC_ROW];
} hc_private;

#define HC_BOTH(n) for (int n = 1; n >= 0; n--)

#define HC_EACH(p, tile)                                                                           \
    for (int p##_j = (tile).box.y + (tile).box.ny - 1; p##_j >= (tile).box.y; p##_j--)             \
        for (int p##_i = (tile).box.x + (tile).box.nx - 1; p##_i >= (tile).box.x; p##_i--)         \
    HC_WITH_POINT(p, hc_loop_point(tile, p##_i, p##_j))

#define HC_EACH_SCALAR HC_EACH

// A phase takes one column at a time through all of its terms, as a GPU's thread does. The black
// squares of a chessboard go before the white ones. So a term that reads what a neighbour writes in
// the same phase finds it unwritten in half of the columns, whichever side that neighbour is on.
#define HC_PARTS(part, tile, rim)                                                                  \
    for (int part##_colour = 0; part##_colour < 2; part##_colour++)                                \
        for (int part##_j = (tile).box.ny + (rim)-1; part##_j >= -(rim); part##_j--)               \
            for (hc_tile part = hc_part_at(                                                        \
                     tile, rim, (tile).box.x - (rim) + ((part##_j + part##_colour) & 1),           \
                     (tile).box.y + part##_j);                                                     \
                 (part).at_i < (tile).box.x + (tile).box.nx + (rim); (part).at_i += 2)

#define HC_TERM(p, part)                                                                           \
    for (bool p##_open = hc_has_column(part); p##_open; p##_open = false)                          \
    HC_WITH_POINT(p, hc_term_point(part, (part).at_i, (part).at_j))
