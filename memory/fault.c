// Holds this process's deliberate fault.
#include "memory/fault.h"

#include "memory/timer.h"

#include <stddef.h>

static const double STALL = 0.5e-3, BETWEEN_STALLS = 4e-3; // s

const char *const hc_fault_names[HC_FAULT_COUNT + 1] = {
    "none",      "halo_swap",  "halo_corner", "halo_stale", "bit_flip",  "leak",   "nan",
    "skip_sync", "local_wrap", "hang",        "slow_rank",  "stuck_bit", "jitter", NULL};

static hc_fault injected = HC_FAULT_NONE;
static double slowdown = 2;

void hc_fault_set(hc_fault fault) {
    injected = fault;
}

bool hc_fault_is(hc_fault fault) {
    return injected == fault;
}

void hc_fault_set_slowdown(double factor) {
    slowdown = factor;
}

static void spin_until(double end) {
    while (hc_now() < end)
        continue;
}

void hc_inject_slowdown(double start) {
    spin_until(start + slowdown * (hc_now() - start));
}

void hc_inject_jitter(void) {
    static double due;
    if (injected != HC_FAULT_JITTER || hc_now() < due)
        return;
    spin_until(hc_now() + STALL);
    due = hc_now() + BETWEEN_STALLS;
}
