// The ocean model on one rank: its fields, and the calls that build, fill and advance it.
//
//     model = hc_model_create(...);    every field is zero; the halo check may run now
//     ...upload the initial state and forcing, then hc_model_start(model),
//     ...or the forcing, all of hc_model_memory and the clock, then hc_model_resume(model)
//     while (hc_model_step(model, &error)) ...
//
// Calls are collective. Between them the own cells of the state may be read on the compute stream.
#pragma once

#include "physics/settings.h"
#include "physics/surface.h"

typedef struct {
    hc_shape shape;
    double dt;
    hc_physics physics;
    hc_surface_settings surface;
} hc_model_settings;

// With the fields of hc_model_memory, all that one step hands to the next.
typedef struct {
    int64_t step;
    double time;       // s
    double wave_depth; // m: the greatest depth plus height at the start; it fixes the substeps
} hc_clock;

enum { HC_MAX_PLANS = 64, HC_MEMORY_FIELDS = 9 };

typedef struct {
    hc_model_settings settings;
    hc_domain *domain;
    hc_device *device;
    hc_grid grid;
    hc_clock clock;

    // The state. Dry points hold 0.
    hc_field u, v;    // m/s
    hc_field tracers; // a bundle: degrees C, g/kg, then the passive ones
    hc_surface_fields surface_fields;

    // Forcing, all 2-D.
    hc_field taux, tauy; // N/m2, on the west and south faces
    hc_field targets;    // a bundle: the surface temperature and salinity that restoring aims at
    hc_field added;      // a bundle: what sources have put into each column, as tracer times m

    // What the Adams-Bashforth scheme remembers.
    hc_field old_tendency_u, old_tendency_v, old_tracers;

    // Work space.
    hc_field next_u, next_v, next_tracers;
    hc_field columns; // a bundle: see hc_columns
    hc_field mixing;  // a bundle: the viscosity and diffusivity of the Richardson closure
    hc_real *column_workspace;

    hc_surface *surface;
    hc_halo *tracer_halo, *velocity_halo;
    hc_halo *plans[HC_MAX_PLANS]; // every plan that a step uses
    int plan_count;
    hc_box interior; // own cells whose stencils reach no other rank's
} hc_model;

// A doubly periodic box of one cell without rotation, mixing or forcing, with the defaults of the
// keys. Set at least the sizes, the spacings, the depth and dt.
hc_model_settings hc_model_defaults(void);

// The halo that the chosen schemes and closures need.
int hc_model_halo(const hc_model_settings *settings);

// Bytes of fields that a rank with nx by ny cells holds where its kernels run. `narrowest` is
// hc_partition_narrowest. Not collective, and allocates nothing.
size_t hc_model_bytes(const hc_model_settings *settings, int nx, int ny, int narrowest,
                      bool on_device);

// `depth` is a host array [ny][nx] of the sea floor under the own cells, in m. The domain outlives
// the model.
hc_model *hc_model_create(const hc_model_settings *settings, hc_domain *domain,
                          const double *depth);
void hc_model_destroy(hc_model *model);

// Begins at step 0 from the own cells of eta, u, v and the tracers. Dry points may hold anything.
void hc_model_start(hc_model *model);

// The fields that a checkpoint holds. Not collective.
void hc_model_memory(hc_model *model, hc_field *fields[HC_MEMORY_FIELDS]);
void hc_model_resume(hc_model *model);

// Queues one step, and leaves the tracers' exchange in flight. Fails only if the implicit solver
// does.
bool hc_model_step(hc_model *model, hc_error *error);

// Finishes that exchange and waits for the device.
void hc_model_settle(hc_model *model);

// The upward velocity through each top face, m/s. It borrows work space that the next step reuses.
hc_field hc_model_vertical_velocity(hc_model *model);
