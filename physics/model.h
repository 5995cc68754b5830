// The ocean model on one rank: its fields, and the calls that build, fill and advance it.
//
//     model = hc_model_create(...);    every field is zero; the halo check may run now
//     ...upload the initial state and forcing, then hc_model_start(model),
//     ...or a checkpoint's fields and clock, then hc_model_resume(model)
//     while (hc_model_step(model, &error)) ...
//
// Calls are collective. Between them the own cells of the state may be read on the compute stream.
#pragma once

#include "physics/surface.h"

// With the fields of a checkpoint, all that one step hands to the next.
typedef struct {
    int64_t step;
    double time;       // s
    double wave_depth; // m: the greatest depth plus height at the start; it fixes the substeps
} hc_clock;

typedef struct {
    hc_model_settings settings;
    hc_domain *domain;
    hc_device *device;
    hc_grid grid;
    hc_clock clock;

    hc_field field[HC_FIELD_COUNT]; // those that are HC_STORED; hc_model_field also gives views
    hc_real *column_workspace;
    int tracer_shares; // see hc_shares_for

    // Set by whoever uploads the nonhydrostatic w. Otherwise w starts from continuity, and even a
    // resumed model starts its pressure anew.
    bool w_is_given;

    // Set by a caller that stops its clock after a step. The tracers' exchange then begins with the
    // next step, so that no message travels for free.
    bool quiet_between_steps;
    bool tracers_are_due; // that exchange has yet to begin

    hc_surface *surface;
    hc_halo *halo[HC_HALO_GROUPS];
    hc_halo *plans[HC_MAX_PLANS]; // every plan that a step uses
    int plan_count;
    hc_box interior; // own cells whose stencils reach no other rank's
} hc_model;

// A doubly periodic box of one cell without rotation, mixing or forcing, with the defaults of the
// keys. Set at least the sizes, the spacings, the depth and dt.
hc_model_settings hc_model_defaults(void);

// For a rank with the cells of `box`. `narrowest` is hc_partition_narrowest. Needs no MPI.
hc_model_needs hc_model_needs_of(const hc_model_settings *settings, hc_box box, int narrowest,
                                 bool on_device);

// Counts the work and the messages of one step. Needs no MPI.
void hc_model_outline(hc_outline *outline);

// `wet_levels` is a host array [ny][nx] over the own cells. The domain outlives the model.
hc_model *hc_model_create(const hc_model_settings *settings, hc_domain *domain,
                          const int *wet_levels);
void hc_model_destroy(hc_model *model);

// One member of any field but HC_DEPTH, valid until the next step. Not collective.
hc_field hc_model_field(const hc_model *model, hc_field_id id, int member);

// The count of wet levels under each point of a field. Not collective.
const hc_real *hc_model_wet_levels(const hc_model *model, hc_field_id id);

// Begins at step 0 from the own cells of the state and the forcing. Dry points may hold anything.
void hc_model_start(hc_model *model);

// Goes on from the own cells of the fields that are HC_IN_CHECKPOINT, and from the clock.
void hc_model_resume(hc_model *model);

// Queues one step, and leaves the tracers' exchange in flight or due. Only a solver can fail.
bool hc_model_step(hc_model *model, hc_error *error);

// Finishes that exchange and waits for the device.
void hc_model_settle(hc_model *model);

// Makes hc_w_of hold the upward velocity through each top face. The hydrostatic model computes it.
void hc_model_diagnose_w(hc_model *model);

// One of the numbers that limit the time step.
typedef struct {
    const char *name; // such as "advection"
    double value;     // proportional to dt
    double limit;     // above this, a run is at risk
} hc_stability_number;

enum { HC_STABILITY_NUMBERS = 6 };

typedef struct {
    hc_stability_number number[HC_STABILITY_NUMBERS];
    double safe_dt; // keeps every number within its limit
    bool inverted;  // somewhere dense water lies on light, and nothing will overturn it
    int i, j, k;    // the global indices of the lower cell of one such pair
} hc_stability;

// Looks at the state of a started model, on the host. Collective; every rank gets the answer.
hc_stability hc_stability_of(hc_model *model);
