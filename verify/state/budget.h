// The budgets of volume and of every tracer between two moments. Calls are collective.
#pragma once

#include "physics/model.h"
#include "verify/checks.h"

// Of one tracer, over the whole grid. The three sums are in its unit times m3.
typedef struct {
    hc_variable variable;
    double net, gross, added; // as in verify/state/kernels.h
    double least, greatest;
} hc_integral;

typedef struct {
    int64_t step;
    int count;
    hc_integral *integral; // the volume, then each tracer
} hc_budget;

hc_budget hc_budget_open(hc_model *model);
void hc_budget_destroy(hc_budget *budget);

// Compares the model with how it stood at the opening. Adds a check for each integral, and one that
// the tracers which were uniform and have no sources are so still. If `why_not` is not NULL, it
// adds them all as not run.
void hc_budget_check(const hc_budget *opening, hc_model *model, const char *why_not,
                     hc_checks *checks);
