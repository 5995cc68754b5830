// Records spans in one array that is allocated beforehand.
#include "memory/trace.h"

#include "memory/backend.h"
#include "memory/timer.h"

#include <string.h>

static hc_trace trace;
static int trace_capacity;

static hc_span *add_span(hc_trace_row row, const char *name, double start, double end) {
    if (trace.count == trace_capacity) {
        trace.dropped += trace_capacity > 0;
        return NULL;
    }
    hc_span *span = &trace.span[trace.count++];
    *span = (hc_span){.start = start, .end = end, .row = row};
    memcpy(span->name, name, strnlen(name, sizeof span->name - 1));
    return span;
}

static void add_region(const char *name, double start, double end) {
    add_span(HC_ROW_HOST, name, start, end);
}

void hc_trace_start(int capacity) {
    trace = (hc_trace){.span = hc_allocate(capacity, sizeof(hc_span))};
    trace_capacity = capacity;
    hc_timer_record_to(add_region);
}

hc_trace hc_trace_stop(void) {
    const hc_trace finished = trace;
    trace = (hc_trace){0};
    trace_capacity = 0;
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
    if (trace_capacity == 0 || hc_step_timer.depth == 0)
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
