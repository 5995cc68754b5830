// The verify stage: every check that Halocline has of itself and of the machine it runs on.
//
// Calls are collective over the world. They fail only if a model cannot be built or saved, or if a
// signal stops them. A model that goes wrong is a failed check.
#pragma once

#include "verify/results.h"

typedef struct {
    hc_job deck;           // not yet created
    hc_state_files *saved; // for the check of a restart, or NULL if there is nowhere to write
    int steps;             // to take with the deck's model

    // The deck's first run has the injected fault; the runs that it is compared with have none. The
    // other cases would not feel it, so they are then left out.
    hc_check_settings verify;
    hc_results *results;
} hc_verification;

// Adds the deck's job, its digest if its run finished, and the list of checks, on every rank.
bool hc_verify(const hc_verification *verification, hc_error *error);

// The rest serves the files of this folder.

typedef struct {
    int ranks, px, py;
    hc_backend backend;
    bool finished; // the halos were right and the model did not blow up
    uint64_t digest;
} hc_trial_outcome;

// A trial is one short, monitored run on as many ranks as its grid has room for.
typedef struct {
    hc_job_settings settings;
    hc_scene scene;
    hc_state_files *files;
    int ranks; // at most
    enum { HC_HALOS_UNCHECKED, HC_HALOS_OF_THE_MODEL, HC_HALOS_OF_EVERY_TYPE } halos;
    int steps;
    int save_after; // so many of them it writes to `saved`, unless this is 0
    hc_state_files *saved;
    hc_check_settings verify; // the trial's last rank stands in for an `inject_rank` beyond it
    hc_results *results;      // that get its job, or NULL

    hc_trial_outcome outcome;
} hc_trial;

// Ranks that take no part get the outcome and the checks too.
bool hc_trial_run(hc_trial *trial, hc_checks *checks, hc_error *error);

// Injects each fault into a small sea, and checks that the right check catches it.
bool hc_self_test(const hc_verification *verification, hc_error *error);
