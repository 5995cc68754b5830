// The kernels that inspect a model's state, and the one that spoils it. None reads a halo.
#pragma once

#include "grid/exact.h"
#include "grid/grid.h"

// Adds the hashes of one field's wet points to `total`.
typedef struct {
    const hc_real *values;
    const hc_real *levels; // the wet levels at the field's points
    int nz;                // 1 for a 2-D field
    int field;             // its number in the state
    hc_box patch;          // in local indices: where the hashed indices count from
    hc_word *total;
} hc_hash_field_args;
HC_DECLARE_KERNEL(hc_hash_field);

enum {
    HC_STOCK_NET,   // the content, less what sources have added
    HC_STOCK_GROSS, // the content, were every value positive
    HC_STOCK_ADDED, // likewise what sources have added
    HC_STOCK_SUMS
};

// Takes stock of one tracer, in its unit times m3.
typedef struct {
    hc_mesh mesh;
    const hc_real *eta;
    const hc_real *tracer; // NULL stands for 1 everywhere, which gives the volume
    const hc_real *added;  // NULL if it has no sources
    hc_exact *sums;        // [HC_STOCK_SUMS]
    hc_word *extremes;     // raised to hc_rank_of the greatest value, and of minus the least
} hc_take_stock_args;
HC_DECLARE_KERNEL(hc_take_stock);

// Words that are ordered as the doubles are, so that an integer maximum can find an extreme.
HC_SHARED hc_word hc_rank_of(double x) {
    hc_word bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

// The inverse. A word that was never raised gives NaN.
HC_SHARED double hc_value_of_rank(hc_word rank) {
    const hc_word bits = rank >> 63 ? rank ^ 1ULL << 63 : ~rank;
    double x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

// No ocean comes near these, in m, m/s and a tracer's own unit.
#define HC_ABSURD_HEIGHT HC_R(1e4)
#define HC_ABSURD_SPEED HC_R(300)
#define HC_ABSURD_TRACER HC_R(1e6)

// One pass over the whole state.
typedef struct {
    hc_mesh mesh;
    const hc_real *eta, *u, *v, *tracers;
    int tracer_count;
    hc_word *rate;    // raised to hc_rank_of |u| / dx + |v| / dy; infinite if any value is absurd
    hc_exact *energy; // kinetic, over density
} hc_survey_args;
HC_DECLARE_KERNEL(hc_survey);

// Raises `alarm` to `stamp` less the global index of each column that has thinned to a tenth.
typedef struct {
    const hc_real *eta, *per_depth;
    int x, y, nx; // this rank's first cell in the global grid, and the grid's width
    hc_word stamp;
    hc_word *alarm;
} hc_sound_args;
HC_DECLARE_KERNEL(hc_sound);

// Changes the wet points of levels [top, bottom): takes away `loss`, then flips the bits `flip`.
typedef struct {
    hc_real *values;
    const hc_real *levels;
    int top, bottom;
    hc_real loss; // a share of 1 + |value|
    hc_word flip;
} hc_spoil_args;
HC_DECLARE_KERNEL(hc_spoil);
