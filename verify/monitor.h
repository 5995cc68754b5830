// All that a run loop does to check its model: watch for a blow-up, keep the budgets, and inject
// the faults of the state.
//
//     monitor = hc_monitor_create(model, &settings);     after hc_model_start or hc_model_resume
//     while (ok && more steps)
//         ok = hc_model_step(model, &error) && hc_monitor_step(monitor, &error);
//     hc_monitor_finish(monitor, &checks);               after a blow-up too
//     hc_monitor_destroy(monitor);
//
// Calls are collective, give every rank the same answer, and start no timer.
#pragma once

#include "physics/model.h"
#include "verify/checks.h"

enum { HC_WATCH_EVERY = 10, HC_WATCH_EVERY_MAX = 100000 }; // the default cadence, and the longest

typedef struct {
    int every;         // steps between looks for a blow-up, from 1
    int64_t last_step; // where the run will stop: an injected fault strikes by then
    uint64_t seed;     // chooses the cell and the step of an injected fault
} hc_monitor_settings;

// The figures of a progress row.
typedef struct {
    double cfl;    // the greatest dt (|u| / dx + |v| / dy)
    double energy; // mean kinetic energy, J/kg
} hc_vitals;

typedef struct hc_monitor hc_monitor;

// Opens the budgets. The faults leak, nan and bit_flip are taken from memory/fault.h now.
hc_monitor *hc_monitor_create(hc_model *model, const hc_monitor_settings *settings);
void hc_monitor_destroy(hc_monitor *monitor);

// Due after each step. Most calls queue one 2-D kernel and wait for nothing; every few steps it
// looks at the whole state. A blow-up fails with HC_EXIT_CHECK, naming the field, cell, step, rank
// and host.
bool hc_monitor_step(hc_monitor *monitor, hc_error *error);

// Looks at the whole state, unless that has been done since the last step, and fails likewise.
// Call it for a progress row, and before writing a record or a checkpoint. `vitals` may be NULL.
bool hc_monitor_look(hc_monitor *monitor, hc_vitals *vitals, hc_error *error);

// Looks once more, and adds the checks "no blow-up", "volume", "heat", "salt", "passive N" and
// "uniform tracer".
void hc_monitor_finish(hc_monitor *monitor, hc_checks *checks);
