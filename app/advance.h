// The timed stepping loop.
#pragma once

#include "app/job.h"
#include "verify/monitor.h"

extern hc_timer hc_checks_timer, hc_output_timer;

// Steps a started job until its clock reads `until`. A job's first step is timed as warm-up, and
// the monitor, which may be NULL, as checks. Collective.
bool hc_advance(hc_job *job, hc_monitor *monitor, int64_t until, hc_error *error);

// The mean of the timed steps on the slowest rank, or NaN if there were none. Collective.
double hc_seconds_per_step(const hc_job *job);
