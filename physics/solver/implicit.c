// The implicit free surface: one backward-Euler step, as an operator of one level for the solver.
#include "physics/solver/solver.h"
#include "physics/surface.h"

#include <stdlib.h>

enum { PREDICTION_PLAN, ETA_PLAN, PLANS };

// Each plan exchanges the first `levels` of the solver's eta and the two predicted transports.
static const hc_exchange_size plan_rows[PLANS] = {
    [PREDICTION_PLAN] = {"prediction", .width = 1, .levels = 3},
    [ETA_PLAN] = {"solver height", .width = 2, .levels = 1},
};

typedef struct {
    hc_surface base;
    hc_surface_problem problem;
    hc_solver *solver;
    hc_field transport_u, transport_v;
    hc_prediction predicted;
} implicit_surface;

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

// Solves for the new eta, starting from the old one.
static bool solve(implicit_surface *s, hc_error *error) {
    const hc_cg_vectors vectors = hc_solver_begin(s->solver);
    const hc_launch launch = hc_solver_launch(s->solver, 10, 26);
    hc_cg_start(&launch, &(hc_cg_start_args){vectors, s->problem.grid->mesh,
                                             (hc_real)s->problem.settings->dt, s->predicted});
    const bool ok = hc_solver_run(s->solver, &vectors, error);
    s->base.iterations = s->solver->iterations;
    s->base.residual = s->solver->residual;
    return ok;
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
    hc_field_destroy(s->problem.domain->device, &s->transport_u);
    hc_field_destroy(s->problem.domain->device, &s->transport_v);
    hc_solver_destroy(s->solver);
    free(s);
}

// A source acts as far as a long wave runs in a step.
static hc_solver_shape solver_shape(const hc_model_settings *settings) {
    const double speed_squared = settings->physics.gravity * settings->shape.depth;
    return (hc_solver_shape){.settings = settings,
                             .nz = 1,
                             .reach_squared = speed_squared * settings->dt * settings->dt,
                             .halo = HC_FUSED_HALO,
                             .fused = true};
}

static void build_operator(const hc_solver_problem *problem, const hc_layout *layout, hc_real *top,
                           hc_real *west, hc_real *south) {
    const hc_model_settings *settings = problem->shape.settings;
    const hc_real g_dt2 = (hc_real)(settings->physics.gravity * settings->dt * settings->dt);
    const hc_launch launch = hc_grid_launch_2d(problem->grid, problem->grid->own);
    hc_build_operator(&launch, &(hc_build_operator_args){problem->grid->mesh, g_dt2, layout->pitch,
                                                         top, west, south});
}

hc_surface *hc_implicit_surface_create(const hc_surface_problem *problem) {
    hc_domain *domain = problem->domain;
    implicit_surface *s = hc_allocate(1, sizeof *s);
    s->base = (hc_surface){
        .send_forcing = send_forcing, .advance = advance, .destroy = destroy, .plan_count = PLANS};
    s->problem = *problem;
    s->solver = hc_solver_create(&(hc_solver_problem){.shape = solver_shape(problem->settings),
                                                      .domain = domain,
                                                      .grid = problem->grid,
                                                      .name = "the implicit free surface",
                                                      .timer = &hc_surface_timer,
                                                      .build = build_operator});
    hc_field *eta = &s->solver->x;
    eta->name = "solver height";
    s->transport_u = hc_field_create(domain->device, "predicted flow_u", eta->layout, 1, 1);
    s->transport_v = hc_field_create(domain->device, "predicted flow_v", eta->layout, 1, 1);
    s->predicted =
        (hc_prediction){eta->at, s->transport_u.at, s->transport_v.at, eta->layout.pitch};
    for (const hc_exchange_size *row = plan_rows; row < plan_rows + PLANS; row++)
        s->base.plans[row - plan_rows] = hc_halo_create(
            domain,
            &(hc_halo_group){
                row->name, row->width, row->levels, {eta, &s->transport_u, &s->transport_v}});
    return &s->base;
}

hc_model_needs hc_implicit_surface_needs(const hc_model_settings *settings, hc_box box) {
    const hc_solver_shape shape = solver_shape(settings);
    const double field = sizeof(hc_real) * (double)hc_layout_of(box.nx, box.ny, shape.halo).plane;
    return (hc_model_needs){.bytes = 2 * field + hc_solver_bytes(&shape, box),
                            .check_bytes = field,
                            .exchanges = PLANS,
                            .exchange = {plan_rows[0], plan_rows[1]}};
}

void hc_implicit_surface_outline(hc_outline *outline) {
    const hc_solver_shape shape = solver_shape(outline->settings);
    hc_outline_exchange(outline, plan_rows[PREDICTION_PLAN], 1,
                        hc_outline_on_all(outline, HC_MIXING_WORK));
    hc_solver_outline(outline, &shape);
    hc_outline_exchange(outline, plan_rows[ETA_PLAN], 1, (hc_kernel_work){0});
}
