// Cases whose answers are known from theory, and the check that the model converges to them.
#pragma once

#include "physics/job.h"
#include "verify/checks.h"

typedef struct {
    hc_model_settings model;
    int steps;
    int averaged; // the error is that of the mean over so many last steps, or 0
} hc_setup;

// A doubly periodic box of square cells, with hc_model_defaults. Lengths are in m, and times in s.
static inline hc_setup hc_box_setup(int nx, int ny, int nz, double dx, double depth,
                                    double duration, int steps) {
    hc_setup setup = {hc_model_defaults(), steps};
    setup.model.shape.nx = nx;
    setup.model.shape.ny = ny;
    setup.model.shape.nz = nz;
    setup.model.shape.dx = setup.model.shape.dy = dx;
    setup.model.shape.depth = depth;
    setup.model.dt = duration / steps;
    return setup;
}

// The same case in the nonhydrostatic model, with this tolerance for its solver.
static inline hc_setup hc_nonhydrostatic_setup(hc_setup setup, double tolerance) {
    setup.model.equations = HC_NONHYDROSTATIC;
    setup.model.surface.tolerance = tolerance;
    return setup;
}

// The context of a case's formula.
typedef struct {
    double time, dt;
} hc_moment;

typedef struct {
    const char *name;
    hc_setup (*setup)(int refinement); // 1, 2, 4 and so on

    // As a scene's. At time 0 it gives the start, and at any later time the answer.
    double (*value)(const void *moment, hc_field_id quantity, const hc_grid_point *place);

    // The error is the root mean square, over `scale`, of the first quantity, or with `and_next`
    // of that and the one after it. Or else it is what `measure` says. Or, for a standing wave that
    // starts from rest and runs for over one and a half periods, it is the relative error of the
    // period, whose exact value in s is what `period` says. Of that answer, only u is needed.
    hc_field_id quantity;
    bool and_next;
    double scale;
    double (*measure)(hc_model *model);
    double (*period)(void);

    int grids;    // each twice as fine as the last
    double limit; // of the error on the finest
    int order;    // of convergence between the two finest, or 0
} hc_known_answer;

// waves.c
extern const hc_known_answer hc_gravity_wave, hc_adjustment, hc_internal_wave;
extern const hc_known_answer hc_advection_2, hc_advection_3, hc_advection_5;

// currents.c
extern const hc_known_answer hc_ekman_layer, hc_stommel_gyre, hc_solid_body, hc_lock_exchange;

// islands.c
extern const hc_known_answer hc_resting_sea, hc_stirred_sea;
extern const hc_known_answer hc_nonhydrostatic_resting_sea, hc_nonhydrostatic_stirred_sea;

// nonhydrostatic.c
extern const hc_known_answer hc_deep_seiche, hc_short_internal_wave;
extern const hc_known_answer hc_taylor_green, hc_taylor_green_drift;

// A case takes only the device and the way to communicate from the deck.
hc_job_settings hc_settings_for_case(const hc_job_settings *deck, const hc_setup *setup);

// Shares the runs out among the ranks of the world, each to run alone. Collective.
bool hc_check_answers(const hc_job_settings *deck, hc_checks *checks, hc_error *error);
