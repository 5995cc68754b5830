// Wall-clock timers for the regions of a run, and its trace. Only a rank's main thread uses them.
//
// A timer is defined beside the code that it times:
//
//     static HC_TIMER(pack_timer, "halo pack", &hc_step_timer, 310);
#pragma once

#include "memory/device.h"

typedef struct {
    int64_t calls;
    double seconds;
    double bytes, flops; // as its kernels declare them
} hc_timer_total;

typedef struct hc_timer {
    const char *name;
    const struct hc_timer *part_of; // NULL for a phase of the run
    int row;                        // reports list timers from the lowest row to the highest
    hc_timer_total total;

    struct hc_timer *next; // in the order of the rows
    double started;
    int depth; // a driver and its kernels may start the same timer; the outermost start counts
    bool counting;
} hc_timer;

// Timers are registered before main starts. So every rank has the same list, and a table of them is
// one reduction.
#define HC_TIMER(variable, ...)                                                                    \
    hc_timer variable = {__VA_ARGS__};                                                             \
    __attribute__((constructor)) static void register_##variable(void) {                           \
        hc_timer_register(&variable);                                                              \
    }                                                                                              \
    struct hc_timer

void hc_timer_register(hc_timer *timer);
const hc_timer *hc_first_timer(void);

// Clears all totals, for a command that reports on several jobs.
void hc_timers_clear(void);

// The two phases that have parts, in rows 1 to 99 and 201 to 499. The parts of a step count only
// while its own timer runs, so that set-up and checks do not show up in them.
extern hc_timer hc_setup_timer, hc_step_timer;

// These do nothing with NULL. Stopping returns the seconds that it adds to the total.
void hc_timer_start(hc_timer *timer);
double hc_timer_stop(hc_timer *timer);
void hc_timer_add_work(hc_timer *timer, double bytes, double flops);

// The name of the innermost running timer, or "untimed". Safe in a signal handler.
const char *hc_current_phase(void);

// Tells a profiler of each region as it starts and stops, through NVTX's or ROCTX's two calls.
void hc_timer_announce_to(int (*push)(const char *name), int (*pop)(void));

// Seconds on a clock that never goes back, and seconds for which this thread has had a core.
double hc_now(void);
double hc_thread_seconds(void);

// The trace is a bounded record of what this rank's host, streams and messages did, and when. Until
// hc_trace_start, and once the record is full, each call below costs one comparison.

typedef enum {
    HC_ROW_HOST,
    HC_ROW_STREAM, // stream s is HC_ROW_STREAM + s
    HC_ROW_SEND = HC_ROW_STREAM + HC_STREAM_COUNT,
    HC_ROW_RECEIVE,
} hc_trace_row;

// Holds no pointer, so that it can be sent to another rank.
typedef struct {
    double start, end; // by hc_now
    int64_t bytes;     // of a message
    int peer;          // of a message
    hc_trace_row row;
    char name[32];
} hc_span;

typedef struct {
    hc_span *span;
    int count, capacity;
    int64_t dropped; // spans that came when the record was full
} hc_trace;

// Keeps the first `capacity` spans from now on.
void hc_trace_start(int capacity);

// Hands over the record, whose spans the caller frees. The streams must have finished their work.
hc_trace hc_trace_stop(void);

// A message of the exchange `name` that was posted at `start` and has just completed. The row is
// HC_ROW_SEND or HC_ROW_RECEIVE.
void hc_trace_message(hc_trace_row row, const char *name, int peer, int64_t bytes, double start);

// Put these around the queuing of work in a step. The span has the innermost timer's name, and
// lasts while the stream runs that work. It is NULL when nothing is recorded.
hc_span *hc_trace_work_begin(hc_device *device, hc_stream stream);
void hc_trace_work_end(hc_device *device, hc_span *span);
