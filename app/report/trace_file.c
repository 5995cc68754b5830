// Gathers the ranks' traces and writes them in Chrome's JSON trace format. A rank is a process
// there, its host and streams are threads, and its messages, which overlap, are asynchronous
// events.
#include "app/report/report.h"

#include "app/files/replace.h"
#include "comm/collective.h"
#include "comm/runtime.h"
#include "memory/timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double origin; // this rank's clock when the trace began
    int64_t dropped;
    int count;
    hc_span span[];
} rank_record;

static double origin;

// Ranks on one node share a clock. Others are lined up as well as a barrier can do it.
void hc_trace_file_begin(int spans) {
    const int ranks = hc_world_get()->ranks;
    hc_trace_start(spans > ranks ? spans / ranks : 1);
    hc_barrier(MPI_COMM_WORLD);
    origin = hc_now();
    if (hc_world_get()->nodes == 1)
        hc_broadcast(MPI_COMM_WORLD, &origin, sizeof origin, 0);
}

// Takes the value over.
static void put(FILE *file, const char *before, json_t *value) {
    fputs(before, file);
    json_dumpf(value, file, JSON_COMPACT | JSON_REAL_PRECISION(13));
    json_decref(value);
}

static json_t *label(const char *kind, int rank, int row, const char *name) {
    return json_pack("{ss ss si si s{so}}", "ph", "M", "name", kind, "pid", rank + 1, "tid",
                     (rank + 1) * HC_ROW_SEND + row, "args", "name", hc_json_text(name));
}

// Viewers give process 0 a special meaning, and want thread numbers to be unique in the file.
static json_t *event(const char *phase, const char *name, int rank, int row, double seconds) {
    return json_pack("{ss so si si sf}", "ph", phase, "name", hc_json_text(name), "pid", rank + 1,
                     "tid", (rank + 1) * HC_ROW_SEND + row, "ts", 1e6 * seconds);
}

static void put_message(FILE *file, int rank, int id, const hc_span *span, double zero) {
    char name[64];
    snprintf(name, sizeof name, "%s %s", span->row == HC_ROW_SEND ? "send" : "receive", span->name);
    for (int end = 0; end < 2; end++) {
        const double time = end ? span->end : span->start;
        json_t *edge = event(end ? "e" : "b", name, rank, HC_ROW_HOST, time - zero);
        json_object_update_new(edge, json_pack("{ss s{si} s{si sI}}", "cat", "message", "id2",
                                               "local", id, "args", "peer", span->peer, "bytes",
                                               (json_int_t)span->bytes));
        put(file, ",\n", edge);
    }
}

static void put_rank(FILE *file, int rank, const rank_record *record, double lead) {
    static const char *const rows[HC_ROW_SEND] = {"host", "compute stream", "halo stream"};
    char name[128];
    snprintf(name, sizeof name, "rank %d on %s%s", rank, hc_census_take(NULL)->rank[rank].host,
             record->dropped > 0 ? " (cut short by trace.spans)" : "");
    put(file, rank == 0 ? "\n" : ",\n", label("process_name", rank, HC_ROW_HOST, name));
    for (int row = 0; row < HC_ROW_SEND; row++)
        put(file, ",\n", label("thread_name", rank, row, rows[row]));
    const double zero = record->origin - lead;
    for (int n = 0; n < record->count; n++) {
        const hc_span *span = &record->span[n];
        if (span->row >= HC_ROW_SEND) {
            put_message(file, rank, n, span, zero);
        } else if (span->end >= span->start && span->start > 0) { // else its stream never ran it
            json_t *slice = event("X", span->name, rank, (int)span->row, span->start - zero);
            json_object_set_new(slice, "dur", json_real(1e6 * (span->end - span->start)));
            put(file, ",\n", slice);
        }
    }
}

// How long before the origin the first span starts. Viewers drop events at negative times.
static double lead_of(const hc_trace *trace) {
    double lead = 0;
    for (int n = 0; n < trace->count; n++)
        if (trace->span[n].start > 0 && origin - trace->span[n].start > lead)
            lead = origin - trace->span[n].start;
    return lead;
}

static bool write_records(const char *path, const char *records, int ranks, size_t bytes,
                          double lead, hc_error *error) {
    char *text = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&text, &length);
    bool ok = file != NULL;
    if (file) {
        int64_t dropped = 0;
        fputs("{\"traceEvents\":[", file);
        for (int rank = 0; rank < ranks; rank++) {
            const rank_record *record = (const rank_record *)(records + rank * bytes);
            put_rank(file, rank, record, lead);
            dropped += record->dropped;
        }
        put(file, "\n],\"otherData\":", json_pack("{sI}", "dropped_spans", (json_int_t)dropped));
        fputs("}\n", file);
        ok = !ferror(file);
        ok = fclose(file) == 0 && ok;
    }
    ok = ok ? hc_replace_text(path, text, error)
            : hc_fail(error, HC_EXIT_SYSTEM, "out of memory for the trace: lower trace.spans");
    free(text);
    return ok;
}

bool hc_trace_file_write(const char *path, hc_error *error) {
    const hc_trace trace = hc_trace_stop();
    hc_census_take(NULL); // unless the command has, since it names the hosts
    double most[2] = {trace.count, lead_of(&trace)};
    hc_allreduce(MPI_COMM_WORLD, most, 2, MPI_DOUBLE, MPI_MAX);

    const size_t bytes = sizeof(rank_record) + (size_t)most[0] * sizeof(hc_span);
    rank_record *mine = hc_allocate(1, bytes);
    *mine = (rank_record){.origin = origin, .dropped = trace.dropped, .count = trace.count};
    if (trace.count > 0)
        memcpy(mine->span, trace.span, trace.count * sizeof(hc_span));
    free(trace.span);
    char *records = hc_gather(MPI_COMM_WORLD, mine, (int)bytes);
    free(mine);

    const int ranks = hc_world_get()->ranks;
    const bool ok = !records || write_records(path, records, ranks, bytes, most[1], error);
    free(records);
    return hc_agree(MPI_COMM_WORLD, ok, error);
}
