// What the probes share: the recording of findings, and the statistics that judge them.
#pragma once

#include "comm/collective.h"
#include "comm/ping_pong.h"
#include "memory/text.h"
#include "verify/diagnose/diagnosis.h"
#include "verify/sysfs.h"

// Collective. Returns NULL, or why the probe could not run.
typedef const char *hc_probe(hc_diagnosis *d);

hc_probe hc_probe_placement, hc_probe_ranks, hc_probe_links, hc_probe_gpu_aware, hc_probe_overlap,
    hc_probe_registration, hc_probe_collectives, hc_probe_methods;

// The part of the links probe that reads sysfs. Collective, and true if there was something to
// read.
bool hc_inspect_adapters(hc_diagnosis *d);

// On rank 0, makes a suspect of a rank. The format gives the evidence; `peer` is the other end of a
// link, or -1.
void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...)
    HC_PRINTF(5, 6);

// Records something to try that makes no rank a suspect.
void hc_advise(hc_diagnosis *d, const char *format, ...) HC_PRINTF(2, 3);

// Records one of the probe's figures, and returns it.
double hc_figure(hc_diagnosis *d, const char *name, double value);

// The greatest over all ranks. Collective.
static inline double hc_worst(double value) {
    return hc_max_over(MPI_COMM_WORLD, value);
}

// A channel to the rank half the job away, which is on another node if any is. A rank that is left
// over talks to itself.
hc_channel hc_far_channel(const hc_diagnosis *d, hc_halo_path path);

// Makes suspects of the ranks whose far channel corrupted a message. Collective.
void hc_suspect_corruption(hc_diagnosis *d, bool intact, const char *how, const char *remedy);

// What a healthy member takes: the median of these times, or the least if there are under four.
// It sorts them.
double hc_typical_time(double *seconds, int count);

void hc_sort_times(double *seconds, int count); // the shortest first

// `seconds` is [ranks][repeats]. Gives each rank its time over the typical one, in the repeat where
// that is least. Noise only adds time and seldom strikes one rank every time, so a healthy rank
// has about 1 or less.
void hc_least_slowdowns(const double *seconds, int ranks, int repeats, double *slowdown);

// The commonest of at least one value. False if another is as common. It sorts them.
bool hc_commonest(uint64_t *values, int count, uint64_t *commonest);

typedef struct {
    int end[2]; // two places, such as nodes, numbered from 0
    bool slow;
} hc_edge;

// Sets `guilty` for each place that has most of its edges slow, and to more than one other place.
// A slow edge with no guilty end is itself to blame.
void hc_blame_places(const hc_edge *edges, int count, int places, bool *guilty);
