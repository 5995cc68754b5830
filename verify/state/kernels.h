// The kernels that inspect a model's state, and the one that corrupts it. None reads a halo.
#pragma once

#include "grid/exact.h"
#include "grid/grid.h"

// Adds the hashes of one field's wet points to `total`.
typedef struct {
    const hc_real *values;
    const hc_real *levels; // the wet levels at the field's points
    int nz;                // 1 for a 2-D field
    int field;             // its digest id
    hc_box patch;          // in local indices: where the hashed indices count from
    hc_word *total;
} hc_hash_field_args;
HC_DECLARE_KERNEL(hc_hash_field);

enum {
    HC_INTEGRAL_NET,   // the content, less what sources have added
    HC_INTEGRAL_GROSS, // the content, were every value positive
    HC_INTEGRAL_ADDED, // likewise what sources have added
    HC_INTEGRAL_SUMS
};

// The volume integral of one tracer, in its unit times m3.
typedef struct {
    hc_mesh mesh;
    const hc_real *eta;
    const hc_real *tracer; // NULL stands for 1 everywhere, which gives the volume
    const hc_real *added;  // NULL if it has no sources
    hc_exact *sums;        // [HC_INTEGRAL_SUMS]
    hc_word *extremes;     // raised to hc_ordered_bits the greatest value, and of minus the least
} hc_integrate_tracer_args;
HC_DECLARE_KERNEL(hc_integrate_tracer);

// Words that are ordered as the doubles are, so that an integer maximum can find an extreme.
HC_SHARED hc_word hc_ordered_bits(double x) {
    hc_word bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

// The inverse. A word that was never raised gives NaN.
HC_SHARED double hc_from_ordered_bits(hc_word rank) {
    const hc_word bits = rank >> 63 ? rank ^ 1ULL << 63 : ~rank;
    double x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

// Raises `rate` to hc_ordered_bits |u| / dx + |v| / dy + |w| / dz, or of infinity if |u| + |v| is
// over `limit`. w counts below the surface, and is NULL in the hydrostatic model.
typedef struct {
    hc_mesh mesh;
    const hc_real *u, *v, *w;
    hc_real limit;
    hc_word *rate;
    hc_exact *energy; // kinetic, over density
} hc_measure_velocity_args;
HC_DECLARE_KERNEL(hc_measure_velocity);

// Raises `rate` to hc_ordered_bits infinity if any value of a field is over `limit` in size, or is
// NaN.
typedef struct {
    const hc_real *values;
    int nz; // 1 for a 2-D field
    hc_real limit;
    hc_word *rate;
} hc_check_range_args;
HC_DECLARE_KERNEL(hc_check_range);

// Raises `alarm` to `stamp` less the global index of each column that has thinned to a tenth.
typedef struct {
    const hc_real *eta, *per_depth;
    int x, y, nx; // this rank's first cell in the global grid, and the grid's width
    hc_word stamp;
    hc_word *alarm;
} hc_find_thin_columns_args;
HC_DECLARE_KERNEL(hc_find_thin_columns);

// Changes the wet points of levels [top, bottom): takes away `loss`, then flips the bits `flip`.
typedef struct {
    hc_real *values;
    const hc_real *levels;
    int top, bottom;
    hc_real loss; // a share of 1 + |value|
    hc_word flip;
} hc_corrupt_args;
HC_DECLARE_KERNEL(hc_corrupt);

// Adds `weight` times the wrapping sum of a field's bits to `total`, with -0 taken as +0. Dry
// points hold 0, so there is no mask.
typedef struct {
    const hc_real *values;
    int nz; // 1 for a 2-D field
    hc_word weight;
    hc_word *total;
} hc_sum_bits_args;
HC_DECLARE_KERNEL(hc_sum_bits);
