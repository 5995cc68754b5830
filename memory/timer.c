// Adds up the time of each region, and records the trace in one array that is allocated beforehand.
#include "memory/timer.h"

#include "memory/backend.h"

#include <signal.h>
#include <string.h>
#include <time.h>

HC_TIMER(hc_setup_timer, "set-up", NULL, 0);
HC_TIMER(hc_step_timer, "step", NULL, 200);

enum { DEEPEST_NESTING = 32 };

static hc_timer *registered;

static const hc_timer *volatile running[DEEPEST_NESTING]; // outermost first
static volatile sig_atomic_t running_count;

static hc_trace trace;
static int (*profiler_push)(const char *name);
static int (*profiler_pop)(void);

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

void hc_timers_clear(void) {
    for (hc_timer *timer = registered; timer; timer = timer->next)
        timer->total = (hc_timer_total){0};
}

static hc_span *add_span(hc_trace_row row, const char *name, double start, double end) {
    if (trace.count == trace.capacity) {
        trace.dropped += trace.capacity > 0;
        return NULL;
    }
    hc_span *span = &trace.span[trace.count++];
    *span = (hc_span){.start = start, .end = end, .row = row};
    memcpy(span->name, name, strnlen(name, sizeof span->name - 1));
    return span;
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
        add_span(HC_ROW_HOST, timer->name, timer->started, timer->started + seconds);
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

void hc_timer_announce_to(int (*push)(const char *name), int (*pop)(void)) {
    profiler_push = push;
    profiler_pop = pop;
}

void hc_trace_start(int capacity) {
    trace = (hc_trace){.span = hc_allocate(capacity, sizeof(hc_span)), .capacity = capacity};
}

hc_trace hc_trace_stop(void) {
    const hc_trace finished = trace;
    trace = (hc_trace){0};
    return finished;
}

void hc_trace_message(hc_trace_row row, const char *name, int peer, int64_t bytes, double start) {
    hc_span *span = add_span(row, name, start, 0);
    if (!span)
        return;
    span->end = hc_now();
    span->peer = peer;
    span->bytes = bytes;
}

hc_span *hc_trace_work_begin(hc_device *device, hc_stream stream) {
    if (trace.capacity == 0 || hc_step_timer.depth == 0)
        return NULL;
    hc_span *span = add_span(HC_ROW_STREAM + stream, hc_current_phase(), 0, 0);
    if (span)
        device->calls->note_time(device, stream, &span->start);
    return span;
}

void hc_trace_work_end(hc_device *device, hc_span *span) {
    if (span)
        device->calls->note_time(device, (hc_stream)(span->row - HC_ROW_STREAM), &span->end);
}
