// The checks of a model's state: its digest, its budgets, the faults that test them, and the
// monitor, which checks a run as it goes.
//
// Calls are collective unless they say otherwise, and give every rank the same answer.
#pragma once

#include "comm/sum.h"
#include "grid/words.h"
#include "memory/fault.h"
#include "physics/model.h"
#include "verify/checks.h"

// The digest is 64 bits that stand for the whole state, whatever the partition or back end. It is
// the wrapping sum of a hash of (digest id, index, bits) over the wet points of every prognostic
// field, with -0 taken as +0.
uint64_t hc_digest(hc_model *model);

typedef struct {
    uint64_t first;  // the digest of the south-western copy
    int64_t wrong;   // how many copies differ from the expected digest
    bool wrong_here; // whether this rank holds a part of one of them
    bool alike;      // whether all copies have the same digest, right or wrong
} hc_copy_digests;

// For a grid that repeats a patch of nx by ny cells: digests each copy with indices within the
// patch, as hc_digest would a grid of one. If `expected` is NULL, the first copy sets it.
hc_copy_digests hc_digest_copies(hc_model *model, int nx, int ny, const uint64_t *expected);

// Queues the adding of this rank's part of a checksum to `total`, in device memory. It covers the
// state in the south-western nx by ny columns of the grid. It costs much less than a digest, and
// differs from step to step. Not collective.
void hc_add_checksum(hc_model *model, int nx, int ny, hc_word *total);

// The integrals of one tracer, over the whole grid. The three sums are in its unit times m3.
typedef struct {
    hc_variable variable;
    double net, gross, added; // as in verify/state/kernels.h
    double least, greatest;
} hc_integral;

typedef struct {
    int64_t step;
    int count;
    hc_integral *integral; // the volume, then each tracer
} hc_budget;

// The caller frees the integrals.
hc_budget hc_budget_open(hc_model *model);

// Compares the model with how it stood at the opening. Adds a check for each integral, and one that
// the tracers which were uniform and have no sources are so still. If `why_not` is not NULL, it
// adds them all as not run.
void hc_budget_check(const hc_budget *opening, hc_model *model, const char *why_not,
                     hc_checks *checks);

// The faults of the state are leak, nan and bit_flip. All three change the temperature.
typedef struct {
    hc_fault fault; // the same on every rank, as is `step`
    int64_t step;   // after which nan or bit_flip strikes; a leak strikes after every step
    bool here;      // on the faulty rank, or if that is all land, on the nearest with water
    int i, j, k;    // there, a wet cell in local indices
    double loss;    // and the share of its heat that a leak takes in a step
} hc_injection;

// Seed 0 strikes at the second step; any other, at some step up to `last_step`.
hc_injection hc_injection_plan(hc_model *model, int64_t last_step, uint64_t seed);

// Due after each step, on every rank. Returns whether the fault struck.
bool hc_inject(const hc_injection *injection, hc_model *model);

enum { HC_WATCH_EVERY = 10, HC_WATCH_EVERY_MAX = 100000 }; // the default, and the most

typedef struct {
    int every;         // steps between looks for a blow-up, or 0 to look only when asked
    int64_t last_step; // where the run will stop: an injected fault strikes by then
    uint64_t seed;     // chooses the cell and the step of an injected fault
} hc_monitor_settings;

// The figures of a progress row.
typedef struct {
    double cfl;    // the greatest dt (|u| / dx + |v| / dy), with any prognostic |w| / dz
    double energy; // mean kinetic energy, J/kg
} hc_vitals;

typedef struct hc_monitor hc_monitor;

// Opens the budgets. The faults leak, nan and bit_flip are taken from memory/fault.h now.
hc_monitor *hc_monitor_create(hc_model *model, const hc_monitor_settings *settings);
void hc_monitor_destroy(hc_monitor *monitor);

// Due after each step. Most calls queue one 2-D kernel and wait for nothing; every few steps it
// looks at the whole state. A value that is too large, or a column that runs dry, fails with
// HC_EXIT_CHECK, naming the field, cell, step, rank and host.
bool hc_monitor_step(hc_monitor *monitor, hc_error *error);

// Looks at the whole state, unless that has been done since the last step, and fails likewise.
// Call it for a progress row, and before writing a record or a checkpoint. `vitals` may be NULL.
bool hc_monitor_look(hc_monitor *monitor, hc_vitals *vitals, hc_error *error);

// Whether an injected fault has changed the state. Not collective.
bool hc_monitor_has_injected(const hc_monitor *monitor);

// Looks once more, and adds the checks "no blow-up", "volume", "heat", "salt", "passive N" and
// "uniform tracer". The run may go on afterwards.
void hc_monitor_check(hc_monitor *monitor, hc_checks *checks);
