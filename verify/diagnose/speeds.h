// What the ranks probe measures on each rank, and the judging of its speed.
#pragma once

#include "verify/diagnose/hosts.h"
#include "verify/diagnose/probes.h"

// A neighbour on the same hardware, as in a virtual machine, can slow a healthy core for seconds.
// So a slow rank must be slow in all but this share of the repeats.
#define HC_FAST_REPEATS (1.0 / 16)
#define HC_RULE_FOR_RANKS ((hc_rule){.margin = 1.05, .spread = 0.05})

enum { MOST_REPEATS = 96 };
enum { SPEED, MEMORY, UPLOAD, DOWNLOAD, RATES };

// A repeat's mean run shows all that delays a rank. Its best run shows what the hardware can do.
enum { MEAN, BEST, KINDS };

typedef struct {
    float wall[KINDS][MOST_REPEATS], busy[KINDS][MOST_REPEATS]; // s for one run of the patch
    double rate[RATES];
    double on_core;         // the share of its fastest repeat
    uint64_t digest, other; // of the first run, and of one that differed from it
    int runs, repeats;
    bool crowded;
} hc_rank_record;

// The cell-steps of one run.
static inline double hc_patch_work(const hc_diagnosis *d) {
    return (double)hc_cell_count(&d->patch.settings->model) * (double)d->patch_steps;
}

bool hc_speed_can_be_judged(const hc_rank_info *info);

typedef enum {
    HC_SETTLED, // more repeats would change nothing
    HC_OPEN,    // they might
    HC_NARROW,  // a rank is slow, but by no more than a passing neighbour could make it
} hc_sampling_status;

// Collective.
hc_sampling_status hc_review_speeds(const hc_diagnosis *d, const hc_rank_record *own);

// On rank 0, makes the findings, and adds each rank's slowdown to its item of `list`.
void hc_judge_speeds(hc_diagnosis *d, const hc_rank_record *all, json_t *list);
