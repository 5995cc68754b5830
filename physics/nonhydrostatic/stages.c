// Launches the kernels of the nonhydrostatic step. Costs are counted as in physics/stages.c.
#include "physics/nonhydrostatic/kernels.h"
#include "physics/nonhydrostatic/nonhydrostatic.h"

static HC_TIMER(w_timer, "vertical momentum", &hc_step_timer, 235);

enum { REAL = sizeof(hc_real) };

void hc_nonhydrostatic_start(hc_model *model) {
    if (!model->w_is_given)
        hc_run_kernel(model, hc_upward_velocity, hc_grid_launch(&model->grid), (hc_cost){0});
    hc_run_kernel(model, hc_start_pressure, hc_grid_launch_2d(&model->grid, model->grid.own),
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
    apply_gradient(model, launch, model->field[HC_PRESSURE].at, &hc_pressure_timer);
}

void hc_stage_predict_w(hc_model *model) {
    const hc_physics *physics = &model->settings.physics;
    const hc_launch launch = hc_polling_launch(model, model->grid.own);
    const double friction[] = {
        [HC_NO_CLOSURE] = 0, [HC_LAPLACIAN] = 11, [HC_BIHARMONIC] = 21, [HC_LEITH] = 64};
    const double advection = physics->momentum_scheme == HC_NO_ADVECTION
                                 ? 0
                                 : 3 * hc_face_flops(physics->momentum_scheme) + 40;
    hc_run_kernel(model, hc_vertical_momentum, launch,
                  (hc_cost){&w_timer, 7 * REAL, advection + friction[physics->lateral] + 10});
    const bool closure = physics->vertical == HC_MIXING_RICHARDSON;
    if (closure || physics->vertical_viscosity != 0)
        hc_run_kernel(model, hc_w_viscosity, launch,
                      (hc_cost){&w_timer, (2 + closure) * REAL, HC_COLUMN_SOLVE_FLOPS});
}

static hc_pressure_equation_args equation_of(const hc_model *model) {
    const hc_projection *s = (const hc_projection *)model->surface;
    return (hc_pressure_equation_args){hc_ocean_of(model), HC_R(model->settings.surface.theta),
                                       s->surface_coupling.at, s->vectors};
}

// The preconditioner stays that of the sea at rest. The operator follows the surface.
bool hc_stage_solve_pressure(hc_model *model, hc_error *error) {
    hc_projection *s = (hc_projection *)model->surface;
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
    apply_gradient(model, launch, ((hc_projection *)model->surface)->vectors.x,
                   &hc_correction_timer);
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
