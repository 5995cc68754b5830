// The vocabulary that kernels are written in. Only files named *_kernel.c include it, and the build
// compiles each of those once for every back end.
//
// A kernel is a function of one tile: a sequence of loops over it, with scratch planes between
// them. It is right on every back end if it keeps two rules. No iteration of a loop reads what
// another writes. Code outside the loops does the same for every point of the tile.
//
//     HC_KERNEL(hc_smooth, tile, a) {                  // `a` points to an hc_smooth_args
//         HC_PLANE(step, 1);                           // scratch, with a rim of one cell
//         HC_EACH (p, hc_grow(tile, 0, 1, 0, 0))       // the tile and one more face to the east
//             step[p.s] = a->in[p.c] - a->in[p.c - 1];
//         HC_EACH (p, tile)
//             a->out[p.c] = a->in[p.c] + (step[p.s + 1] - step[p.s]) / 4;
//     }
//
//     HC_KERNEL(name, tile, a)    defines what HC_DECLARE_KERNEL(name) declares
//     HC_INLINE                   starts a function that kernels call
//     HC_EACH(p, tile)            a loop over points, in vectors or threads; a barrier ends it
//     HC_EACH_SCALAR(p, tile)     the same, for a body that branches, loops or adds to a tally
//     hc_prefetching(tile, level) the tile, with loops that also prefetch their rows of a level
//     HC_PLANE(name, rim)         a scratch plane, name[p.s], whose rows are HC_ROW apart
//     HC_PLANES(name, n, rim)     n of them, HC_PLANE_SIZE(rim) apart
//     HC_EACH_STRIP(strip, tile)  cuts a tile into strips whose column workspace stays in cache
//     hc_column(strip, p, n, k)   level k of workspace array n, within HC_EACH_STRIP
//     HC_TALLY(name, n)           n 64-bit words for the tile, to be zeroed with hc_tally_clear
//     hc_tally_add(word, value)   adds to one, in any order, wrapping round
//     hc_tally_flush(to, name, n) adds the tile's words to words in device memory
//     hc_atomic_max(word, value)  raises a word in device memory
//     HC_SPECIALISE               1 where it pays to compile a second copy of a loop without masks
//     HC_TRACERS_PER_PASS         how many tracers fit in a tile's scratch at one time
//
// Kernel files are also compiled as C++, so they cast void pointers and do not use `restrict` or
// compound literals.
#pragma once

#include "grid/exact.h"
#include "grid/launch.h"
#include "grid/maths.h"

#ifdef HC_ON_GPU
#include "grid/kernel_gpu.h"
#elif defined(HC_EMULATED)
#include "grid/kernel_emulated.h"
#else
#include "grid/kernel_cpu.h"
#endif

#define HC_PLANE_SIZE(rim) ((HC_TILE_Y + 2 * (rim)) * HC_ROW)
#define HC_PLANE(name, rim) HC_PLANES(name, 1, rim)
#define HC_PLANES(name, count, rim)                                                                \
    HC_SCRATCH(name##_storage, (count)*HC_PLANE_SIZE(rim));                                        \
    hc_real *const name = name##_storage + ((rim)*HC_ROW + HC_LEFT_PAD)

// Planes for the faces of a tile, which have one more row to the north and none to the south.
#define HC_FACE_PLANE_SIZE ((HC_TILE_Y + 1) * HC_ROW)
#define HC_FACE_PLANES(name, count)                                                                \
    HC_SCRATCH(name##_storage, (count)*HC_FACE_PLANE_SIZE);                                        \
    hc_real *const name = name##_storage + HC_LEFT_PAD

typedef struct {
    int i, j;    // in the subdomain
    ptrdiff_t c; // in a level of a field
    hc_index s;  // in a scratch plane
    bool own;    // whether it is the point of a term, in one of the tile's own columns
} hc_point;

// An hc_index has 32 bits on a GPU. No level that fits in a GPU's memory can overflow it.
HC_INLINE hc_point hc_point_at(hc_tile tile, hc_index i, int j) {
    const hc_point p = {(int)i, j, j * (hc_index)tile.pitch + i,
                        (hc_index)(j - tile.y) * HC_ROW + i - tile.x};
    return p;
}

HC_INLINE hc_point hc_loop_point(hc_tile tile, hc_index i, int j) {
    hc_require(!tile.in_phase, "HC_EACH stands inside a phase; use HC_TERM");
    return hc_point_at(tile, i, j);
}

HC_INLINE hc_point hc_term_point(hc_tile part, hc_index i, int j) {
    hc_point p = hc_point_at(part, i, j);
    p.own = part.grown == 0;
    return p;
}

// Gives the statement after it a point `p`. The compiler folds the loop away.
#define HC_WITH_POINT(p, point) for (hc_point p = point, p##_once = {1}; p##_once.i; p##_once.i = 0)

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
    return (unsigned)(part.at_j - part.box.y) < (unsigned)part.box.ny;
}

HC_INLINE bool hc_has_column(hc_tile part) {
    return hc_has_row(part) && (unsigned)(part.at_i - part.box.x) < (unsigned)part.box.nx;
}

// The same tile and scratch, with loops that reach further on each side.
HC_INLINE hc_tile hc_grow(hc_tile tile, int west, int east, int south, int north) {
    tile.box = hc_box_grow(tile.box, west, east, south, north);
    tile.grown += hc_imax(hc_imax(west, east), hc_imax(south, north));
    return tile;
}

HC_INLINE hc_tile hc_rim(hc_tile tile, int cells) {
    return hc_grow(tile, cells, cells, cells, cells);
}

// The same tile, with loops that also prefetch their rows of a level, for a few levels at most.
// Only the CPU does so: its hardware prefetcher is idle while a loop computes on cached data.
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

// A private value, in the column of a term's point. It may be assigned to.
#define hc_own(value, p) (*hc_own_address(&(value), p))

HC_INLINE hc_real *hc_own_address(hc_private *value, hc_point p) {
    hc_require(p.own, "a private value is used outside its column, or outside a term");
    return &value->at[HC_PRIVATE_IN_REGISTER ? 0 : p.s];
}

// The last few values that a column has pushed, for a stencil that slides down it. Registers cannot
// be indexed, so there the values move along. Planes stay where they are, and take turns.
typedef struct {
    hc_private slot[2 * HC_MAX_RIM - 1];
} hc_queue_of_levels;

// The n-th oldest of the `length` values that the queue holds, after `pushed` have been pushed.
HC_INLINE hc_real hc_queued(hc_queue_of_levels *queue, int length, int pushed, int n, hc_point p) {
    return hc_own(queue->slot[HC_PRIVATE_IN_REGISTER ? n : (pushed + n) % length], p);
}

HC_INLINE void hc_push(hc_queue_of_levels *queue, int length, int pushed, hc_point p, hc_real x) {
    for (int n = 1; HC_PRIVATE_IN_REGISTER && n < length; n++)
        hc_own(queue->slot[n - 1], p) = hc_own(queue->slot[n], p);
    hc_own(queue->slot[HC_PRIVATE_IN_REGISTER ? length - 1 : pushed % length], p) = x;
}

HC_INLINE hc_real *hc_column(hc_tile strip, hc_point p, int array, int k) {
    const ptrdiff_t level = (ptrdiff_t)k * HC_COLUMN_ARRAYS + array;
    if (HC_STRIP_IS_ROW)
        return strip.column + level * HC_CPU_TILE_X + (p.s - (hc_index)(p.j - strip.y) * HC_ROW);
    return strip.column + level * strip.plane + p.c;
}

// Masks select a value and never multiply by 0, because 0 times NaN is NaN.
HC_INLINE hc_real hc_pick(bool condition, hc_real yes, hc_real no) {
    return condition ? yes : no;
}

HC_INLINE hc_real hc_only(bool condition, hc_real value) {
    return hc_pick(condition, value, 0);
}

// Adds to an exact sum. `a->sum` is an hc_exact *, such as hc_sum_begin returns.
//
//     HC_TALLY(tally, HC_EXACT_WORDS);
//     hc_tally_clear(tally, HC_EXACT_WORDS);
//     HC_EACH_SCALAR (p, tile)
//         hc_exact_tally(tally, a->x[p.c] * a->y[p.c]);
//     hc_tally_flush(a->sum->word, tally, HC_EXACT_WORDS);
//
// A term costs far more than an addition. No rank splits a column, so where the last bit of each
// cell does not matter, add a column up in plain doubles, from the top, and tally that.
HC_INLINE void hc_exact_tally(hc_word *tally, double x) {
    const hc_exact_term term = hc_exact_term_of(x);
    hc_tally_add(&tally[term.first], term.low);
    hc_tally_add(&tally[term.first + 1], term.middle);
    hc_tally_add(&tally[term.first + 2], term.high);
}
