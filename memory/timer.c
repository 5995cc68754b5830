// Adds up the time of each region, and passes regions on to the trace and to a profiler.
#include "memory/timer.h"

#include <signal.h>
#include <time.h>

HC_TIMER(hc_setup_timer, "set-up", NULL, 0);
HC_TIMER(hc_step_timer, "step", NULL, 200);

enum { DEEPEST_NESTING = 32 };

static hc_timer *registered;

static const hc_timer *volatile running[DEEPEST_NESTING]; // outermost first
static volatile sig_atomic_t running_count;

static void (*record_region)(const char *name, double start, double end);
static void (*profiler_push)(const char *name);
static void (*profiler_pop)(void);

static double read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double hc_now(void) {
    return read_clock(CLOCK_MONOTONIC);
}

double hc_thread_seconds(void) {
    return read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void hc_timer_register(hc_timer *timer) {
    hc_timer **link = &registered;
    while (*link && (*link)->row <= timer->row)
        link = &(*link)->next;
    timer->next = *link;
    *link = timer;
}

const hc_timer *hc_first_timer(void) {
    return registered;
}

static bool counts_now(const hc_timer *timer) {
    return timer->part_of != &hc_step_timer || hc_step_timer.depth > 0;
}

void hc_timer_start(hc_timer *timer) {
    if (!timer || timer->depth++ > 0)
        return;
    running[running_count] = timer;
    running_count++;
    if (profiler_push)
        profiler_push(timer->name);
    timer->counting = counts_now(timer);
    timer->started = hc_now();
}

// The timer is nearly always the innermost, but phases may overlap.
static void remove_from_running(const hc_timer *timer) {
    int n = running_count - 1;
    while (running[n] != timer)
        n--;
    for (; n < running_count - 1; n++)
        running[n] = running[n + 1];
    running_count--;
}

double hc_timer_stop(hc_timer *timer) {
    if (!timer || timer->depth == 0 || --timer->depth > 0)
        return 0;
    const double seconds = timer->counting ? hc_now() - timer->started : 0;
    if (timer->counting) {
        timer->total.calls++;
        timer->total.seconds += seconds;
        if (record_region)
            record_region(timer->name, timer->started, timer->started + seconds);
    }
    if (profiler_pop)
        profiler_pop();
    remove_from_running(timer);
    return seconds;
}

void hc_timer_add_work(hc_timer *timer, double bytes, double flops) {
    if (timer && counts_now(timer)) {
        timer->total.bytes += bytes;
        timer->total.flops += flops;
    }
}

const char *hc_current_phase(void) {
    const int count = running_count;
    return count > 0 ? running[count - 1]->name : "untimed";
}

void hc_timer_record_to(void (*record)(const char *name, double start, double end)) {
    record_region = record;
}

void hc_timer_announce_to(void (*push)(const char *name), void (*pop)(void)) {
    profiler_push = push;
    profiler_pop = pop;
}
