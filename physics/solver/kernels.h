// The kernels of the implicit free surface, and the operator that they share.
//
// The solver's arrays have a wider halo than the model's. Arrays have the layout of the launch,
// unless they come with a `pitch` of their own.
#pragma once

#include "grid/exact.h"
#include "grid/grid.h"
#include "grid/maths.h"

// (A x) in a cell is mass * x, plus coupling * (x - the neighbour's x) over its four faces. Two
// cells share the coupling of the face between them, so A is symmetric. On land all are 0.
typedef struct {
    const hc_real *mass;
    const hc_real *west, *south; // couplings
    const hc_real *per_diagonal;
} hc_operator;

// The faces' part of A x in cell c. `x` points at that cell's value, in an array whose rows are
// `row` apart. It is made of differences, so that it is exactly 0 for a level surface.
HC_SHARED hc_real hc_operator_faces(const hc_operator *op, ptrdiff_t c, ptrdiff_t pitch,
                                    const hc_real *x, ptrdiff_t row) {
    const hc_real along = hc_fma(op->west[c], x[0] - x[-1], op->west[c + 1] * (x[0] - x[1]));
    return hc_fma(op->south[c], x[0] - x[-row], hc_fma(op->south[c + pitch], x[0] - x[row], along));
}

HC_SHARED hc_real hc_operator_apply(const hc_operator *op, ptrdiff_t c, ptrdiff_t pitch,
                                    const hc_real *x, ptrdiff_t row) {
    return hc_fma(op->mass[c], x[0], hc_operator_faces(op, c, pitch, x, row));
}

// Reads the mesh. Writes the operator of the finest level.
typedef struct {
    hc_mesh mesh;
    hc_real g_dt2; // gravity times the step squared
    ptrdiff_t pitch;
    hc_real *mass, *west, *south;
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

// The vectors of conjugate gradients for A x = b, where x is eta.
typedef struct {
    hc_operator op;
    hc_real *x, *r;       // the solution, and the residual b - A x
    const hc_real *z;     // the preconditioned residual
    hc_real *Az, *p, *Ap; // p is the search direction
    hc_exact *sums;
} hc_cg_vectors;

// Reads one ring of x and `predicted`. Writes r, zeroes p and Ap, and sums r.r and b.b.
typedef struct {
    hc_cg_vectors v;
    hc_mesh mesh;
    hc_real dt;
    hc_prediction predicted;
} hc_cg_start_args;
HC_DECLARE_KERNEL(hc_cg_start);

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

enum { HC_SWEEPS = 3 }; // of the smoother, each way; each reads one ring further

// Reads HC_SWEEPS rings of rhs and the operator. Writes smoothed and residual.
typedef struct {
    hc_operator op;
    const hc_real *rhs;
    hc_real *smoothed, *residual;
} hc_presmooth_args;
HC_DECLARE_KERNEL(hc_presmooth);

// Reads HC_SWEEPS rings of its inputs; `coarse` is NULL on the coarsest level. Writes solution.
typedef struct {
    hc_operator op;
    const hc_real *rhs, *smoothed;
    const hc_real *coarse;
    ptrdiff_t coarse_pitch;
    const int *parent_i, *parent_j; // the coarse column and row that each fine one lies in
    hc_real *solution;
} hc_postsmooth_args;
HC_DECLARE_KERNEL(hc_postsmooth);

// Along one axis, coarse cell n stands for the fine cells from first + ratio n on.
typedef struct {
    int first, ratio;
    int paired; // coarse cells below this index add up two fine ones, and the rest take one
} hc_children;

// Launched on the coarse cells. Reads fine, and writes coarse = scale * the sum of the children.
typedef struct {
    const hc_real *fine;
    ptrdiff_t fine_pitch;
    hc_children x, y;
    hc_real scale;
    hc_real *coarse;
} hc_restrict_args;
HC_DECLARE_KERNEL(hc_restrict);

// Reads one ring of the operator, along the chosen axes only. Writes per_diagonal.
typedef struct {
    hc_operator op;
    bool along_x, along_y;
    hc_real *per_diagonal;
} hc_invert_diagonal_args;
HC_DECLARE_KERNEL(hc_invert_diagonal);
