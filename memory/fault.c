// Holds this process's deliberate fault.
#include "memory/fault.h"

#include <stddef.h>

const char *const hc_fault_names[HC_FAULT_COUNT + 1] = {
    "none", "halo_swap", "halo_corner", "halo_stale", "bit_flip",  "leak",
    "nan",  "skip_sync", "local_wrap",  "hang",       "slow_rank", NULL};

static hc_fault injected = HC_FAULT_NONE;

void hc_fault_set(hc_fault fault) {
    injected = fault;
}

bool hc_fault_is(hc_fault fault) {
    return injected == fault;
}
