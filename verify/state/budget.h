// The budgets of volume and of every tracer between two moments. Calls are collective.
#pragma once

#include "physics/model.h"
#include "verify/checks.h"

// Of one tracer, over the whole grid. The first three are in its unit times m3.
typedef struct {
    double net, gross, added; // see HC_STOCK_NET and its fellows
    double least, greatest;
} hc_stock;

typedef struct {
    int64_t step;
    hc_stock *stock; // the volume, then each tracer
} hc_budget;

hc_budget hc_budget_open(hc_model *model);
void hc_budget_destroy(hc_budget *budget);

// Compares the model with how it stood at the opening. Adds a check for each stock, and one that
// the tracers which were uniform and have no sources are so still. If `why_not` is not NULL, it
// adds them all as not run.
void hc_budget_check(const hc_budget *opening, hc_model *model, const char *why_not,
                     hc_checks *checks);
