// The kernels that set up the free surface's equation, iterate on it and apply its solution.
//
// The solver's arrays have a wider halo than the model's. A kernel that meets both is launched on
// the model's layout, and takes the `pitch` of the solver's.
#pragma once

#include "grid/exact.h"
#include "grid/grid.h"
#include "physics/solver/operator.h"

typedef struct {
    hc_mesh mesh;
    hc_real g_dt2; // gravity times the step squared
    ptrdiff_t pitch;
    hc_real *mass, *west, *south;
} hc_build_operator_args;
HC_DECLARE_KERNEL(hc_build_operator);

// What the solver keeps of a step: the height, first old and then new, and the flow that the
// forcing alone would give.
typedef struct {
    hc_real *height, *flow_u, *flow_v;
    ptrdiff_t pitch;
} hc_prediction;

typedef struct {
    hc_mesh mesh;
    hc_real dt;
    const hc_real *eta, *flow_u, *flow_v, *forcing_u, *forcing_v;
    hc_prediction predicted;
} hc_predict_flow_args;
HC_DECLARE_KERNEL(hc_predict_flow);

// Adds the slope of the new height to the predicted flow. Reads the height one ring out.
typedef struct {
    hc_mesh mesh;
    hc_real g_dt;
    hc_prediction predicted;
    hc_real *flow_u, *flow_v, *mean_u, *mean_v;
} hc_project_flow_args;
HC_DECLARE_KERNEL(hc_project_flow);

// The vectors of conjugate gradients. An `image` is the operator times a vector.
typedef struct {
    hc_operator op;
    hc_real *height, *residual;
    const hc_real *guess; // what the preconditioner makes of the residual
    hc_real *guess_image, *direction, *direction_image;
    hc_exact *sums;
} hc_cg_vectors;

// The residual of the old height. Sums: its square, and that of the right-hand side.
typedef struct {
    hc_cg_vectors v;
    hc_mesh mesh;
    hc_real dt;
    hc_prediction predicted;
} hc_cg_start_args;
HC_DECLARE_KERNEL(hc_cg_start);

// The image of the guess. Sums: the guess times the residual, and times its image.
typedef hc_cg_vectors hc_cg_probe_args;
HC_DECLARE_KERNEL(hc_cg_probe);

// Takes a new direction, guess + keep * the old one, and moves along it. Sum: the residual squared.
typedef struct {
    hc_cg_vectors v;
    hc_real keep, distance;
} hc_cg_move_args;
HC_DECLARE_KERNEL(hc_cg_move);
