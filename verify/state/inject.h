// The deliberate faults of the state: leak, nan and bit_flip. All three strike the temperature.
#pragma once

#include "memory/fault.h"
#include "physics/model.h"

typedef struct {
    hc_fault fault; // the same on every rank, as is `step`
    int64_t step;   // after which nan or bit_flip strikes; a leak strikes after every step
    bool here;      // on the faulty rank, or if that is all land, on the nearest with water
    int i, j, k;    // there, a wet cell in local indices
    double loss;    // and the share of its heat that a leak takes in a step
} hc_injection;

// Seed 0 strikes at the second step; any other, at some step up to `last_step`. Collective.
hc_injection hc_injection_plan(hc_model *model, int64_t last_step, uint64_t seed);

// Due after each step, on every rank. Returns whether the fault struck.
bool hc_inject(const hc_injection *injection, hc_model *model);
