// Telling the faulty from the merely noisy. Needs no MPI.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// What a healthy member takes: the median of these times, or the least if there are under four.
// It sorts them.
double hc_typical_time(double *seconds, int count);

// `seconds` is [ranks][repeats]. Gives each rank its time over the typical one, in the repeat where
// that is least. Noise only adds time and seldom strikes one rank every time, so a healthy rank
// has about 1 or less.
void hc_least_slowdowns(const double *seconds, int ranks, int repeats, double *slowdown);

// The commonest of at least one value. False if another is as common. It sorts them.
bool hc_commonest(uint64_t *values, int count, uint64_t *commonest);

typedef struct {
    int end[2]; // two places, such as nodes, numbered from 0
    bool slow;
} hc_edge;

// Sets `guilty` for each place that has most of its edges slow, and to more than one other place.
// A slow edge with no guilty end is itself to blame.
void hc_blame_places(const hc_edge *edges, int count, int places, bool *guilty);
