// A survey of the pairs of ranks, which the probes `links` and `network` share.
//
// In each round all ranks pair off. A pass takes every pair once, so that a slow spell of the
// machine strikes them all. Pairs that are slow or nearly so get further passes, while the others
// send nothing. That clears pairs that were slow only because of other traffic.
#pragma once

#include "verify/diagnose/probes.h"

enum { HC_MEASURES = 6 };

// What one pass finds of a pair. A time is 0 if the pass did not reach that measure.
typedef struct {
    double shown[HC_MEASURES];  // s by the clock
    double judged[HC_MEASURES]; // s without what an end lost by waiting for a core
    bool corrupted;
} hc_pair_sample;

// All passes of a pair, as one end saw them.
typedef struct {
    hc_timing judged[HC_MEASURES];
    float shown[HC_MEASURES], least_shown[HC_MEASURES]; // the mean, and the least
    bool corrupted;
} hc_pair_record;

// How one measure of one pair is judged.
typedef struct {
    hc_rule rule;   // the same for all pairs within a node, and for all between nodes
    bool skip;      // the pair serves only as a standard for others
    double ceiling; // s that the least shown time may not exceed, or 0
} hc_pair_rule;

typedef struct {
    const hc_pair_record *record; // of the lower rank
    hc_rating rating;             // the worst of its measures
    int measure;                  // at which it is slow
    double slowdown;              // there; 0 if it is only over the ceiling
} hc_pair_result;

typedef struct {
    // The caller sets these.
    hc_diagnosis *d;
    hc_halo_path path;
    double seconds;
    int measures;
    // Both ends call it. It takes about `seconds` at most, and leaves the channel closed.
    void (*sample)(hc_channel *channel, double seconds, hc_pair_sample *sample);
    hc_pair_rule (*rule)(const hc_diagnosis *d, int measure, bool off_node,
                         const hc_pair_record *record);

    // On rank 0.
    hc_pair_result *results; // one for each of d->pairs
    hc_pair_record *records; // [ranks][rounds]
    // For pairs within a node, and between two: the shown time of a typical one, the same without
    // the slow ones, and the least slowdown that would have been found in any. Each is NaN if there
    // are too few such pairs.
    double typical[2][HC_MEASURES], healthy[2][HC_MEASURES], detectable[2][HC_MEASURES];
} hc_survey;

// Chooses the partners, and lists d->pairs. A diagnosis calls it once.
void hc_choose_pairs(hc_diagnosis *d);

// Collective. It records corrupted messages as findings, and leaves slow pairs to the caller.
void hc_survey_run(hc_survey *survey);
void hc_survey_destroy(hc_survey *survey);

// thresholds.c: on rank 0, fills in the results and `detectable` from the records.
void hc_survey_judge(hc_survey *survey);
