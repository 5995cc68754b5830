// The kernel vocabulary on the emulated device: a GPU's tiles, run on the CPU. Loops go backwards
// and scratch starts as NaN. So a kernel that depends on the CPU's order gives other bits here.
#pragma once

#include "grid/kernel_host.h"

#define HC_SPECIALISE 0
#define HC_TRACERS_PER_PASS 1
#define HC_TILE_Y HC_GPU_TILE_Y
#define HC_STRIP_ROWS HC_GPU_TILE_Y
#define HC_LEFT_PAD HC_MAX_RIM
#define HC_ROW ((hc_index)HC_GPU_TILE_X + HC_MAX_RIM + HC_MAX_RIM)

#define HC_KERNEL(name, tile, a) HC_HOST_KERNEL(name##_emulated, name, tile, a)
#define HC_SCRATCH(name, size)                                                                     \
    hc_real name[size];                                                                            \
    memset(name, 0xff, sizeof(name))

#define HC_EACH(p, tile)                                                                           \
    for (int p##_j = (tile).box.y + (tile).box.ny - 1; p##_j >= (tile).box.y; p##_j--)             \
        for (int p##_i = (tile).box.x + (tile).box.nx - 1; p##_i >= (tile).box.x; p##_i--)         \
    HC_WITH_POINT(p, tile, p##_i, p##_j)

#define HC_EACH_SCALAR HC_EACH
