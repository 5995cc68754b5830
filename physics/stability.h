// The numbers that limit the time step.
#pragma once

#include "physics/model.h"

typedef struct {
    const char *name; // such as "advection"
    double value;     // proportional to dt
    double limit;     // above this, a run is at risk
} hc_stability_number;

enum { HC_STABILITY_NUMBERS = 6 };

typedef struct {
    hc_stability_number number[HC_STABILITY_NUMBERS];
    double safe_dt; // keeps every number within its limit
    bool inverted;  // somewhere dense water lies on light, and no closure will mix it
    int i, j, k;    // the global indices of the lower cell of one such pair
} hc_stability;

// Looks at the state of a started model, on the host. Collective; every rank gets the answer.
hc_stability hc_stability_of(hc_model *model);
