// The solver of both models: conjugate gradients for A x = b, with one multigrid V-cycle as the
// preconditioner. A has any number of levels; physics/solver/kernels.h defines it.
//
//     hc_cg_vectors v = hc_solver_begin(solver);
//     ...a kernel sets the first x and r = b - A x, zeroes p and Ap, and sums r.r and b.b...
//     hc_solver_run(solver, &v, &error);
//
// All calls but hc_solver_bytes and hc_solver_outline are collective, and use the compute stream.
#pragma once

#include "comm/sum.h"
#include "physics/outline.h"
#include "physics/solver/kernels.h"

// The operator that the multigrid is built on, and the shape of its levels.
typedef struct {
    const hc_model_settings *settings;
    int nz;
    double reach_squared; // m2: about how far a source in one cell is felt
    int halo;             // of the vectors; for an operator from the grid, the grid's

    // For one level, from arrays. Ranks repeat their neighbours' sweeps in a halo of
    // HC_FUSED_HALO cells rather than exchange between them.
    bool fused;
    bool from_grid; // the finest level needs no arrays of couplings
} hc_solver_shape;

enum { HC_FUSED_HALO = 2 * HC_SWEEPS + 1 }; // for the sweeps down and up, and a ring for A z

typedef struct hc_solver_problem {
    hc_solver_shape shape;
    hc_domain *domain;
    const hc_grid *grid;
    const char *name; // in errors, such as "the implicit free surface"
    hc_timer *timer;  // for conjugate gradients; the multigrid has one for each level

    // With `from_grid`, the operator at rest. Otherwise `build` fills the own cells of its arrays.
    hc_operator at_rest;
    void (*build)(const struct hc_solver_problem *problem, const hc_layout *layout, hc_real *top,
                  hc_real *west, hc_real *south);
} hc_solver_problem;

typedef struct {
    hc_field x;      // the solution, which the caller may exchange
    int iterations;  // of the last solve
    double residual; // its 2-norm over that of b, or over the first one if b.b was left at 0

    // The rest is the solver's own.
    hc_solver_problem problem;
    struct hc_multigrid *multigrid;
    hc_field p, Ap;
    hc_sum *sum;
    hc_cg_scalars *device_scalars; // NULL unless this rank is alone
} hc_solver;

// What the problem points to outlives the solver.
hc_solver *hc_solver_create(const hc_solver_problem *problem);
void hc_solver_destroy(hc_solver *solver);

// What the rank with this box holds: a little too much, unless it takes over a much wider
// neighbour's coarse cells.
double hc_solver_bytes(const hc_solver_shape *shape, hc_box box);

// Adds the work, the scatters and the sums of one solve.
void hc_solver_outline(hc_outline *outline, const hc_solver_shape *shape);

// A launch on the own cells of the vectors, with the arrays that it moves and its operations.
hc_launch hc_solver_launch(const hc_solver *solver, int arrays_moved, int flops);

// Clears the sums, and returns the vectors with the multigrid's operator. For an operator from the
// grid, the caller replaces that with the one at the present eta. All vectors are 0 on land.
hc_cg_vectors hc_solver_begin(hc_solver *solver);

// Iterates as the keys of [free_surface] say. Fails on every rank or on none.
bool hc_solver_run(hc_solver *solver, const hc_cg_vectors *v, hc_error *error);
