// What reports of `diagnose` say of each host, for a baseline and for `compare`. Needs no MPI.
#pragma once

#include "verify/results.h"

// An object with a member for each host's name, for the caller to release. A member has those of
// these fields that the report gives:
//
//     ranks                    how many it had
//     cell_steps_per_second    of its slowest rank, whose number is `rank`
//     memory_bandwidth         the median of its ranks
//     link_seconds[]           for each size of message, the median of its pairs with other hosts
//     tail_latency             the median of the same pairs
//     versions                 of its first rank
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

// `host` is one host's member of the figures of each report, the earlier first.
hc_host_change hc_host_change_of(hc_host_figure figure, const json_t *const reports[2],
                                 const json_t *const host[2]);
