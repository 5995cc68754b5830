// Exact sums of doubles, which come out the same in any order and on any number of ranks.
//
// A sum is one long fixed-point number that spans every double, kept as 32-bit digits in 64-bit
// words. The spare bits take the carries, so a term is three integer additions, and those commute.
// A sum takes up to 2^31 terms between two calls of hc_exact_carry. All zero is an empty sum.
// Kernels add to one through grid/kernel.h, and comm/sum.h adds the sums of all ranks.
#pragma once

#include "grid/inline.h"

#include <stdint.h>

typedef unsigned long long hc_word;

enum {
    HC_EXACT_DIGITS = 68,                  // digit n counts units of 2^(32 n - 1074)
    HC_EXACT_NON_FINITE = HC_EXACT_DIGITS, // the word that counts infinite and NaN terms
    HC_EXACT_RANKS,                        // the word in which a reduction counts its ranks
    HC_EXACT_WORDS
};

typedef struct {
    hc_word word[HC_EXACT_WORDS];
} hc_exact;

// What one double adds to words `first`, `first + 1` and `first + 2`, in two's complement.
typedef struct {
    int first;
    hc_word low, middle, high;
} hc_exact_term;

HC_SHARED hc_exact_term hc_exact_term_of(double x) {
    hc_word bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    const int exponent = (int)(bits >> 52 & 0x7ff), normal = exponent > 0;
    if (exponent == 0x7ff) {
        const hc_exact_term flag = {HC_EXACT_NON_FINITE - 2, 0, 0, 1};
        return flag;
    }
    const hc_word mantissa = (bits & 0xfffffffffffffU) | (hc_word)normal << 52;
    const hc_word sign = 1 - 2 * (bits >> 63);
    const int place = exponent - normal, shift = place % 32;
    const hc_word upper = mantissa >> (32 - shift);
    const hc_exact_term term = {place / 32, sign * (mantissa << shift & 0xffffffffU),
                                sign * (upper & 0xffffffffU), sign * (upper >> 32)};
    return term;
}

// The rest is for host code.
void hc_exact_add(hc_exact *sum, double x);

// Passes the carries on, which keeps the value and makes room for more terms.
void hc_exact_carry(hc_exact *sum);

// The double nearest to sum / divisor, ties to even, with divisor >= 1. So n copies of some terms,
// divided by n, give the bits of one copy. NaN if any term was not finite.
double hc_exact_round(const hc_exact *sum, int divisor);
