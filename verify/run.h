// The run loop. Every command steps its model here, and so gets the same timing and the same
// standard checks.
//
//     hc_check_halos(model, &checks);            before the job starts
//     hc_run run = {model, last_step};
//     hc_run_monitor(&run, &settings);           unless the caller checks the state itself
//     hc_run_meter(&run, sysfs);                 if the energy is wanted
//     while (hc_run_until(&run, pause, &error) && ...) ...
//     hc_run_finish(&run, &checks);              after a failure too
//
// Calls are collective over the model's ranks.
#pragma once

#include "verify/sensors/sensors.h"
#include "verify/state/state.h"

// The keys of [verify].
typedef struct {
    hc_fault inject;
    int inject_rank; // -1 for the last
    int every;       // steps between looks for a blow-up, or 0 to look only at the end
    int64_t seed;    // chooses the cell and the step of an injected fault
    double slowdown; // the factor of slow_rank
} hc_check_settings;

typedef struct {
    hc_model *model;
    int64_t last_step; // the clock at which it ends
    bool warm;         // it has taken its first step, which is timed apart as warm-up

    // This rank's totals over the later steps.
    int64_t steps;
    double seconds;
    int64_t allocations[HC_SPACE_COUNT]; // from the system
    int64_t messages, bytes, bytes_off_node;

    bool solver_failed;
    hc_error solver_error;
    hc_monitor *monitor; // or NULL
    int look_every;

    hc_meter *meter; // or NULL
    hc_power power;  // the job's mean from the warm-up to hc_run_finish
} hc_run;

extern hc_timer hc_checks_timer;

// Adds the check "halos", of every exchange that a step makes, and clears the fields. False if the
// check failed.
bool hc_check_halos(hc_model *model, hc_checks *checks);

// From now on the run keeps budgets, watches for a blow-up, and suffers any fault of the state.
void hc_run_monitor(hc_run *run, const hc_check_settings *settings);

// Adds the monitor's checks, if there is a monitor, and ends it.
void hc_run_end_monitor(hc_run *run, hc_checks *checks);

// Looks for sensors of energy, and reads them between the steps. Call it before the first step.
void hc_run_meter(hc_run *run, const char *sysfs);

// Steps until the clock reads `pause`. Fails, with HC_EXIT_CHECK, if the
// model blows up or its solver does not converge.
bool hc_run_until(hc_run *run, int64_t pause, hc_error *error);

// Whether a monitored run would pass its checks if it ended now.
bool hc_run_passes_so_far(const hc_run *run);

// Ends the meter and the monitor, and adds the checks "solver" and "messages".
void hc_run_finish(hc_run *run, hc_checks *checks);

// A run with a deliberate fault never passes. If no check has failed, this adds one that does, and
// gives `why` the fault may have gone unseen. Slowness and jitter change no result, and so do not
// count.
void hc_check_fault_was_caught(hc_checks *checks, hc_fault fault, const char *why);

// The mean of the timed steps on the slowest rank, or NaN if there were none.
double hc_run_seconds_per_step(const hc_run *run);
