// What the probes share: the recording of findings, and the reading of sensors.
#pragma once

#include "comm/collective.h"
#include "comm/ping_pong.h"
#include "memory/text.h"
#include "verify/diagnose/diagnosis.h"
#include "verify/statistics.h"
#include "verify/sysfs.h"

// Collective. Returns NULL, or why the probe could not run to its end. A fault that it has found by
// then still fails it.
typedef const char *hc_probe(hc_diagnosis *d);

hc_probe hc_probe_placement, hc_probe_ranks, hc_probe_memory, hc_probe_noise, hc_probe_links,
    hc_probe_network, hc_probe_baseline, hc_probe_gpu_aware, hc_probe_overlap,
    hc_probe_registration, hc_probe_collectives, hc_probe_methods;

// The part of the links probe that reads sysfs. Collective, and true if there was something to
// read.
bool hc_inspect_adapters(hc_diagnosis *d);

// findings.c. The next five calls are for rank 0, and their formats give the evidence.

// Makes a suspect of a rank. `peer` is the other end of a link, or -1.
void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...)
    HC_PRINTF(5, 6);

// Follows hc_suspect if the fault lies in the rank's host, and not in the launch or in another
// program.
void hc_drain(hc_diagnosis *d, int rank);

// Record faults of a pair. Which end is to blame, if either is, shows only from all pairs together.
void hc_slow_pair(hc_diagnosis *d, hc_pair *pair, const char *format, ...) HC_PRINTF(3, 4);
void hc_corrupting_pair(hc_diagnosis *d, hc_pair *pair, int receiver, hc_halo_path path);

// Records a fault whose place the evidence does not show. The probe fails, and names nobody.
void hc_unexplained(hc_diagnosis *d, const char *format, ...) HC_PRINTF(2, 3);

// Records something to try that makes no rank a suspect.
void hc_advise(hc_diagnosis *d, const char *format, ...) HC_PRINTF(2, 3);

// Records one of the probe's figures, and returns it.
double hc_figure(hc_diagnosis *d, const char *name, double value);

// Whether a fault that so many ranks have, of those that could, may be laid on their hosts. What
// all of several hosts have is more likely a setting.
bool hc_is_host_specific(int having, int of);

// Whether a rank that so many share their odd value with is outvoted by more than one other host,
// or by its own. One host against another proves nothing, however many ranks each has.
bool hc_is_outvoted(const hc_diagnosis *d, int rank, int odd_ranks);

// verdict.c: on rank 0, turns the findings so far into the results' `suspects` and `drain`.
void hc_draw_verdict(hc_diagnosis *d);

// The greatest over all ranks. Collective.
static inline double hc_worst(double value) {
    return hc_max_over(MPI_COMM_WORLD, value);
}

// A channel to the rank half the job away, which is on another node if any is. A rank that is left
// over talks to itself.
hc_channel hc_far_channel(const hc_diagnosis *d, hc_halo_path path);

// Makes suspects of the ranks whose far channel corrupted a message. Collective.
void hc_suspect_corruption(hc_diagnosis *d, bool intact, const char *how, const char *remedy);

// health.c: a probe reads the sensors of one part of the machine before its work and after it. The
// second call is collective. It records and judges the readings, and releases `before`.
json_t *hc_health_before(const hc_diagnosis *d, hc_part part);
void hc_health_after(hc_diagnosis *d, hc_part part, json_t *before);
