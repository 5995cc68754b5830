// The free surface, whichever method advances it. With T the barotropic transport, H the depth and
// F the depth integral of the levels' tendencies:
//
//     d(eta)/dt = -div(T),    dT/dt = -g H grad(eta) + F
#pragma once

#include "comm/halo.h"
#include "grid/grid.h"
#include "physics/fields.h"
#include "physics/outline.h"

// What a method is built on. All of it outlives the method.
typedef struct {
    hc_domain *domain;
    const hc_grid *grid;
    hc_field *fields; // the model's, by id
    const hc_model_settings *settings;
} hc_surface_problem;

extern hc_timer hc_surface_timer;

enum { HC_SURFACE_PLANS = 3 }; // at most

typedef struct hc_surface hc_surface;

// A method's own struct starts with this. All calls are collective and use the compute stream. The
// nonhydrostatic model has its own step, and of the calls it uses only `destroy`.
struct hc_surface {
    // Called before the first step, with the greatest depth plus height. May be NULL.
    void (*start)(hc_surface *surface, double wave_depth);

    // Called first in a step. Copies in the own cells of eta and T, and begins their exchange,
    // which the step finishes before `send_forcing`. NULL if the method sends nothing so early.
    void (*send_state)(hc_surface *surface);

    // Called once F is known. Copies in the rest, and begins an exchange. The step does
    // other work, finishes that exchange and joins the streams; then it calls `advance`.
    void (*send_forcing)(hc_surface *surface);

    // Sets the new T on the own cells, and its mean over the step on one ring more. The step then
    // moves eta by that mean, which conserves volume. Fails on every rank or on none.
    bool (*advance)(hc_surface *surface, hc_error *error);

    void (*destroy)(hc_surface *surface);

    // All the plans that it uses. The halo check runs them too, and leaves their fields zeroed.
    hc_halo *plans[HC_SURFACE_PLANS];
    int plan_count;

    int iterations;  // substeps or solver iterations of the last step
    double residual; // of the last solve, relative
};

enum { HC_MAX_PLANS = HC_HALO_GROUPS - 1 + HC_SURFACE_PLANS };

// What a model, or its free surface, holds on one rank, and what it exchanges in a step.
typedef struct {
    double bytes, state_bytes; // of all fields, and of the prognostic ones among them
    double check_bytes;        // more, while the halo check tests the solver's finest scatter
    int exchanges;
    hc_exchange_size exchange[HC_MAX_PLANS];
} hc_model_needs;

// Split-explicit: short substeps, which also apply the barotropic part of the Coriolis force.
hc_surface *hc_split_surface_create(const hc_surface_problem *problem);
hc_model_needs hc_split_surface_needs(const hc_model_settings *settings, hc_box box, int narrowest);

// As each method's outline does, it follows the round of the tracers, and adds HC_SURFACE_WORK.
void hc_split_surface_outline(hc_outline *outline);

// Fails with HC_EXIT_INPUT if a step would need too many substeps.
bool hc_split_surface_check(const hc_model_settings *settings, hc_error *error);

// Implicit: one backward-Euler solve, with all of the Coriolis force in F. Its bytes are a bound.
hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem);
hc_model_needs hc_implicit_surface_needs(const hc_model_settings *settings, hc_box box);
void hc_implicit_surface_outline(hc_outline *outline);

// A launch on a box of 2-D fields, with the arrays that it moves and its operations for each cell.
static inline hc_launch hc_surface_launch(hc_device *device, const hc_layout *layout, hc_box box,
                                          int arrays_moved, int flops) {
    hc_launch launch = hc_launch_on(device, layout, box, 1);
    launch.cost = (hc_cost){&hc_surface_timer, (double)arrays_moved * sizeof(hc_real), flops};
    return launch;
}

// Exchanges fields that never change, such as the sea floor. Collective.
static inline void hc_halo_exchange_once(hc_domain *domain, const hc_halo_group *group) {
    hc_halo *halo = hc_halo_create(domain, group);
    hc_halo_exchange(halo);
    hc_stream_wait(domain->device, HC_STREAM_COMPUTE);
    hc_halo_destroy(halo);
}
