// The halo check: gives every cell a unique value, poisons the halos, exchanges, and then looks at
// every halo cell, corners included. Those beyond a wall must still hold the poison.
#pragma once

#include "comm/halo.h"
#include "verify/checks.h"

// The same on every rank.
typedef struct {
    int64_t compared;  // halo cells that an exchange should have filled; 0 means "not run"
    int64_t wrong;     // cells that hold the wrong value
    int rank;          // the lowest rank with a wrong cell, or -1
    char failure[400]; // that rank, its host, and the field and cell of its first wrong value
} hc_halo_verdict;

// Checks the model's own plans on their own fields, and leaves those fields zeroed. Then checks
// every scatter of the domain, on arrays of its own. Collective.
hc_halo_verdict hc_halo_check(hc_domain *domain, hc_halo *const *plans, int count);

// Checks fields of its own making, `width` cells deep into the halo: every type, in 2, 3 and 4
// dimensions, in host and device memory, on every path that this device and MPI allow. Collective.
hc_halo_verdict hc_halo_check_matrix(hc_domain *domain, int width);

// Adds the verdict to the checks under this name. Returns false if it is a failure.
bool hc_halo_verdict_add(hc_checks *checks, const char *name, hc_halo_verdict verdict);
