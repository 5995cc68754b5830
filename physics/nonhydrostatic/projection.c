// Sets up the pressure solver and its exchanges, and launches the stages of the nonhydrostatic
// step. Costs are counted as in physics/stages.c.
#include "physics/nonhydrostatic/kernels.h"
#include "physics/nonhydrostatic/nonhydrostatic.h"
#include "physics/solver/solver.h"

#include <math.h>
#include <stdlib.h>

static HC_TIMER(w_timer, "vertical momentum", &hc_step_timer, 235);
static HC_TIMER(pressure_timer, "pressure", &hc_step_timer, 245);

enum { REAL = sizeof(hc_real), PLANS = HC_MEAN_TRANSPORT_PLAN + 1 };

static const char *const plan_names[PLANS] = {[HC_PREDICTION_PLAN] = "prediction",
                                              [HC_PRESSURE_CHANGE_PLAN] = "pressure change",
                                              [HC_MEAN_TRANSPORT_PLAN] = "mean transport"};

typedef struct {
    hc_surface base;
    hc_solver *solver;
    hc_field surface_coupling;
    hc_cg_vectors vectors; // of the last solve
} projection;

// The surface yields like a layer of water this thick, in m.
static double surface_yield(const hc_model_settings *settings) {
    const double theta_dt = settings->surface.theta * settings->dt;
    return settings->physics.gravity * theta_dt * theta_dt;
}

// A push is felt as far as a long wave runs in a step, and for about a depth however short the
// step.
static hc_solver_shape solver_shape(const hc_model_settings *settings) {
    const double depth = settings->shape.depth;
    return (hc_solver_shape){.settings = settings,
                             .nz = settings->shape.nz,
                             .reach_squared = depth * (surface_yield(settings) + 0.4 * depth),
                             .halo = hc_model_halo(settings),
                             .from_grid = true};
}

static hc_operator operator_at_rest(const hc_grid *grid, const hc_model_settings *settings) {
    const hc_shape *shape = &grid->shape;
    return (hc_operator){.source = HC_FROM_GRID_AT_REST,
                         .nz = shape->nz,
                         .level = grid->mesh.level,
                         .levels = grid->mesh.cell.levels,
                         .u_levels = grid->mesh.u.levels,
                         .v_levels = grid->mesh.v.levels,
                         .per_dx2 = HC_R(1 / (shape->dx * shape->dx)),
                         .per_dy2 = HC_R(1 / (shape->dy * shape->dy)),
                         .surface_at_rest =
                             HC_R(1 / (hc_shape_dz(shape, 0) / 2 + surface_yield(settings)))};
}

static void destroy(hc_surface *surface) {
    projection *s = (projection *)surface;
    for (int n = 0; n < PLANS; n++)
        hc_halo_destroy(surface->plans[n]);
    hc_field_destroy(s->solver->problem.domain->device, &s->surface_coupling);
    hc_solver_destroy(s->solver);
    free(s);
}

hc_surface *hc_projection_create(const hc_surface_problem *problem) {
    hc_domain *domain = problem->domain;
    projection *s = hc_allocate(1, sizeof *s);
    s->base = (hc_surface){.destroy = destroy, .plan_count = PLANS};
    s->solver = hc_solver_create(
        &(hc_solver_problem){.shape = solver_shape(problem->settings),
                             .domain = domain,
                             .grid = problem->grid,
                             .name = "the pressure solver",
                             .timer = &pressure_timer,
                             .at_rest = operator_at_rest(problem->grid, problem->settings)});
    s->solver->x.name = "pressure change";
    s->surface_coupling =
        hc_field_create(domain->device, "surface coupling", problem->grid->layout, 1, 1);

    hc_field *f = problem->fields;
    hc_field *const sent[PLANS][2] = {
        [HC_PREDICTION_PLAN] = {&f[HC_NEXT_U], &f[HC_NEXT_V]},
        [HC_PRESSURE_CHANGE_PLAN] = {&s->solver->x},
        [HC_MEAN_TRANSPORT_PLAN] = {&f[HC_MEAN_TRANSPORT_U], &f[HC_MEAN_TRANSPORT_V]}};
    for (int n = 0; n < PLANS; n++)
        s->base.plans[n] = hc_halo_create(
            domain,
            &(hc_halo_group){plan_names[n], 1, sent[n][1] ? 2 : 1, {sent[n][0], sent[n][1]}});
    return &s->base;
}

hc_model_needs hc_projection_needs(const hc_model_settings *settings, hc_box box) {
    const hc_solver_shape shape = solver_shape(settings);
    const double plane = (double)hc_layout_of(box.nx, box.ny, shape.halo).plane;
    return (hc_model_needs){.bytes = REAL * plane + hc_solver_bytes(&shape, box),
                            .exchanges = PLANS,
                            .exchange = {{plan_names[HC_PREDICTION_PLAN], 1, 2 * shape.nz},
                                         {plan_names[HC_PRESSURE_CHANGE_PLAN], 1, shape.nz},
                                         {plan_names[HC_MEAN_TRANSPORT_PLAN], 1, 2}}};
}

// w comes from the small differences of the pressure down a column. In flatter cells a float rounds
// those away, while the residual that conjugate gradients updates still falls.
enum { FLATTEST_IN_SINGLE = 100 };

bool hc_nonhydrostatic_check(const hc_model_settings *settings, hc_error *error) {
    const hc_shape *shape = &settings->shape;
    if (shape->geometry == HC_SPHERE)
        return hc_fail(error, HC_EXIT_INPUT,
                       "physics.model = nonhydrostatic needs grid.geometry = cartesian: it lacks "
                       "the sphere's metric terms for w");
    const double thinnest = fmin(hc_shape_dz(shape, 0), hc_shape_dz(shape, shape->nz - 1));
    const double width =
        fmin(shape->nx > 1 ? shape->dx : INFINITY, shape->ny > 1 ? shape->dy : INFINITY);
    if (sizeof(hc_real) < sizeof(double) && isfinite(width) &&
        width > FLATTEST_IN_SINGLE * thinnest)
        return hc_fail(
            error, HC_EXIT_INPUT,
            "cells are %.4g times as wide as they are thick, and over %d single precision "
            "cannot solve for the nonhydrostatic pressure; use a double-precision build, "
            "or physics.model = hydrostatic",
            width / thinnest, FLATTEST_IN_SINGLE);
    return true;
}

void hc_nonhydrostatic_start(hc_model *model) {
    if (!model->w_is_given)
        hc_run_stage(model, hc_upward_velocity, hc_grid_launch(&model->grid), (hc_cost){0});
    hc_run_stage(model, hc_start_pressure, hc_grid_launch_2d(&model->grid, model->grid.own),
                 (hc_cost){0});
    hc_halo_exchange(model->halo[HC_VELOCITY_HALO]);
}

static void apply_gradient(const hc_model *model, hc_launch launch, hc_real *pressure,
                           hc_timer *timer) {
    hc_ocean ocean = hc_ocean_of(model);
    ocean.pressure = pressure;
    launch.cost = (hc_cost){timer, 5 * REAL, 8};
    hc_pressure_gradient(&launch, &ocean);
}

void hc_stage_predict_uv(hc_model *model, hc_launch launch) {
    hc_stage_momentum(model, launch);
    apply_gradient(model, launch, model->field[HC_PRESSURE].at, &pressure_timer);
}

void hc_stage_predict_w(hc_model *model) {
    const hc_physics *physics = &model->settings.physics;
    const hc_launch launch = hc_polling_launch(model, model->grid.own);
    const double friction[] = {
        [HC_NO_CLOSURE] = 0, [HC_LAPLACIAN] = 11, [HC_BIHARMONIC] = 21, [HC_LEITH] = 64};
    const double advection = physics->momentum_scheme == HC_NO_ADVECTION
                                 ? 0
                                 : 3 * hc_face_flops(physics->momentum_scheme) + 40;
    hc_run_stage(model, hc_vertical_momentum, launch,
                 (hc_cost){&w_timer, 7 * REAL, advection + friction[physics->lateral] + 10});
    const bool closure = physics->vertical == HC_MIXING_RICHARDSON;
    if (closure || physics->vertical_viscosity != 0)
        hc_run_stage(model, hc_w_viscosity, launch,
                     (hc_cost){&w_timer, (2 + closure) * REAL, HC_COLUMN_SOLVE_FLOPS});
}

static hc_pressure_equation_args equation_of(const hc_model *model) {
    const projection *s = (const projection *)model->surface;
    return (hc_pressure_equation_args){hc_ocean_of(model), HC_R(model->settings.surface.theta),
                                       s->surface_coupling.at, s->vectors};
}

// The preconditioner stays that of the sea at rest. The operator follows the surface.
bool hc_stage_solve_pressure(hc_model *model, hc_error *error) {
    projection *s = (projection *)model->surface;
    const hc_ocean ocean = hc_ocean_of(model);
    s->vectors = hc_solver_begin(s->solver);
    hc_operator *op = &s->vectors.op;
    op->source = HC_FROM_GRID_AT_ETA;
    op->surface = s->surface_coupling.at;
    op->per_zstar = ocean.per_zstar;
    op->u_zstar = ocean.u.zstar;
    op->v_zstar = ocean.v.zstar;

    const hc_launch launch = hc_solver_launch(s->solver, 7, 15);
    const hc_pressure_equation_args equation = equation_of(model);
    hc_pressure_equation(&launch, &equation);
    const bool ok = hc_solver_run(s->solver, &s->vectors, error);
    s->base.iterations = s->solver->iterations;
    s->base.residual = s->solver->residual;
    return ok;
}

void hc_stage_correct_uv(hc_model *model, hc_launch launch) {
    apply_gradient(model, launch, ((projection *)model->surface)->vectors.x, &hc_correction_timer);
}

// The depth integrals of u and v, under the present eta.
static void integrate(const hc_model *model, hc_field_id u_total, hc_field_id v_total) {
    hc_ocean ocean = hc_ocean_of(model);
    ocean.u.barotropic_transport = model->field[u_total].at;
    ocean.v.barotropic_transport = model->field[v_total].at;
    hc_launch launch = hc_grid_launch(&model->grid);
    launch.cost = (hc_cost){&hc_correction_timer, 2 * REAL, 4};
    hc_barotropic_transport(&launch, &ocean);
}

void hc_stage_mean_transport(hc_model *model) {
    hc_field_swap(&model->field[HC_U], &model->field[HC_NEXT_U]);
    hc_field_swap(&model->field[HC_V], &model->field[HC_NEXT_V]);
    integrate(model, HC_MEAN_TRANSPORT_U, HC_MEAN_TRANSPORT_V);
}

void hc_stage_correct_w(hc_model *model) {
    hc_launch launch = hc_polling_launch(model, model->grid.own);
    launch.cost = (hc_cost){&hc_correction_timer, 5 * REAL, 6};
    const hc_correct_w_args equation = equation_of(model);
    hc_correct_w(&launch, &equation);
    hc_field_swap(&model->field[HC_W], &model->field[HC_NEXT_W]);
}

// The velocities are not shifted to carry the mean transport at the new height, as they are in the
// hydrostatic step. That would be a false force. Only the tracers' transports are shifted.
void hc_stage_move_surface(hc_model *model) {
    hc_stage_eta(model);
    integrate(model, HC_TRANSPORT_U, HC_TRANSPORT_V);
}
