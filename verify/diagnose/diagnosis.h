// Diagnosis: probes of the machine, which end in a list of suspects and a list of hosts to drain.
// All ranks measure; rank 0 judges and keeps the findings.
//
//     hc_diagnosis d = {.settings = ..., .patch = ..., .results = &results};
//     if (hc_diagnosis_begin(&d, &error))
//         while (hc_carry_on(&error) && hc_diagnosis_next(&d))
//             hc_diagnosis_probe(&d);
//     ok = hc_diagnosis_end(&d, ok, &error);
//
// These calls are collective over the world. After each, the results hold the verdict so far.
#pragma once

#include "verify/results.h"

typedef enum { HC_PAIRS_SAMPLE, HC_PAIRS_ALL } hc_pairing;

// The keys of [diagnose].
typedef struct {
    char only[128], sysfs[1024], baseline[1024], drain_file[1024];
    double budget; // s
    double fill;   // or 0 for what fits the budget
    hc_pairing pairs;
    double slowdown, link_slowdown;                                     // or 0 to follow the noise
    double min_speed, min_memory_bandwidth, min_bandwidth, max_latency; // or 0
} hc_diagnose_settings;

// Two ranks that the probes of the network measure together.
typedef struct {
    int end[2], round; // the lower rank first
    int load;          // pairs at once on the busier node's adapters; 0 within a node
    json_t *faults;    // what the probes have found, or NULL
} hc_pair;

typedef struct {
    // The caller sets these.
    const hc_diagnose_settings *settings;
    unsigned chosen; // a bit for each probe that is still to run
    hc_job patch;    // that each rank runs alone; not yet created
    int64_t patch_steps;
    hc_shape *grows_on_gpu; // the patch's shape, if it may grow to fill a GPU; or NULL
    double timeout;         // s that any wait may take
    uint64_t seed;          // chooses the bit of the fault stuck_bit
    char hdf5_version[40];  // of the library that this rank has loaded
    const json_t *baseline; // on rank 0, an earlier report; or NULL
    hc_results *results;

    int rank, ranks;
    hc_device *device; // the patch's
    hc_domain *domain; // all ranks, on a periodic grid
    const hc_census *census;
    double began;
    int rounds, *partner; // this rank's in each round, or -1

    // The evidence, on rank 0.
    json_t *against_ranks; // a list of findings
    bool *guilty;          // by node: a finding has shown a fault of the host itself
    bool *drained;         // by node: that, or its bad pairs have; as of the last verdict
    hc_pair *pairs;
    int pair_count;

    const char *probe; // the one under way
    double seconds;    // its part of the budget
    json_t *figures;   // its part of the results
    int findings;      // that it has made
} hc_diagnosis;

// Checks the settings against the size of the job, and reads diagnose.only. Not collective.
bool hc_choose_probes(const hc_diagnose_settings *settings, unsigned *chosen, hc_error *error);

// hc_diagnosis_end is due even if this fails.
bool hc_diagnosis_begin(hc_diagnosis *d, hc_error *error);

// The name of the next probe, or NULL if none is left; and the running of that probe.
const char *hc_diagnosis_next(const hc_diagnosis *d);
void hc_diagnosis_probe(hc_diagnosis *d);

// Adds the checks to the results. Returns whether every probe ran and none found a fault.
bool hc_diagnosis_end(hc_diagnosis *d, bool ok, hc_error *error);
