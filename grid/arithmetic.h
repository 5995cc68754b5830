// Checks that the build computes as IEEE 754 says, so that its faults are not blamed on hardware.
#pragma once

#include "grid/launch.h"
#include "grid/maths.h"

// Probes the host and the device. The error, with HC_EXIT_SYSTEM, names each flaw that was found,
// and the compiler flags that cause it. Not collective.
bool hc_check_arithmetic(hc_device *device, hc_error *error);

enum { HC_REASSOCIATED, HC_RECIPROCAL, HC_FINITE_ONLY, HC_CONTRACTED, HC_FLUSHED, HC_FLAWS };

// Operands that the compiler cannot see.
typedef struct {
    hc_real above, below; // 1 + epsilon and 1 - epsilon
    hc_real five, third;  // 1 / 3, rounded
    hc_real least;        // the least normal number
    hc_real nan;
    unsigned long long *flaws;
} hc_probe_arithmetic_args;
HC_DECLARE_KERNEL(hc_probe_arithmetic);

// Returns one bit for each flaw. The host and every back end compile this with their own flags.
HC_SHARED unsigned hc_flaws_of(const hc_probe_arithmetic_args *a) {
    bool flawed[HC_FLAWS];
    flawed[HC_REASSOCIATED] = hc_bits_of((a->above + 4) - 4) == hc_bits_of(a->above);
    flawed[HC_RECIPROCAL] = hc_bits_of(a->five / 3) == hc_bits_of(a->five * a->third);
    flawed[HC_FINITE_ONLY] = a->nan == a->nan; // NOLINT(misc-redundant-expression)
    flawed[HC_CONTRACTED] = hc_bits_of(a->above * a->below - 1) != 0;
    flawed[HC_FLUSHED] = hc_bits_of(a->least / 2) == 0;
    unsigned flaws = 0;
    for (int n = 0; n < HC_FLAWS; n++)
        flaws |= (unsigned)flawed[n] << n;
    return flaws;
}
