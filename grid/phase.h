// The vocabulary of kernels that stay on their columns while they go down through the levels.
//
// A phase is a list of terms, each on the tile or on one ring more. A GPU fuses them: one thread
// takes its column through them all, with no barrier. The CPU keeps them apart, as short vector
// loops over one row. So a term may read what an earlier one wrote in its own column, but a
// neighbour's results only in a later phase.
//
//     HC_PLANE(flux, 1);
//     HC_PRIVATE(hc_private, total);
//     ...
//     for (int k = 0; k < tile.levels; k++) {
//         HC_PHASE (part, tile)
//             HC_TERM (p, hc_grow(part, 0, 1, 0, 0))
//                 flux[p.s] = a->u[k * tile.plane + p.c];
//         HC_PHASE (part, tile)
//             HC_TERM (p, part)
//                 hc_own(total, p) += flux[p.s + 1] - flux[p.s];
//     }
//
//     HC_PHASE(part, tile)        the terms within it, and then a barrier
//     HC_EACH_STRIP(strip, tile)  a phase without a rim. It may hold a whole loop over levels
//     HC_TERM(p, part)            a loop over the points of the part
//     HC_PRIVATE(type, name)      an hc_private, or a struct of them, declared outside any phase.
//                                 Each is a register on a GPU, and a plane on the CPU
//     hc_own(value, p)            one of those, in a term that has no rim
//     hc_column(strip, p, n, k)   level k of array n of the column workspace
//     hc_prefetching(part, level) the part, with terms that also prefetch their rows of a level
//
// A term that reaches south needs a kernel with threads there: HC_TUNED_KERNEL with HC_GPU_THREADS.
//
// The emulated device and the stand-in stop at a broken rule that hc_require states. They give
// other bits than the CPU if a term reads a neighbour's result too early.
#pragma once

#include "grid/kernel.h"

#define HC_PHASE(part, tile) HC_PARTS(part, tile, 1)
#define HC_EACH_STRIP(strip, tile) HC_PARTS(strip, tile, 0)

// The tile, as the part of it that a phase has come to. Its terms may reach `rim` cells beyond it.
HC_INLINE hc_tile hc_part_at(hc_tile tile, int rim, int i, int j) {
    hc_require(!tile.in_phase, "a phase stands inside a phase");
    tile.in_phase = true;
    tile.rim = rim;
    tile.grown = 0;
    tile.at_i = i;
    tile.at_j = j;
    return tile;
}

HC_INLINE bool hc_has_row(hc_tile part) {
    hc_require(part.in_phase, "HC_TERM stands outside a phase; use HC_EACH");
    hc_require(part.grown <= part.rim, "a term reaches beyond its phase");
    hc_require(part.threads != HC_GPU_THREADS_TO_FACES || part.box.y >= part.y,
               "a term reaches south, and its kernel has no threads there");
    return (unsigned)(part.at_j - part.box.y) < (unsigned)part.box.ny;
}

HC_INLINE bool hc_has_column(hc_tile part) {
    return hc_has_row(part) && (unsigned)(part.at_i - part.box.x) < (unsigned)part.box.nx;
}

HC_INLINE hc_point hc_term_point(hc_tile part, hc_index i, int j) {
    hc_point p = hc_point_at(part, i, j);
    p.own = part.grown == 0;
    HC_HIDE(p.j);
    HC_HIDE(p.c);
    return p;
}

// A private value, in the column of a term's point. It may be assigned to.
#define hc_own(value, p) (*hc_own_address(&(value), p))

HC_INLINE hc_real *hc_own_address(hc_private *value, hc_point p) {
    hc_require(p.own, "a private value is used outside its column, or outside a term");
    return &value->at[HC_PRIVATE_IN_REGISTER ? 0 : p.s];
}

// The last few values that a column has pushed, for a stencil that slides down it. Registers cannot
// be indexed, so there the values move along. Planes stay where they are, and take turns.
enum { HC_LONGEST_QUEUE = HC_MAX_RIM - 1 };

typedef struct {
    hc_private slot[HC_LONGEST_QUEUE + HC_PRIVATE_IN_REGISTER];
} hc_queue_of_levels;

HC_INLINE int hc_queue_slot(int length, int pushed, int n) {
    return HC_PRIVATE_IN_REGISTER ? HC_LONGEST_QUEUE - length + n : (pushed + n) % length;
}

// The n-th oldest of the `length` values that the queue holds, after `pushed` have been pushed.
HC_INLINE hc_real hc_queued(hc_queue_of_levels *queue, int length, int pushed, int n, hc_point p) {
    return hc_own(queue->slot[hc_queue_slot(length, pushed, n)], p);
}

// Drops the oldest value for x. Call hc_advance_queue after the phase, before the next use.
HC_INLINE void hc_push(hc_queue_of_levels *queue, int length, int pushed, hc_point p, hc_real x) {
    hc_own(queue->slot[hc_queue_slot(length, pushed, length)], p) = x;
}

// All threads move their values. If only a term's did, the compiler would keep two copies of each.
HC_INLINE void hc_advance_queue(hc_queue_of_levels *queue) {
    if (HC_PRIVATE_IN_REGISTER) {
        hc_private *slot = queue->slot, *newest = slot + HC_LONGEST_QUEUE;
        *slot[0].at = *slot[1].at;
        *slot[1].at = *newest->at;
        *newest->at = 0;
    }
}

// There are HC_COLUMN_ARRAYS arrays. The CPU has room for one row, and a device for all columns.
HC_INLINE hc_real *hc_column(hc_tile strip, hc_point p, int array, int k) {
    const ptrdiff_t level = (ptrdiff_t)k * HC_COLUMN_ARRAYS + array;
    if (HC_ON_CPU)
        return strip.column + level * HC_CPU_TILE_X + (p.s - (hc_index)(p.j - strip.y) * HC_ROW);
    return strip.column + level * strip.plane + p.c;
}

// Up to HC_MAX_PREFETCHES levels for one term. Only the CPU prefetches:
// its hardware prefetcher is idle while a loop computes on cached data.
HC_INLINE hc_tile hc_prefetching(hc_tile tile, const hc_real *level) {
    tile.prefetch[5] = tile.prefetch[4];
    tile.prefetch[4] = tile.prefetch[3];
    tile.prefetch[3] = tile.prefetch[2];
    tile.prefetch[2] = tile.prefetch[1];
    tile.prefetch[1] = tile.prefetch[0];
    tile.prefetch[0] = level;
    tile.prefetch_count++;
    return tile;
}

HC_INLINE hc_tile hc_prefetch_next_strip(hc_tile strip, const hc_real *level) {
    return hc_prefetching(strip, level + strip.pitch);
}
