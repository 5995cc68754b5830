// The free surface: what a step asks of it, whichever method advances it.
#pragma once

#include "comm/halo.h"
#include "grid/grid.h"
#include "physics/fields.h"

// What a method is built on. All of it outlives the method.
typedef struct {
    hc_domain *domain;
    const hc_grid *grid;
    hc_field *fields; // the model's, by id
    hc_surface_settings settings;
    double dt, gravity;
} hc_surface_problem;

extern hc_timer hc_surface_timer;

typedef struct hc_surface hc_surface;

// A method's own struct starts with this. All calls are collective and use the compute stream.
struct hc_surface {
    // Called before the first step, with the greatest depth plus height. May be NULL.
    void (*start)(hc_surface *surface, double wave_depth);

    // Called as a step opens. Copies in the own cells of eta and flow, and begins their exchange,
    // which the step finishes before `begin`. NULL if the method sends nothing so early.
    void (*send_state)(hc_surface *surface);

    // Copies in the rest, the forcing being known by now, and begins an exchange. The step does
    // other work, finishes that exchange and joins the streams; then it calls `advance`.
    void (*begin)(hc_surface *surface);

    // Sets the new flow on the own cells, and the mean flow there and one ring further. It leaves
    // eta alone: the step moves it by the mean flow, which is what conserves volume. Fails on every
    // rank or none.
    bool (*advance)(hc_surface *surface, hc_error *error);

    void (*destroy)(hc_surface *surface);

    hc_halo **plans; // all that it uses, for the halo check, which leaves their fields zeroed
    int plan_count;

    int iterations;  // substeps or solver iterations of the last step
    double residual; // of the last solve, relative
};

enum { HC_SURFACE_PLANS = 3 }; // at most

typedef struct {
    const char *name;
    int width, levels; // of its halo; of all its fields together
} hc_exchange_size;

// What a method takes on a rank with the cells of `box`, as in hc_model_needs_of.
typedef struct {
    double bytes;
    int exchanges;
    hc_exchange_size exchange[HC_SURFACE_PLANS];
} hc_surface_needs;

// Substeps, with the column's Coriolis force inside them.
hc_surface *hc_split_surface_create(const hc_surface_problem *problem);
hc_surface_needs hc_split_surface_needs(const hc_model_settings *settings, hc_box box,
                                        int narrowest);

// One backward-Euler solve. The forcing holds all of the Coriolis force. Its bytes are an upper
// estimate.
hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem);
hc_surface_needs hc_implicit_surface_needs(hc_box box);
