// A trial: one short, monitored run on as many of the stage's ranks as its grid has room for.
#pragma once

#include "verify/stage.h"

typedef enum { HC_HALOS_UNCHECKED, HC_HALOS_OF_THE_MODEL, HC_HALOS_OF_EVERY_TYPE } hc_halo_checks;

typedef struct {
    int ranks, px, py;
    hc_backend backend;
    bool finished; // the halos were right and the model did not blow up
    uint64_t digest;
} hc_trial_outcome;

typedef struct {
    hc_recipe recipe; // but for its communicator
    int ranks;        // at most
    hc_halo_checks halos;
    int steps;
    int save_after; // so many of them, or 0
    hc_fault fault;
    int faulty_rank; // the trial's last rank stands in for any beyond it
    uint64_t seed;   // of the fault
    hc_trial_outcome outcome;
} hc_trial;

// Collective over the stage: ranks that sit the trial out get its outcome and its checks too.
bool hc_trial_run(const hc_stage *stage, hc_trial *trial, hc_checks *checks, hc_error *error);
