// Adds up the time of each region, and passes regions on to the trace and to a profiler.
#include "memory/timer.h"

#include "memory/trace.h"

#include <signal.h>
#include <time.h>

static const char *const names[HC_TIMER_COUNT] = {
    [HC_TIMER_NONE] = "start-up or shut-down",
    [HC_TIMER_SETUP] = "set-up",
    [HC_TIMER_SETUP_MPI] = "MPI",
    [HC_TIMER_SETUP_DEVICE] = "device",
    [HC_TIMER_SETUP_PARTITION] = "partition",
    [HC_TIMER_SETUP_MODEL] = "model",
    [HC_TIMER_SETUP_HALO_CHECK] = "halo check",
    [HC_TIMER_SETUP_STATE] = "initial state",
    [HC_TIMER_WARM_UP] = "warm-up",
    [HC_TIMER_STEP] = "step",
    [HC_TIMER_MOMENTUM] = "momentum",
    [HC_TIMER_CLOSURES] = "closures",
    [HC_TIMER_VISCOSITY] = "vertical viscosity",
    [HC_TIMER_SURFACE] = "free surface",
    [HC_TIMER_CORRECTION] = "correction",
    [HC_TIMER_COLUMNS] = "columns",
    [HC_TIMER_TRACERS] = "tracers",
    [HC_TIMER_HALO_WRAP] = "halo wrap",
    [HC_TIMER_HALO_PACK] = "halo pack",
    [HC_TIMER_HALO_POST] = "halo post",
    [HC_TIMER_HALO_WAIT] = "halo wait",
    [HC_TIMER_HALO_UNPACK] = "halo unpack",
    [HC_TIMER_REDUCE] = "reductions",
    [HC_TIMER_DEVICE_WAIT] = "device wait",
    [HC_TIMER_CHECKS] = "checks",
    [HC_TIMER_OUTPUT] = "output",
    [HC_TIMER_CHECKPOINT] = "checkpoint",
};

static const char *const level_names[HC_TIMED_LEVELS] = {
    "level 0", "level 1", "level 2",  "level 3",  "level 4",  "level 5",  "level 6",  "level 7",
    "level 8", "level 9", "level 10", "level 11", "level 12", "level 13", "level 14", "level 15"};

static struct {
    hc_timer_total total;
    double started;
    int depth; // a driver and its kernels may start the same timer; the outermost start counts
    bool counting;
} timers[HC_TIMER_COUNT];

static volatile sig_atomic_t running[HC_TIMER_COUNT], running_count; // outermost first

static void (*profiler_push)(const char *name);
static void (*profiler_pop)(void);

double hc_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

const char *hc_timer_name(hc_timer timer) {
    return names[timer] ? names[timer] : level_names[timer - HC_TIMER_LEVEL];
}

hc_timer hc_timer_parent(hc_timer timer) {
    if (timer > HC_TIMER_SETUP && timer < HC_TIMER_WARM_UP)
        return HC_TIMER_SETUP;
    return timer > HC_TIMER_STEP && timer < HC_TIMER_CHECKS ? HC_TIMER_STEP : HC_TIMER_NONE;
}

bool hc_timer_is_running(hc_timer timer) {
    return timers[timer].depth > 0;
}

static bool counts_now(hc_timer timer) {
    return hc_timer_parent(timer) != HC_TIMER_STEP || hc_timer_is_running(HC_TIMER_STEP);
}

void hc_timer_start(hc_timer timer) {
    if (timer == HC_TIMER_NONE || timers[timer].depth++ > 0)
        return;
    running[running_count] = (sig_atomic_t)timer;
    running_count++;
    if (profiler_push)
        profiler_push(hc_timer_name(timer));
    timers[timer].counting = counts_now(timer);
    timers[timer].started = hc_now();
}

// Nearly always the innermost, but phases may overlap.
static void forget_running(hc_timer timer) {
    int n = running_count - 1;
    while (running[n] != (sig_atomic_t)timer)
        n--;
    for (; n < running_count - 1; n++)
        running[n] = running[n + 1];
    running_count--;
}

void hc_timer_stop(hc_timer timer) {
    if (timers[timer].depth == 0 || --timers[timer].depth > 0)
        return;
    if (timers[timer].counting) {
        const double now = hc_now();
        timers[timer].total.calls++;
        timers[timer].total.seconds += now - timers[timer].started;
        hc_trace_region(hc_timer_name(timer), timers[timer].started, now);
    }
    if (profiler_pop)
        profiler_pop();
    forget_running(timer);
}

void hc_timer_add_work(hc_timer timer, double bytes, double flops) {
    if (timer == HC_TIMER_NONE || !counts_now(timer))
        return;
    timers[timer].total.bytes += bytes;
    timers[timer].total.flops += flops;
}

hc_timer_total hc_timer_read(hc_timer timer) {
    return timers[timer].total;
}

hc_timer hc_timer_current(void) {
    const int count = running_count;
    return count > 0 ? (hc_timer)running[count - 1] : HC_TIMER_NONE;
}

void hc_timer_reset_all(void) {
    const double now = hc_now();
    for (int timer = 0; timer < HC_TIMER_COUNT; timer++) {
        timers[timer].total = (hc_timer_total){0};
        timers[timer].started = now;
    }
}

void hc_timer_announce_to(void (*push)(const char *name), void (*pop)(void)) {
    profiler_push = push;
    profiler_pop = pop;
}
