// The vocabulary that kernels are written in. Only files named *_kernel.c include it, and the build
// compiles each of those once for every back end. grid/phase.h adds what kernels need that go down
// through the levels.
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
//     HC_BOTH(n)                  a loop over a pair of fields, n = 0 and 1 in either order
//     HC_UNROLLED(n, count)       a short loop, from 0, whose count is a constant
//     HC_PLANE(name, rim)         a scratch plane, name[p.s], whose rows are HC_ROW apart
//     HC_PLANES(name, n, rim)     n of them, HC_PLANE_SIZE(rim) apart
//     HC_DOUBLE_PLANE(name)       a plane without a rim, of doubles in any precision
//     HC_TALLY(name, n)           n 64-bit words for the tile, to be zeroed with hc_tally_clear
//     hc_tally_add(word, value)   adds to one, in any order, wrapping round
//     hc_tally_flush(to, name, n) adds the tile's words to words in device memory
//     hc_atomic_max(word, value)  raises a word in device memory
//
// For tuning, which changes no result:
//
//     HC_SPECIALISE               1 where it pays to compile a second copy of a loop without masks
//     HC_TUNED_KERNEL(name, tile, a, threads, blocks)
//                                 HC_KERNEL, with a GPU block's threads, and the blocks that should
//                                 fit one multiprocessor. It has no second copy for full tiles
//     HC_APART(name, args, tile, a)
//                                 defines a part of a kernel that the CPU compiles on its own
//     HC_CALL(name, tile, a)      calls such a part, outside any loop over points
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

#define HC_KERNEL(name, tile, a) HC_DEFINE_KERNEL(name, tile, a, HC_GPU_THREADS_TO_FACES, 2, true)
#define HC_TUNED_KERNEL(name, tile, a, threads, blocks)                                            \
    HC_DEFINE_KERNEL(name, tile, a, threads, blocks, false)

#define HC_PLANE_SIZE(rim) ((HC_TILE_Y + 2 * (rim)) * HC_ROW)
#define HC_PLANE(name, rim) HC_PLANES(name, 1, rim)
#define HC_PLANES(name, count, rim)                                                                \
    HC_SCRATCH(hc_real, name##_storage, (count)*HC_PLANE_SIZE(rim));                               \
    hc_real *const name = name##_storage + ((rim)*HC_ROW + HC_LEFT_PAD)

#define HC_DOUBLE_PLANE(name) HC_SCRATCH(double, name, HC_PLANE_SIZE(0))

// Planes for the faces of a tile, which have one more row to the north and none to the south.
#define HC_FACE_PLANE_SIZE ((HC_TILE_Y + 1) * HC_ROW)
#define HC_FACE_PLANES(name, count)                                                                \
    HC_SCRATCH(hc_real, name##_storage, (count)*HC_FACE_PLANE_SIZE);                               \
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

// Gives the statement after it a point `p`. The compiler folds the loop away.
#define HC_WITH_POINT(p, point) for (hc_point p = point, p##_once = {1}; p##_once.i; p##_once.i = 0)

// The same tile and scratch, with loops that reach further on each side.
HC_INLINE hc_tile hc_grow(hc_tile tile, int west, int east, int south, int north) {
    tile.box = hc_box_grow(tile.box, west, east, south, north);
    tile.wider += west + east;
    tile.grown += hc_imax(hc_imax(west, east), hc_imax(south, north));
    return tile;
}

HC_INLINE hc_tile hc_rim(hc_tile tile, int cells) {
    return hc_grow(tile, cells, cells, cells, cells);
}

// 2 x + y, which is the same either way. A CPU has adders to spare, and a GPU counts instructions.
HC_INLINE hc_real hc_twice_plus(hc_real x, hc_real y) {
    return HC_ON_CPU ? (x + x) + y : hc_fma(2, x, y);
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
