// A benchmark problem: a patch, its copies, and the answer that each copy must give. Needs no MPI.
#pragma once

#include "app/settings/settings.h"
#include "physics/scene.h"

// What one copy gives in one round.
typedef struct {
    bool has_digest, has_trail;
    uint64_t digest; // of the final state
    uint64_t trail;  // the checksum of the state after every step
} hc_answer;

typedef struct {
    char name[HC_PATH_SIZE];
    int revision;     // 0 unless the patch is a built-in problem as it was frozen
    const char *size; // "custom" likewise
    int across, up;   // copies
    hc_answer expected;
    bool recording;    // one patch, run to find an answer that nobody has
    bool overruled;    // bench.expect contradicts the built-in reference
    bool needs_stack;  // it measures what it should only with one copy a rank, stacked in y
    hc_settings patch; // of one copy
} hc_problem;

// Whether the deck is named as one of the four problems.
bool hc_is_problem(const hc_settings *settings);

// Reads the keys of [bench], and changes the settings from those of a patch to those of all copies.
bool hc_problem_lay_out(hc_problem *problem, hc_settings *settings, int ranks, hc_error *error);

// The patch's scene, repeated. It points into the problem.
hc_scene hc_problem_scene(const hc_problem *problem);
