// The kernels of the solver, and the operator that they share.
//
// Arrays have the layout of the launch, unless they come with a `pitch` of their own.
#pragma once

#include "grid/exact.h"
#include "grid/grid.h"

// Where an operator's couplings come from. Those from the grid cost no 3-D arrays.
typedef enum {
    HC_FROM_ARRAYS,
    HC_FROM_GRID_AT_REST, // those of the pressure equation, on a plane, for eta = 0
    HC_FROM_GRID_AT_ETA,  // the same for the present eta
} hc_coupling_source;

// (A x) in a cell is the sum of coupling * (x - the neighbour's x) over its six faces, with x = 0
// above the surface. Two cells share the coupling of the face between them, so A is symmetric. A
// face on land has none. With one level, only the top face and the four sides are left.
typedef struct {
    hc_coupling_source source;
    int nz;
    const hc_real *per_pivot; // 3-D: of the elimination down each column; 0 on land

    // From arrays: 3-D.
    const hc_real *top, *west, *south;

    // From the grid: a side couples by its thickness / spacing^2, and a top face by 1 / the
    // distance between the centres.
    const hc_level *level;
    const hc_real *levels, *u_levels, *v_levels;            // as in an hc_floor
    hc_real per_dx2, per_dy2;                               // 0 along an axis of one cell
    hc_real surface_at_rest;                                // the coupling of the surface
    const hc_real *surface, *per_zstar, *u_zstar, *v_zstar; // 2-D, at the present eta
} hc_operator;

// Conjugate gradients, in cg_kernel.c.

// The vectors for A x = b.
typedef struct {
    hc_operator op;
    hc_real *x, *r;       // the solution, and the residual b - A x
    hc_real *z;           // the preconditioned residual
    hc_real *Az, *p, *Ap; // p is the search direction
    hc_exact *sums;
} hc_cg_vectors;

// Reads r and one ring of z. Writes Az, and sums r.z and z.Az.
typedef hc_cg_vectors hc_cg_apply_args;
HC_DECLARE_KERNEL(hc_cg_apply);

// What an iteration finds from its dot products, and hands to the next. All are 0 before the first.
typedef struct {
    double r_dot_z, p_dot_Ap, alpha, beta;
} hc_cg_scalars;

// A divisor is 0 only before the first iteration, or once the residual has vanished.
HC_SHARED double hc_cg_ratio(double dividend, double divisor) {
    return divisor > 0 ? dividend / divisor : 0;
}

// This is the form of Chronopoulos and Gear: it finds p.Ap from z.Az before p exists, so that two
// dot products share one reduction.
HC_SHARED hc_cg_scalars hc_cg_next_scalars(hc_cg_scalars last, double r_dot_z, double z_dot_Az) {
    const double beta = hc_cg_ratio(r_dot_z, last.r_dot_z);
    const double p_dot_Ap = z_dot_Az - beta * beta * last.p_dot_Ap;
    const hc_cg_scalars next = {r_dot_z, p_dot_Ap, hc_cg_ratio(r_dot_z, p_dot_Ap), beta};
    return next;
}

// For a rank that is alone; launched on one point. Reads the sums of hc_cg_apply, which it divides
// by `copies`. Updates `scalars`.
typedef struct {
    const hc_exact *sums;
    int copies;
    hc_cg_scalars *scalars;
} hc_cg_find_scalars_args;
HC_DECLARE_KERNEL(hc_cg_find_scalars);

// Reads z and Az. Updates p, Ap, x and r, and sums r.r.
typedef struct {
    hc_cg_vectors v;
    hc_cg_scalars given;
    const hc_cg_scalars *found; // by hc_cg_find_scalars, or NULL to use those given
} hc_cg_update_args;
HC_DECLARE_KERNEL(hc_cg_update);

// The smoother, in smoother_kernel.c.

enum { HC_SWEEPS = 3 }; // before the coarse correction, and after it

// Sweep 0, 1 or 2. Reads rhs and one ring of x, which is NULL for zero. Writes next.
typedef struct {
    hc_operator op;
    const hc_real *rhs, *x;
    hc_real *next;
    int sweep;
} hc_sweep_args, hc_residual_args;
HC_DECLARE_KERNEL(hc_sweep);

// The same, but it writes rhs - A x.
HC_DECLARE_KERNEL(hc_residual);

// The correction that a coarser level has found.
typedef struct {
    const hc_real *values;
    ptrdiff_t pitch, plane;
    const int *parent_i, *parent_j; // the coarse column and row that each fine one lies in
} hc_coarse_correction;

// The next two are for an operator of one level, from arrays. Each makes all of its sweeps.

// Reads HC_SWEEPS rings of rhs and the operator. Writes smoothed and residual.
typedef struct {
    hc_operator op;
    const hc_real *rhs;
    hc_real *smoothed, *residual;
} hc_presmooth_args;
HC_DECLARE_KERNEL(hc_presmooth);

// Reads HC_SWEEPS rings of its inputs; the coarsest level has no coarse values. Writes solution.
typedef struct {
    hc_operator op;
    const hc_real *rhs, *smoothed;
    hc_coarse_correction coarse;
    hc_real *solution;
} hc_postsmooth_args;
HC_DECLARE_KERNEL(hc_postsmooth);

// The levels of the multigrid, in multigrid_kernel.c.

// Along one axis, coarse cell n stands for the fine cells from first + ratio n on.
typedef struct {
    int first, ratio;
    int paired; // coarse cells below this index add up two fine ones, and the rest take one
} hc_children;

// Launched on the coarse cells. Reads fine, and writes coarse = scale * the sum of the children.
typedef struct {
    const hc_real *fine;
    ptrdiff_t fine_pitch, fine_plane;
    hc_children x, y;
    hc_real scale;
    hc_real *coarse;
} hc_restrict_args;
HC_DECLARE_KERNEL(hc_restrict);

// Adds the coarse correction to x.
typedef struct {
    hc_operator op;
    hc_coarse_correction coarse;
    hc_real *x;
} hc_prolong_args;
HC_DECLARE_KERNEL(hc_prolong);

// Writes the couplings of an operator from the grid at rest into arrays.
typedef struct {
    hc_operator op;
    hc_real *top, *west, *south;
} hc_store_couplings_args;
HC_DECLARE_KERNEL(hc_store_couplings);

// Reads one ring of an operator from arrays, along the chosen axes only. Writes per_pivot.
typedef struct {
    hc_operator op;
    bool along_x, along_y;
    hc_real *per_pivot;
} hc_find_pivots_args;
HC_DECLARE_KERNEL(hc_find_pivots);

// The implicit free surface, in implicit_kernel.c. The solver's arrays have a wider halo than the
// model's.

// Reads the mesh. Writes the operator.
typedef struct {
    hc_mesh mesh;
    hc_real g_dt2; // gravity times the step squared
    ptrdiff_t pitch;
    hc_real *top, *west, *south;
} hc_build_operator_args;
HC_DECLARE_KERNEL(hc_build_operator);

// The solver's eta, first old and then new, and the transport that the forcing alone would give.
typedef struct {
    hc_real *eta, *transport_u, *transport_v;
    ptrdiff_t pitch;
} hc_prediction;

typedef struct {
    hc_mesh mesh;
    hc_real dt, g_dt;
    hc_real *eta, *transport_u, *transport_v, *forcing_u, *forcing_v, *mean_u, *mean_v;
    hc_prediction predicted;
} hc_predict_transport_args, hc_correct_transport_args;

// Reads the model's eta, transport and forcing. Writes `predicted`.
HC_DECLARE_KERNEL(hc_predict_transport);

// Reads `predicted`, with one ring of its eta. Writes the model's transport and mean transport.
HC_DECLARE_KERNEL(hc_correct_transport);

// Reads one ring of x and `predicted`. Writes r, zeroes p and Ap, and sums r.r and b.b.
typedef struct {
    hc_cg_vectors v;
    hc_mesh mesh;
    hc_real dt;
    hc_prediction predicted;
} hc_cg_start_args;
HC_DECLARE_KERNEL(hc_cg_start);
