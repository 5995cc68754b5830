// Repeating a problem from its initial state, and validating every round. Calls are collective.
//
// Two things are compared. The digest of each copy covers the final state. The trail is a checksum
// of the state after every step, summed over all copies: it catches an error that later steps round
// away, and tells on which rank and step an error began.
#pragma once

#include "app/bench/problem.h"
#include "app/job.h"
#include "grid/words.h"

enum { HC_SLOWEST_STEPS = 5 };

typedef struct {
    double seconds;
    int64_t round, step;
} hc_slow_step;

typedef struct {
    // The same on every rank. A time is that of the timed steps, on the slowest rank.
    int64_t count;
    double began, elapsed;            // by the wall clock, with validation
    double least, most, sum, squares; // of the rounds' times
    hc_slow_step slowest[HC_SLOWEST_STEPS];
    hc_answer answer;     // of the first round; the trail is the sum over the copies
    int64_t wrong_copies; // in the last round
    bool wrong_trail;
    int64_t first_wrong_step; // if hc_rounds_judge could tell, or 0

    // This rank's.
    hc_message_counts sent; // in timed steps
    char suspicion[160];    // why hc_rounds_judge suspects it, or empty
    bool holds_wrong_copy;

    hc_job *job;
    const hc_problem *problem;
    hc_field start;
    hc_words marks;       // this rank's part of the trail, step by step
    double *step_seconds; // of the last round, and then their sum
} hc_rounds;

// Starts the job and warms it up. hc_rounds_destroy is due either way, and harmless on all zeros.
bool hc_rounds_create(hc_rounds *rounds, hc_job *job, const hc_problem *problem, hc_error *error);
void hc_rounds_destroy(hc_rounds *rounds);

// One timed round. The first also adds the checks of conservation, and suffers an injected fault.
// Fails only if the model does.
bool hc_rounds_next(hc_rounds *rounds, hc_checks *checks, hc_error *error);

// Whether every round so far gave the right answer, with the right stamps on its messages.
bool hc_rounds_sound(const hc_rounds *rounds);

// Adds the checks "reference" and "trail", and finds the suspects. That may take a replay.
void hc_rounds_judge(hc_rounds *rounds, hc_checks *checks);
