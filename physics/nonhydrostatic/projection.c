// Sets up the projection: the pressure's solver, and the exchanges round it.
#include "physics/nonhydrostatic/nonhydrostatic.h"

#include <math.h>
#include <stdlib.h>

HC_TIMER(hc_pressure_timer, "pressure", &hc_step_timer, 245);

enum { PLANS = HC_MEAN_TRANSPORT_PLAN + 1 };

static const char *const plan_names[PLANS] = {[HC_PREDICTION_PLAN] = "prediction",
                                              [HC_PRESSURE_CHANGE_PLAN] = "pressure change",
                                              [HC_MEAN_TRANSPORT_PLAN] = "mean transport"};

// The surface's Robin condition acts like a layer of water this thick, in m.
static double robin_length(const hc_model_settings *settings) {
    const double theta_dt = settings->surface.theta * settings->dt;
    return settings->physics.gravity * theta_dt * theta_dt;
}

// A source acts as far as a long wave runs in a step, and never over much less than a depth.
static hc_solver_shape solver_shape(const hc_model_settings *settings) {
    const double depth = settings->shape.depth;
    return (hc_solver_shape){.settings = settings,
                             .nz = settings->shape.nz,
                             .reach_squared = depth * (robin_length(settings) + 0.4 * depth),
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
                         .per_dx2 = shape->nx > 1 ? HC_R(1 / (shape->dx * shape->dx)) : 0,
                         .per_dy2 = shape->ny > 1 ? HC_R(1 / (shape->dy * shape->dy)) : 0,
                         .surface_at_rest =
                             HC_R(1 / (hc_shape_dz(shape, 0) / 2 + robin_length(settings)))};
}

static void destroy(hc_surface *surface) {
    hc_projection *s = (hc_projection *)surface;
    for (int n = 0; n < PLANS; n++)
        hc_halo_destroy(surface->plans[n]);
    hc_field_destroy(s->solver->problem.domain->device, &s->surface_coupling);
    hc_solver_destroy(s->solver);
    free(s);
}

hc_surface *hc_projection_create(const hc_surface_problem *problem) {
    hc_domain *domain = problem->domain;
    hc_projection *s = hc_allocate(1, sizeof *s);
    s->base = (hc_surface){.destroy = destroy, .plan_count = PLANS};
    s->solver = hc_solver_create(
        &(hc_solver_problem){.shape = solver_shape(problem->settings),
                             .domain = domain,
                             .grid = problem->grid,
                             .name = "the pressure solver",
                             .timer = &hc_pressure_timer,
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
    return (hc_model_needs){.bytes = sizeof(hc_real) * plane + hc_solver_bytes(&shape, box),
                            .check_bytes = sizeof(hc_real) * plane * shape.nz,
                            .exchanges = PLANS,
                            .exchange = {{plan_names[HC_PREDICTION_PLAN], 1, 2 * shape.nz},
                                         {plan_names[HC_PRESSURE_CHANGE_PLAN], 1, shape.nz},
                                         {plan_names[HC_MEAN_TRANSPORT_PLAN], 1, 2}}};
}

// The rounds are those of step.c. The correction has three parts of about equal cost: that of u and
// v, that of w, and the integrals over the depth.
void hc_projection_outline(hc_outline *outline) {
    const hc_solver_shape shape = solver_shape(outline->settings);
    const hc_model_needs needs = hc_projection_needs(outline->settings, (hc_box){0, 0, 1, 1});
    hc_kernel_work correct_uv = hc_outline_on_interior(outline, HC_CORRECTION_WORK);
    hc_kernel_work correct_w = hc_outline_on_all(outline, HC_CORRECTION_WORK);
    correct_uv.cells /= 3;
    correct_w.cells /= 3;
    hc_outline_exchange(outline, needs.exchange[HC_PREDICTION_PLAN], 1,
                        hc_outline_on_all(outline, HC_W_WORK));
    hc_solver_outline(outline, &shape);
    hc_outline_exchange(outline, needs.exchange[HC_PRESSURE_CHANGE_PLAN], 1, correct_uv);
    hc_outline_exchange(outline, needs.exchange[HC_MEAN_TRANSPORT_PLAN], 1, correct_w);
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
    const double width = fmax(shape->nx > 1 ? shape->dx : 0, shape->ny > 1 ? shape->dy : 0);
    if (sizeof(hc_real) < sizeof(double) && width > FLATTEST_IN_SINGLE * thinnest)
        return hc_fail(
            error, HC_EXIT_INPUT,
            "cells are %.4g times as wide as they are thick, and over %d single precision "
            "cannot solve for the nonhydrostatic pressure; use a double-precision build, "
            "or physics.model = hydrostatic",
            width / thinnest, FLATTEST_IN_SINGLE);
    return true;
}
