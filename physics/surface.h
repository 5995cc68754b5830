// The free surface: what a step asks of it, whichever method advances it.
#pragma once

#include "comm/halo.h"
#include "grid/grid.h"

typedef enum { HC_SURFACE_SPLIT, HC_SURFACE_IMPLICIT } hc_surface_method;

typedef struct {
    hc_surface_method method;

    // Split-explicit.
    int exchange_every; // substeps between exchanges, or 0 to choose; cut to fit the subdomains
    double filter;      // damping of the averaging filter

    // Implicit.
    double tolerance;     // of the residual, relative to the right-hand side
    int max_iterations;   // reaching this is an error
    int fixed_iterations; // if not 0, exactly this many, whatever the residual
    int levels;           // of the multigrid, or 0 for as many as help
    int copies;           // of a repeated patch: sums are divided by this before they are rounded
} hc_surface_settings;

// 2-D fields with the grid's layout. Flows are depth integrals of velocity, in m2/s, on the west
// and south faces; they are 0 on closed faces, as eta is on land.
typedef struct {
    hc_field eta;                  // the surface height, m
    hc_field flow_u, flow_v;       // at the same time as eta
    hc_field mean_u, mean_v;       // over the last step: what moved eta, and moves the tracers
    hc_field forcing_u, forcing_v; // the rate of change of the flow that the 3-D equations give
} hc_surface_fields;

// What a method is built on. All of it outlives the method.
typedef struct {
    hc_domain *domain;
    const hc_grid *grid;
    hc_surface_fields *fields;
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

// Substeps, with the column's Coriolis force inside them.
hc_surface *hc_split_surface_create(const hc_surface_problem *problem);

// One backward-Euler solve. The forcing holds all of the Coriolis force.
hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem);
