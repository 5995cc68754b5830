// A bounded record of what this rank's host, streams and messages did, and when.
//
// Until hc_trace_start, and once the record is full, each call here costs one comparison. Only a
// rank's main thread makes them.
#pragma once

#include "memory/device.h"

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
    int count;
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
