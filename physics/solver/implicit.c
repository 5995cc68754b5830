// The implicit free surface: one backward-Euler step, solved by preconditioned conjugate gradients.
#include "physics/surface.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "comm/sum.h"
#include "physics/solver/multigrid.h"
#include "physics/solver/solver_kernel.h"

#include <math.h>
#include <stdlib.h>

enum { HEIGHT, FLOW_U, FLOW_V, GUESS_IMAGE, DIRECTION, DIRECTION_IMAGE, FIELDS };
enum { PREDICTION_PLAN, HEIGHT_PLAN, PLANS };

// Each exchanges the first few fields.
static const hc_exchange_size plan_rows[PLANS] = {
    [PREDICTION_PLAN] = {"prediction", .width = 1, .levels = 3},
    [HEIGHT_PLAN] = {"solver height", .width = 2, .levels = 1},
};

typedef struct {
    hc_surface base;
    hc_surface_problem problem;
    hc_multigrid *multigrid;
    hc_field field[FIELDS];
    hc_halo *plans[PLANS];
    hc_sum *sum;
    hc_prediction predicted;
    hc_cg_vectors vectors;
} implicit_surface;

static hc_launch launch_on(const implicit_surface *s, const hc_layout *layout, hc_box box,
                           int arrays_moved, int flops) {
    hc_launch launch = hc_launch_on(s->problem.domain->device, layout, box, 1);
    launch.cost = (hc_cost){&hc_surface_timer, (double)arrays_moved * sizeof(hc_real), flops};
    return launch;
}

static hc_launch launch_on_vectors(const implicit_surface *s, int arrays_moved, int flops) {
    return launch_on(s, &s->field[HEIGHT].layout, s->problem.grid->own, arrays_moved, flops);
}

static void begin(hc_surface *surface) {
    const implicit_surface *s = (implicit_surface *)surface;
    const hc_grid *grid = s->problem.grid;
    const hc_field *f = s->problem.fields;
    const hc_launch launch = launch_on(s, &grid->layout, grid->own, 11, 4);
    hc_predict_flow(&launch,
                    &(hc_predict_flow_args){grid->mesh, (hc_real)s->problem.dt, f[HC_ETA].at,
                                            f[HC_TRANSPORT_U].at, f[HC_TRANSPORT_V].at,
                                            f[HC_BAROTROPIC_FORCING_U].at,
                                            f[HC_BAROTROPIC_FORCING_V].at, s->predicted});
    hc_halo_begin(s->plans[PREDICTION_PLAN]);
}

// Copies of a patch multiply every sum by their count, and this divides it out again exactly.
static void reduce(const implicit_surface *s, int count, double *totals) {
    hc_sum_finish(s->sum, count, hc_imax(1, s->problem.settings.copies), totals);
}

// Names the first own cell whose residual is not finite, if there is one.
static bool own_cells_finite(const implicit_surface *s, hc_error *error) {
    const hc_domain *domain = s->problem.domain;
    const hc_box place = domain->place;
    hc_field residual = s->field[HEIGHT];
    residual.at = s->vectors.residual;
    hc_real *values = hc_allocate(hc_box_cells(place), sizeof *values);
    hc_field_download(domain->device, &residual, 0, 1, 0, values);
    int64_t n = 0;
    while (n < hc_box_cells(place) && isfinite(values[n]))
        n++;
    free(values);
    return n == hc_box_cells(place) ||
           hc_fail(error, HC_EXIT_CHECK,
                   "the model blew up in step %lld: eta or its flow is not finite by cell\n"
                   "i = %d, j = %d on rank %d (%s). Try a shorter time.dt.",
                   (long long)domain->step, place.x + (int)(n % place.nx),
                   place.y + (int)(n / place.nx), domain->rank, hc_world_get()->host);
}

static bool blow_up(const implicit_surface *s, hc_error *error) {
    return hc_agree(s->problem.domain->comm, own_cells_finite(s, error), error) &&
           hc_fail(error, HC_EXIT_CHECK,
                   "the model blew up in step %lld: the implicit free surface overflowed.\n"
                   "Try a shorter time.dt.",
                   (long long)s->problem.domain->step);
}

static bool give_up(const implicit_surface *s, hc_error *error) {
    return hc_fail(error, HC_EXIT_CHECK,
                   "the implicit free surface did not converge in step %lld:\n"
                   "the residual is %.3e after %d iterations, and the tolerance %.3e.\n"
                   "Raise free_surface.max_iterations or free_surface.tolerance.",
                   (long long)s->problem.domain->step, s->base.residual, s->base.iterations,
                   s->problem.settings.tolerance);
}

// What an iteration hands to the next. Zeros begin a new search.
typedef struct {
    double overlap;   // of the guess with the residual
    double curvature; // the direction times its image
} search;

// A divisor is 0 only before the first iteration, or once the residual has vanished.
static double ratio(double dividend, double divisor) {
    return divisor > 0 ? dividend / divisor : 0;
}

// Returns the new residual squared. This is the form of Chronopoulos and Gear, which finds the
// curvature before the direction exists, so that two dot products share one reduction.
static double iterate(const implicit_surface *s, search *last) {
    const hc_launch probe = launch_on_vectors(s, 6, 17), move = launch_on_vectors(s, 10, 10);
    double dots[2], residual_squared;
    hc_multigrid_cycle(s->multigrid);
    hc_sum_begin(s->sum);
    hc_cg_probe(&probe, &s->vectors);
    reduce(s, 2, dots);

    const double keep = ratio(dots[0], last->overlap);
    *last = (search){dots[0], dots[1] - keep * keep * last->curvature};
    const double distance = ratio(last->overlap, last->curvature);
    hc_sum_begin(s->sum);
    hc_cg_move(&move, &(hc_cg_move_args){s->vectors, (hc_real)keep, (hc_real)distance});
    reduce(s, 1, &residual_squared);
    return residual_squared;
}

// Turns the old height, which is the first guess, into the new one.
static bool solve(implicit_surface *s, hc_error *error) {
    const hc_surface_settings *settings = &s->problem.settings;
    const hc_launch launch = launch_on_vectors(s, 10, 26);
    double squares[2]; // of the residual and the right-hand side
    s->vectors.sums = hc_sum_begin(s->sum);
    hc_cg_start(&launch, &(hc_cg_start_args){s->vectors, s->problem.grid->mesh,
                                             (hc_real)s->problem.dt, s->predicted});
    reduce(s, 2, squares);
    const double scale = squares[1] == 0 ? squares[0] : squares[1];

    search last = {0, 0};
    for (s->base.iterations = 0; isfinite(squares[0] + scale); s->base.iterations++) {
        s->base.residual = sqrt(ratio(squares[0], scale));
        if (settings->fixed_iterations ? s->base.iterations == settings->fixed_iterations
                                       : s->base.residual <= settings->tolerance)
            return true;
        if (!settings->fixed_iterations && s->base.iterations >= settings->max_iterations)
            return give_up(s, error);
        squares[0] = iterate(s, &last);
    }
    return blow_up(s, error);
}

static bool advance(hc_surface *surface, hc_error *error) {
    implicit_surface *s = (implicit_surface *)surface;
    if (!solve(s, error))
        return false;
    hc_halo_exchange(s->plans[HEIGHT_PLAN]);
    const hc_grid *grid = s->problem.grid;
    const hc_field *f = s->problem.fields;
    const hc_launch launch = launch_on(s, &grid->layout, hc_grid_reach(grid, 1), 9, 10);
    const hc_real g_dt = (hc_real)(s->problem.gravity * s->problem.dt);
    hc_project_flow(&launch,
                    &(hc_project_flow_args){grid->mesh, g_dt, s->predicted, f[HC_TRANSPORT_U].at,
                                            f[HC_TRANSPORT_V].at, f[HC_MEAN_TRANSPORT_U].at,
                                            f[HC_MEAN_TRANSPORT_V].at});
    return true;
}

static void destroy(hc_surface *surface) {
    implicit_surface *s = (implicit_surface *)surface;
    for (int n = 0; n < PLANS; n++)
        hc_halo_destroy(s->plans[n]);
    for (int n = 0; n < FIELDS; n++)
        hc_field_destroy(s->problem.domain->device, &s->field[n]);
    hc_sum_destroy(s->sum);
    hc_multigrid_destroy(s->multigrid);
    free(s);
}

hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem) {
    static const char *const names[FIELDS] = {"solver height",    "predicted flow_u",
                                              "predicted flow_v", "guess image",
                                              "search direction", "direction image"};
    hc_domain *domain = problem->domain;
    implicit_surface *s = hc_allocate(1, sizeof *s);
    s->problem = *problem;
    s->multigrid = hc_multigrid_create(problem);
    s->sum = hc_sum_create(domain, 2);

    const hc_multigrid_top top = hc_multigrid_top_of(s->multigrid);
    hc_field *f = s->field;
    for (int n = 0; n < FIELDS; n++)
        f[n] = hc_field_create(domain->device, names[n], top.layout, 1, 1);
    s->predicted = (hc_prediction){f[HEIGHT].at, f[FLOW_U].at, f[FLOW_V].at, top.layout.pitch};
    s->vectors = (hc_cg_vectors){
        top.op,          f[HEIGHT].at,         top.rhs, top.solution, f[GUESS_IMAGE].at,
        f[DIRECTION].at, f[DIRECTION_IMAGE].at};

    for (const hc_exchange_size *row = plan_rows; row < plan_rows + PLANS; row++)
        s->plans[row - plan_rows] = hc_halo_create(
            domain, &(hc_halo_group){row->name, row->width, row->levels, {f, f + 1, f + 2}});
    s->base = (hc_surface){NULL, NULL, begin, advance, destroy, s->plans, PLANS};
    return &s->base;
}

hc_surface_needs hc_implicit_surface_needs(hc_box box) {
    const double field =
        sizeof(hc_real) * (double)hc_layout_of(box.nx, box.ny, HC_MULTIGRID_HALO).plane;
    return (hc_surface_needs){FIELDS * field + (double)hc_multigrid_bytes(box.nx, box.ny),
                              PLANS,
                              {plan_rows[0], plan_rows[1]}};
}
