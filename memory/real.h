// The floating-point type of the model's state.
#pragma once

#ifdef HC_SINGLE
typedef float hc_real;
#define HC_PRECISION "single"
#define HC_EPSILON 0x1p-23
#else
typedef double hc_real;
#define HC_PRECISION "double"
#define HC_EPSILON 0x1p-52
#endif

enum { HC_LINE = 64 / sizeof(hc_real) }; // values in one cache line

// A constant in the build's precision. A bare 0.5 would turn a float expression into a double one.
#define HC_R(constant) ((hc_real)(constant))
