// A simulation from its first record to its last: steps, progress, output, checkpoints, signals.
#pragma once

#include "app/advance.h"
#include "app/files/output.h"

// From now on SIGTERM and SIGUSR1, on any rank, end a simulation at a step that all agree on.
void hc_catch_stop_signals(void);

// Advances a started job to time.steps, or to a signal and its checkpoint. A signal without
// checkpoint.file is a failure. `output` may be NULL, and `settings` is what the files record.
// Collective.
bool hc_simulate(hc_job *job, hc_monitor *monitor, hc_output *output, const char *settings,
                 hc_error *error);
