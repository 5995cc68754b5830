// What reports of `diagnose` say of each host, for a baseline and for `compare`. Needs no MPI.
#pragma once

#include "verify/results.h"

// A rank that has a core for less than this share of the time is disturbed by other work.
#define HC_OWN_CORE 0.8

// An object with a member for each host's name, for the caller to release. A member has those of
// these fields that the report gives:
//
//     ranks                    how many it had
//     cell_steps_per_second    of its slowest rank, whose number is `rank`
//     memory_bandwidth         the median of its ranks
//     link_seconds[]           for each size of message, the median of its links
//     tail_latency             the median of its links
//     links                    by the other host's name: the last two, as medians of their pairs
//     versions                 of its software
json_t *hc_host_figures(const json_t *report);

// The rates come first, and then the times.
typedef enum {
    HC_HOST_SPEED,
    HC_HOST_MEMORY,
    HC_HOST_BANDWIDTH,
    HC_HOST_LATENCY,
    HC_HOST_TAIL,
    HC_HOST_FIGURES
} hc_host_figure;

extern const char *const hc_host_figure_names[HC_HOST_FIGURES];

typedef struct {
    double value[2]; // earlier and later
    double slowdown; // over 1 if it has become worse; NaN if the two cannot be compared
    double bytes;    // of the message, for a link's bandwidth or latency
} hc_host_change;

// Whether a host is in both reports, with as many ranks. With others it would share its memory and
// its adapters differently.
static inline bool hc_is_same_host(const json_t *earlier, const json_t *later) {
    return earlier && later && hc_json_get(earlier, "ranks") == hc_json_get(later, "ranks");
}

// `host` is the figures of one host, or of one link, in each report. The earlier comes first.
hc_host_change hc_host_change_of(hc_host_figure figure, const json_t *const reports[2],
                                 const json_t *const host[2]);
