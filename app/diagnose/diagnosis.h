// What the probes of `halocline diagnose` share. All ranks measure; rank 0 judges and keeps the
// findings.
#pragma once

#include "app/report/console.h"
#include "app/report/report.h"
#include "comm/ping_pong.h"
#include "verify/machine/berth.h"

typedef struct {
    hc_settings settings;
    hc_report report;
    hc_checks checks;
    int rank, ranks;
    hc_job patch;      // this rank alone
    hc_device *device; // the patch's
    hc_domain *domain; // all ranks, on a periodic grid
    bool crowded;      // somewhere, threads outnumber cores
    hc_berth *berths;  // of every rank, on rank 0

    const char *probe; // the one under way
    double seconds;    // its part of the budget
    json_t *figures;   // its part of the report
    int findings;      // that it has made
    json_t **suspects; // by rank, on rank 0
} hc_diagnosis;

// Collective. Returns NULL, or why the probe could not run.
typedef const char *hc_probe(hc_diagnosis *d);

hc_probe hc_probe_placement, hc_probe_ranks, hc_probe_links, hc_probe_gpu_aware, hc_probe_overlap,
    hc_probe_registration, hc_probe_collectives;

// The part of the links probe that reads sysfs. Collective, and true if there was something to
// read.
bool hc_inspect_adapters(hc_diagnosis *d);

// On rank 0, makes a suspect of a rank. The format gives the evidence; `peer` is the other end of a
// link, or -1.
void hc_suspect(hc_diagnosis *d, int rank, int peer, const char *remedy, const char *format, ...)
    HC_PRINTF(5, 6);

// Prints the first few suspects, and hands them all to the report.
void hc_list_suspects(hc_diagnosis *d);

// Prints and records something to try that makes no rank a suspect.
void hc_advise(hc_diagnosis *d, const char *format, ...) HC_PRINTF(2, 3);

// Records one of the probe's figures, and returns it.
double hc_figure(hc_diagnosis *d, const char *name, double value);

// The greatest over the ranks. Collective.
double hc_worst(double value);

// A channel to the rank half the job away, which is on another node if any is. A rank that is left
// over talks to itself.
hc_channel hc_far_channel(const hc_diagnosis *d, hc_halo_path path);

// Makes suspects of the ranks whose far channel spoilt a message. Collective.
void hc_suspect_spoilt(hc_diagnosis *d, bool intact, const char *how, const char *remedy);
