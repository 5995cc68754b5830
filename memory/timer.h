// Wall-clock timers for the regions of a run. Only a rank's main thread uses them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { HC_TIMED_LEVELS = 16 };

// The same list on every rank, so that a table of them is one reduction.
typedef enum {
    HC_TIMER_NONE, // starting and stopping it does nothing
    HC_TIMER_SETUP,
    HC_TIMER_SETUP_MPI,
    HC_TIMER_SETUP_DEVICE,
    HC_TIMER_SETUP_PARTITION,
    HC_TIMER_SETUP_MODEL,
    HC_TIMER_SETUP_HALO_CHECK,
    HC_TIMER_SETUP_STATE,
    HC_TIMER_WARM_UP, // the first step
    HC_TIMER_STEP,
    HC_TIMER_MOMENTUM,
    HC_TIMER_CLOSURES,
    HC_TIMER_VISCOSITY,
    HC_TIMER_SURFACE,
    HC_TIMER_CORRECTION,
    HC_TIMER_COLUMNS,
    HC_TIMER_TRACERS,
    HC_TIMER_HALO_WRAP, // copies from a rank to itself
    HC_TIMER_HALO_PACK,
    HC_TIMER_HALO_POST,
    HC_TIMER_HALO_WAIT,
    HC_TIMER_HALO_UNPACK,
    HC_TIMER_REDUCE,
    HC_TIMER_DEVICE_WAIT,
    HC_TIMER_LEVEL, // multigrid level n is HC_TIMER_LEVEL + n
    HC_TIMER_CHECKS = HC_TIMER_LEVEL + HC_TIMED_LEVELS,
    HC_TIMER_OUTPUT,
    HC_TIMER_CHECKPOINT,
    HC_TIMER_COUNT
} hc_timer;

typedef struct {
    int64_t calls;
    double seconds;
    double bytes, flops; // as its kernels declare them
} hc_timer_total;

// Seconds on a clock that never goes back.
double hc_now(void);

// The parts of a step, HC_TIMER_MOMENTUM up to the last level, count only while HC_TIMER_STEP runs,
// so that set-up and checks do not show up in them.
void hc_timer_start(hc_timer timer);
void hc_timer_stop(hc_timer timer);
void hc_timer_add_work(hc_timer timer, double bytes, double flops);

bool hc_timer_is_running(hc_timer timer);
hc_timer_total hc_timer_read(hc_timer timer);
const char *hc_timer_name(hc_timer timer);

// The phase that a timer is a part of, or HC_TIMER_NONE for a phase.
hc_timer hc_timer_parent(hc_timer timer);

// The innermost running timer. Safe in a signal handler.
hc_timer hc_timer_current(void);

void hc_timer_reset_all(void);

// Tells a profiler of each region as it starts and stops.
void hc_timer_announce_to(void (*push)(const char *name), void (*pop)(void));
