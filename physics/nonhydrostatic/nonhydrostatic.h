// The nonhydrostatic model: a prognostic w, and one 3-D solve a step for the pressure, with the
// free surface as its top row. It replaces the flow's half of the step, and shares the tracers'.
#pragma once

#include "physics/solver/solver.h"
#include "physics/stages.h"

// step.c. Advances u, v, w, eta and the pressure, and sets the transports that the tracers need.
bool hc_nonhydrostatic_flow(hc_model *model, hc_error *error);

// projection.c. The projection is the model's `surface`, and has these plans.
enum { HC_PREDICTION_PLAN, HC_PRESSURE_CHANGE_PLAN, HC_MEAN_TRANSPORT_PLAN };

typedef struct {
    hc_surface base;
    hc_solver *solver;
    hc_field surface_coupling;
    hc_cg_vectors vectors; // of the last solve
} hc_projection;

extern hc_timer hc_pressure_timer;

hc_surface *hc_projection_create(const hc_surface_problem *problem);
hc_model_needs hc_projection_needs(const hc_model_settings *settings, hc_box box);
void hc_projection_outline(hc_outline *outline);

// Fails with HC_EXIT_INPUT on a grid that this model cannot have.
bool hc_nonhydrostatic_check(const hc_model_settings *settings, hc_error *error);

// stages.c. Gives a state that has column terms its first pressure, and its w unless that was
// given.
void hc_nonhydrostatic_start(hc_model *model);

// The stages of the step, in their order. As in physics/stages.h, those with a launch may run on a
// part of the subdomain.
void hc_stage_predict_uv(hc_model *model, hc_launch launch);
void hc_stage_predict_w(hc_model *model);
bool hc_stage_solve_pressure(hc_model *model, hc_error *error); // collective
void hc_stage_correct_uv(hc_model *model, hc_launch launch);
void hc_stage_mean_transport(hc_model *model); // makes the corrected u and v the present ones
void hc_stage_correct_w(hc_model *model);      // and w likewise
void hc_stage_move_surface(hc_model *model);
