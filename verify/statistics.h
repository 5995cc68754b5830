// Tells the members of a group that are slow from those that only seem so. A member is a rank, a
// core or a pair of ranks, and has several samples of the time that it takes for the same work.
//
//     timings[n] = hc_timing_of(samples_of_member_n, count, 0.25);
//     const hc_threshold threshold = hc_threshold_of(timings, members, rule);
//     if (hc_judge(timings[n], threshold) == HC_SLOW) ...
//
// Nothing here needs MPI.
#pragma once

#include <stdbool.h>
#include <stdint.h>

void hc_sort_times(double *seconds, int count); // the shortest first

// The least value that this share of the values does not exceed, or NaN of none. It sorts them.
double hc_quantile(double *values, int count, double share);

// What a healthy member takes: the median of these times, or the least if there are under four.
// It sorts them.
double hc_typical_time(double *seconds, int count);

// The commonest of at least one value. False if another is as common. It sorts them.
bool hc_commonest(uint64_t *values, int count, uint64_t *commonest);

// One member's samples, in s. Noise only adds time, so a member is judged by a low quantile.
typedef struct {
    int samples;
    float least, low, median;
    float error; // the standard error of the logarithm of `low`
} hc_timing;

// With a `share` of 0.25, a member must be slow in three samples of four to count as slow. It sorts
// them.
hc_timing hc_timing_of(double *seconds, int count, double share);

// Several members as one: their typical times, with their spread as a part of the error.
hc_timing hc_timing_of_all(const hc_timing *members, int count);

// How far healthy members may differ, however quiet the machine is.
typedef struct {
    double margin; // a member that takes under this many times the typical time is never slow
    double slack;  // nor is one that takes under this many s more than the typical time
    double spread; // the relative deviation that is assumed while the members are too few to tell
    bool of_pairs; // one bad host spoils many members
    double given;  // if not 0, a fixed limit for the least sample, in place of margin and spread
} hc_rule;

typedef struct {
    double typical; // s
    double limit;   // s, over which a member is slow
    // A member that takes this many times the typical time is found in 19 runs of 20.
    double detectable;
    bool fixed; // the limit was given
} hc_threshold;

// Members without samples are left out.
hc_threshold hc_threshold_of(const hc_timing *members, int count, hc_rule rule);

// More samples would settle a case that is close.
typedef enum { HC_NORMAL, HC_CLOSE, HC_SLOW } hc_rating;

hc_rating hc_judge(hc_timing member, hc_threshold threshold);

// The time by which hc_judge goes.
static inline double hc_judged_time(hc_timing member, hc_threshold threshold) {
    return threshold.fixed ? member.least : member.low;
}
