// Progress: one line that updates itself on a terminal, and plain rows in a log.
#pragma once

#include "verify/monitor.h"

typedef struct {
    int64_t first, last, every; // steps; `every` is 0 to choose
    int64_t shown;              // the step of the latest row, or -1
    double began, shown_at;     // by hc_now
    hc_timer_total stepping;    // at the latest row
    bool terminal;
} hc_progress;

hc_progress hc_progress_begin(int64_t first, int64_t last, int64_t every);

// It goes by the clock, so ranks may differ.
bool hc_progress_due(const hc_progress *progress, int64_t step);

void hc_progress_show(hc_progress *progress, const hc_clock *clock, hc_vitals vitals);
void hc_progress_end(const hc_progress *progress);
