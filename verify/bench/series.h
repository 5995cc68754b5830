// What a benchmark keeps of its own course: a bounded series of its rate, and of each rank's work.
//
//     hc_series_add_step(&series, seconds, waited);      after every timed step
//     hc_series_sample(&series, elapsed);                now and then
//     hc_series_report(&series, model, tree);            when somebody should see it
//
// The last two are collective over the world.
#pragma once

#include "verify/results.h"

enum { HC_MOST_POINTS = 128, HC_MOST_RATE_CHANGES = 8 };

// An interval of the run.
typedef struct {
    double end; // s since the first round began
    double steps;
    double seconds;    // that they took; on the slowest rank, once it is sampled
    double work;       // the part of this rank's seconds that it did not spend on messages
    double least_work; // in one step
} hc_interval;

// All zero is an empty series.
typedef struct {
    int count;
    hc_interval point[HC_MOST_POINTS];       // when they are full, each two become one
    double period;                           // s that a point lasts at least
    hc_interval unsampled, open, unreported; // since the last sample, point and report
    double step_seconds;                     // in the last sample
} hc_series;

void hc_series_add_step(hc_series *series, double seconds, double waited);

// Takes this rank's time since the first round began, and returns the one that the ranks agree on.
double hc_series_sample(hc_series *series, double elapsed);

// Sets `series`, `rate_changes`, `slow_hosts` and `latest` in the tree.
void hc_series_report(hc_series *series, const hc_model *model, json_t *tree);

// slow_hosts.c: sets `slow_hosts` in the tree, and the slowest host in `latest`.
void hc_find_slow_hosts(const hc_interval *points, int count, hc_interval unreported,
                        const hc_model *model, json_t *tree, json_t *latest);

// rate_changes.c: gives, in order, the first point after each lasting change of the time of a step,
// and returns how many. Needs no MPI.
int hc_find_rate_changes(const hc_interval *points, int count, int at[HC_MOST_RATE_CHANGES]);

// The median time of a step in these points.
double hc_median_step(const hc_interval *first, const hc_interval *end);
