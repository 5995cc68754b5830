// The verify stage: every check that Halocline has of itself and of the machine it runs on.
#pragma once

#include "memory/fault.h"
#include "physics/scene.h"
#include "verify/checks.h"

// A model that the stage wants built.
typedef struct {
    MPI_Comm comm;
    const hc_model_settings *settings; // NULL for the deck's, and likewise the scene
    const hc_scene *scene;
    hc_backend backend; // HC_BACKEND_AUTO for the deck's
    bool rearranged;    // change every setting that should change no bit, but the partition
    bool resumed;       // from what was last saved
} hc_recipe;

// The means to build, save and restore models, which only the application has. One model exists at
// a time. Calls are collective over the recipe's communicator, and fail on every rank or none.
typedef struct {
    hc_model *(*build)(void *context, const hc_recipe *recipe, hc_error *error); // fields are zero
    bool (*start)(void *context, hc_error *error);
    bool (*save)(void *context, hc_error *error); // NULL if there is nowhere to write
    void (*discard)(void *context);               // due after every build
    void *context;
} hc_workshop;

typedef struct {
    MPI_Comm comm;
    hc_workshop workshop;
    const hc_model_settings *deck;
    bool whole_job; // the deck's model must run on every rank, even if it is too small for that
    int steps;      // to take with the deck's model
    int watch_every;

    // The deck's first run has this fault; the runs that it is compared with have none. The
    // known answers and the self-test would not feel it, so they are then left out.
    hc_fault fault;
    int faulty_rank;
    uint64_t seed;
} hc_stage;

// Adds the checks on every rank, and gives the digest of the deck's model if its run finished, or
// else 0. Fails only if a model cannot be built or saved. Collective.
bool hc_stage_run(const hc_stage *stage, hc_checks *checks, uint64_t *digest, hc_error *error);
