// The implicit free surface: one backward-Euler step, solved by preconditioned conjugate gradients.
#include "physics/surface.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "comm/sum.h"
#include "physics/solver/multigrid.h"

#include <math.h>
#include <stdlib.h>

enum { ETA, TRANSPORT_U, TRANSPORT_V, AZ, P, AP, FIELDS };
enum { PREDICTION_PLAN, ETA_PLAN, PLANS };

// Each plan exchanges the first `levels` fields.
static const hc_exchange_size plan_rows[PLANS] = {
    [PREDICTION_PLAN] = {"prediction", .width = 1, .levels = 3},
    [ETA_PLAN] = {"solver height", .width = 2, .levels = 1},
};

typedef struct {
    hc_surface base;
    hc_surface_problem problem;
    hc_multigrid *multigrid;
    hc_field field[FIELDS];
    hc_sum *sum;
    hc_prediction predicted;
    hc_cg_vectors vectors;
    hc_cg_scalars *device_scalars; // NULL unless this rank is alone
} implicit_surface;

static hc_launch launch_on_vectors(const implicit_surface *s, int arrays_moved, int flops) {
    const hc_grid *grid = s->problem.grid;
    return hc_surface_launch(grid->device, &s->field[ETA].layout, grid->own, arrays_moved, flops);
}

static hc_predict_transport_args transport_args(const implicit_surface *s) {
    const hc_field *f = s->problem.fields;
    const double dt = s->problem.settings->dt, gravity = s->problem.settings->physics.gravity;
    return (hc_predict_transport_args){.mesh = s->problem.grid->mesh,
                                       .dt = (hc_real)dt,
                                       .g_dt = (hc_real)(gravity * dt),
                                       .eta = f[HC_ETA].at,
                                       .transport_u = f[HC_TRANSPORT_U].at,
                                       .transport_v = f[HC_TRANSPORT_V].at,
                                       .forcing_u = f[HC_BAROTROPIC_FORCING_U].at,
                                       .forcing_v = f[HC_BAROTROPIC_FORCING_V].at,
                                       .mean_u = f[HC_MEAN_TRANSPORT_U].at,
                                       .mean_v = f[HC_MEAN_TRANSPORT_V].at,
                                       .predicted = s->predicted};
}

static void send_forcing(hc_surface *surface) {
    const implicit_surface *s = (implicit_surface *)surface;
    const hc_grid *grid = s->problem.grid;
    const hc_launch launch = hc_surface_launch(grid->device, &grid->layout, grid->own, 11, 4);
    const hc_predict_transport_args args = transport_args(s);
    hc_predict_transport(&launch, &args);
    hc_halo_begin(surface->plans[PREDICTION_PLAN]);
}

// Copies of a patch multiply every sum by their count, and rounding divides it out again exactly.
static int copies_of(const implicit_surface *s) {
    return hc_imax(1, s->problem.settings->surface.copies);
}

static void reduce(const implicit_surface *s, int count, double *totals) {
    hc_sum_finish(s->sum, count, copies_of(s), totals);
}

// Names the first own cell whose residual is not finite, if there is one.
static bool own_cells_finite(const implicit_surface *s, hc_error *error) {
    const hc_domain *domain = s->problem.domain;
    const hc_box place = domain->place;
    hc_field residual = s->field[ETA];
    residual.at = s->vectors.r;
    hc_real *values = hc_field_read_level(domain->device, &residual, 0);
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

static bool fail_not_finite(const implicit_surface *s, hc_error *error) {
    return hc_agree(s->problem.domain->comm, own_cells_finite(s, error), error) &&
           hc_fail(error, HC_EXIT_CHECK,
                   "the model blew up in step %lld: the implicit free surface overflowed.\n"
                   "Try a shorter time.dt.",
                   (long long)s->problem.domain->step);
}

static bool fail_not_converged(const implicit_surface *s, hc_error *error) {
    return hc_fail(error, HC_EXIT_CHECK,
                   "the implicit free surface did not converge in step %lld:\n"
                   "the residual is %.3e after %d iterations, and the tolerance %.3e.\n"
                   "Raise free_surface.max_iterations or free_surface.tolerance.",
                   (long long)s->problem.domain->step, s->base.residual, s->base.iterations,
                   s->problem.settings->surface.tolerance);
}

// One iteration, which leaves the new r.r in the sum. Dot products must go through the host only
// if other ranks have a part in them.
static void iterate(const implicit_surface *s, hc_cg_scalars *scalars) {
    const hc_launch apply = launch_on_vectors(s, 6, 17), update = launch_on_vectors(s, 10, 10);
    hc_multigrid_cycle(s->multigrid); // from r to z
    hc_sum_begin(s->sum);
    hc_cg_apply(&apply, &s->vectors);
    if (s->device_scalars) {
        const hc_launch once =
            hc_surface_launch(apply.device, &s->field[ETA].layout, (hc_box){0, 0, 1, 1}, 0, 0);
        hc_cg_find_scalars(
            &once, &(hc_cg_find_scalars_args){s->vectors.sums, copies_of(s), s->device_scalars});
    } else {
        double dots[2];
        reduce(s, 2, dots);
        *scalars = hc_cg_next_scalars(*scalars, dots[0], dots[1]);
    }
    hc_sum_begin(s->sum);
    hc_cg_update(&update, &(hc_cg_update_args){s->vectors, *scalars, s->device_scalars});
}

// Solves for the new eta, starting from the old one.
static bool solve(implicit_surface *s, hc_error *error) {
    const hc_surface_settings *settings = &s->problem.settings->surface;
    const hc_launch launch = launch_on_vectors(s, 10, 26);
    double squares[2]; // r.r and b.b
    s->vectors.sums = hc_sum_begin(s->sum);
    hc_cg_start(&launch, &(hc_cg_start_args){s->vectors, s->problem.grid->mesh,
                                             (hc_real)s->problem.settings->dt, s->predicted});
    reduce(s, 2, squares);
    const double scale = squares[1] == 0 ? squares[0] : squares[1];

    hc_cg_scalars scalars = {0};
    if (s->device_scalars)
        hc_device_zero(launch.device, HC_STREAM_COMPUTE, s->device_scalars, sizeof scalars);
    for (s->base.iterations = 0; isfinite(squares[0] + scale); s->base.iterations++) {
        s->base.residual = sqrt(hc_cg_ratio(squares[0], scale));
        if (settings->fixed_iterations ? s->base.iterations == settings->fixed_iterations
                                       : s->base.residual <= settings->tolerance)
            return true;
        if (!settings->fixed_iterations && s->base.iterations >= settings->max_iterations)
            return fail_not_converged(s, error);
        iterate(s, &scalars);
        // With fixed iterations only the last r.r decides anything. Several ranks reduce them all,
        // since the benchmark is there to time those reductions.
        if (!s->device_scalars || s->base.iterations + 1 >= settings->fixed_iterations)
            reduce(s, 1, squares);
    }
    return fail_not_finite(s, error);
}

static bool advance(hc_surface *surface, hc_error *error) {
    implicit_surface *s = (implicit_surface *)surface;
    if (!solve(s, error))
        return false;
    hc_halo_exchange(surface->plans[ETA_PLAN]);
    const hc_grid *grid = s->problem.grid;
    const hc_launch launch =
        hc_surface_launch(grid->device, &grid->layout, hc_grid_reach(grid, 1), 9, 10);
    const hc_correct_transport_args args = transport_args(s);
    hc_correct_transport(&launch, &args);
    return true;
}

static void destroy(hc_surface *surface) {
    implicit_surface *s = (implicit_surface *)surface;
    for (int n = 0; n < PLANS; n++)
        hc_halo_destroy(surface->plans[n]);
    for (int n = 0; n < FIELDS; n++)
        hc_field_destroy(s->problem.domain->device, &s->field[n]);
    hc_arena_give_back(hc_device_arena(s->problem.domain->device, HC_SPACE_DEVICE),
                       s->device_scalars);
    hc_sum_destroy(s->sum);
    hc_multigrid_destroy(s->multigrid);
    free(s);
}

hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem) {
    static const char *const names[FIELDS] = {
        "solver height", "predicted flow_u", "predicted flow_v", "Az", "p", "Ap"};
    hc_domain *domain = problem->domain;
    implicit_surface *s = hc_allocate(1, sizeof *s);
    s->base = (hc_surface){
        .send_forcing = send_forcing, .advance = advance, .destroy = destroy, .plan_count = PLANS};
    s->problem = *problem;
    s->multigrid = hc_multigrid_create(problem);
    s->sum = hc_sum_create(domain, 2);
    hc_sum_tune(s->sum);
    if (domain->ranks == 1)
        s->device_scalars =
            hc_arena_take(hc_device_arena(domain->device, HC_SPACE_DEVICE), sizeof(hc_cg_scalars));

    const hc_layout layout = hc_layout_of(domain->place.nx, domain->place.ny, HC_MULTIGRID_HALO);
    hc_field *f = s->field;
    for (int n = 0; n < FIELDS; n++)
        f[n] = hc_field_create(domain->device, names[n], layout, 1, 1);
    s->predicted = (hc_prediction){f[ETA].at, f[TRANSPORT_U].at, f[TRANSPORT_V].at, layout.pitch};
    s->vectors = hc_multigrid_vectors(s->multigrid);
    s->vectors.x = f[ETA].at;
    s->vectors.Az = f[AZ].at;
    s->vectors.p = f[P].at;
    s->vectors.Ap = f[AP].at;

    for (const hc_exchange_size *row = plan_rows; row < plan_rows + PLANS; row++)
        s->base.plans[row - plan_rows] = hc_halo_create(
            domain, &(hc_halo_group){row->name, row->width, row->levels, {f, f + 1, f + 2}});
    return &s->base;
}

hc_model_needs hc_implicit_surface_needs(hc_box box) {
    const double field =
        sizeof(hc_real) * (double)hc_layout_of(box.nx, box.ny, HC_MULTIGRID_HALO).plane;
    return (hc_model_needs){.bytes = FIELDS * field + (double)hc_multigrid_bytes(box.nx, box.ny),
                            .exchanges = PLANS,
                            .exchange = {plan_rows[0], plan_rows[1]}};
}
