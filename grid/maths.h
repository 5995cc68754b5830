// Elementary functions that give the same bits on every machine.
//
// IEEE 754 fixes the results of + - * / and fma. It does not fix those of a library's sine or
// exponential, and some GPUs round a square root differently, so nothing that reaches the model's
// state may call them. These are built from the fixed operations and are good to a few last places.
#pragma once

#include "grid/inline.h"
#include "memory/real.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

#define HC_PI 3.14159265358979323846

// For host code. The sine and cosine keep their accuracy up to a million radians.
double hc_sin(double x);
double hc_cos(double x);
double hc_exp(double x);
double hc_tanh(double x);

// Mixes the bits of a word: the finaliser of SplitMix64 (Steele, Lea and Flood 2014). One-to-one.
HC_SHARED uint64_t hc_hash(uint64_t word) {
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

// Noise, uniform in [-1, 1), that depends only on a seed and a cell's indices.
double hc_noise(uint64_t seed, int i, int j, int k);

#ifdef HC_SINGLE
typedef uint32_t hc_bits;
#define HC_MATH(function) function##f
#define HC_ROOT_GUESS 0x5f375a86U
#else
typedef uint64_t hc_bits;
#define HC_MATH(function) function
#define HC_ROOT_GUESS 0x5fe6eb50c7b537a9U
#endif

HC_SHARED hc_bits hc_bits_of(hc_real x) {
    hc_bits bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

HC_SHARED hc_real hc_real_of(hc_bits bits) {
    hc_real x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

// a * b + c, rounded once. Compilers may not fuse by themselves, since each fuses differently.
HC_SHARED hc_real hc_fma(hc_real a, hc_real b, hc_real c) {
    return HC_MATH(fma)(a, b, c);
}

HC_SHARED hc_real hc_abs(hc_real x) {
    return HC_MATH(fabs)(x);
}

HC_SHARED hc_real hc_min(hc_real a, hc_real b) {
    return a < b ? a : b;
}

HC_SHARED hc_real hc_max(hc_real a, hc_real b) {
    return a > b ? a : b;
}

HC_SHARED hc_real hc_mean(hc_real a, hc_real b) {
    return HC_R(0.5) * (a + b);
}

// One step of Newton's method towards y = 1 / sqrt(x).
HC_SHARED hc_real hc_refine_root(hc_real x, hc_real y) {
    return hc_fma(HC_R(0.5) * y, hc_fma(-x * y, y, 1), y);
}

// For x >= 0. Halving the exponent guesses 1 / sqrt(x) to 4%, and each step doubles the digits.
HC_SHARED hc_real hc_sqrt(hc_real x) {
    const hc_real guess = hc_real_of(HC_ROOT_GUESS - (hc_bits_of(hc_abs(x)) >> 1));
    const hc_real y = hc_refine_root(x, hc_refine_root(x, hc_refine_root(x, guess)));
    const hc_real root = x * y;
    return hc_fma(HC_R(0.5) * y, hc_fma(-root, root, x), root);
}
