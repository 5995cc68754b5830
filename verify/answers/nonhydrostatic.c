// Known answers that need the vertical acceleration: two waves as short as the water is deep, and
// vortices that overturn. Each is a slice from west to east.
#include "grid/maths.h"
#include "verify/answers/answers.h"

static const double g = 9.81;

// Square cells. The solver's residual lies far below the errors of the grid.
static hc_setup slice(int nx, int nz, double depth, double duration, int steps) {
    hc_setup setup = hc_box_setup(nx, 1, nz, depth / nz, depth, duration, steps);
    return hc_nonhydrostatic_setup(setup, 1e-5);
}

static const double basin = 10; // m, long and deep

// The surface is centred in time, and so of second order.
static hc_setup seiche_setup(int refinement) {
    hc_setup setup = slice(10 * refinement, 10 * refinement, basin, 5.6, 56 * refinement);
    setup.model.shape.periodic = HC_PERIODIC_Y;
    setup.model.surface.theta = 0.5;
    return setup;
}

// omega^2 = g k tanh(k H) gives 3.5858 s. A hydrostatic basin would swing in 2.02 s.
static double seiche_period(void) {
    const double k = HC_PI / basin;
    return 2 * HC_PI / sqrt(g * k * hc_tanh(k * basin));
}

static double hyperbolic_cosine(double x) {
    return (hc_exp(x) + hc_exp(-x)) / 2;
}

static double seiche(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const double height = 1e-4, k = HC_PI / basin, omega = 2 * HC_PI / seiche_period();
    const double phase = omega * ((const hc_moment *)moment)->time;
    switch (quantity) {
    case HC_ETA:
        return height * hc_cos(k * at->x) * hc_cos(phase);
    case HC_U:
        return height * g * k / omega * hyperbolic_cosine(k * (basin - at->depth)) /
               hyperbolic_cosine(k * basin) * hc_sin(k * at->x) * hc_sin(phase);
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

const hc_known_answer hc_deep_seiche = {.name = "deep seiche",
                                        .setup = seiche_setup,
                                        .value = seiche,
                                        .period = seiche_period,
                                        .grids = 3,
                                        .limit = 1e-3,
                                        .order = 2};

static const double N = 0.01, f = 0.005; // 1/s

// omega^2 = (N^2 k^2 + f^2 m^2) / (k^2 + m^2), with k = m. A hydrostatic wave is 41% faster.
static double short_wave_period(void) {
    return 2 * HC_PI / sqrt((N * N + f * f) / 2);
}

static hc_setup short_wave_setup(int refinement) {
    hc_setup setup =
        slice(64 * refinement, 32 * refinement, 100, 1.6 * short_wave_period(), 160 * refinement);
    setup.model.shape.f0 = f;
    return setup;
}

// Layers at rest, lifted by little enough to be linear and by enough to show in single precision.
static double short_wave(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const double height = 0.05, expansion = 2e-4, k = HC_PI / at->shape->depth;
    const double omega = 2 * HC_PI / short_wave_period();
    const double phase = omega * ((const hc_moment *)moment)->time;
    const double lift = height * hc_sin(k * at->depth) * hc_cos(k * at->x);
    switch (quantity) {
    case HC_TEMPERATURE:
        return 10 + N * N * (at->shape->depth / 2 - at->depth - lift) / (g * expansion);
    case HC_U:
        return -height * N * N / (2 * omega) * hc_cos(k * at->depth) * hc_sin(k * at->x) *
               hc_sin(phase);
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

// Errors of second and third order have opposite signs here, so the case has a limit but no order.
const hc_known_answer hc_short_internal_wave = {.name = "internal wave, k = m",
                                                .setup = short_wave_setup,
                                                .value = short_wave,
                                                .period = short_wave_period,
                                                .grids = 1,
                                                .limit = 2e-3};

#define SWIRL 0.05                    // m/s
static const double viscosity = 0.01; // m2/s

// Viscosity is of first order in time, so the step falls with the square of the spacing.
static hc_setup vortex_setup(int refinement) {
    hc_setup setup = slice(16 * refinement, 8 * refinement, 1, 2, 25 * refinement * refinement);
    hc_physics *physics = &setup.model.physics;
    physics->gravity = HC_R(1e4); // makes the surface a lid
    physics->lateral = HC_LAPLACIAN;
    physics->viscosity = physics->vertical_viscosity = (hc_real)viscosity;
    return setup;
}

// Taylor and Green's vortices keep their shape as they decay, and drift with the current.
static double vortices(double current, const hc_moment *now, hc_field_id quantity,
                       const hc_grid_point *at) {
    if (quantity != HC_U)
        return hc_scene_default(at->shape, quantity);
    const double k = HC_PI / at->shape->depth, decay = hc_exp(-2 * viscosity * k * k * now->time);
    return current +
           SWIRL * decay * hc_sin(k * (at->x - current * now->time)) * hc_cos(k * at->depth);
}

static double still_vortices(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    return vortices(0, moment, quantity, at);
}

// These keep pace with the current only if w is advected as u is.
static double drifting_vortices(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    return vortices(0.1, moment, quantity, at);
}

const hc_known_answer hc_taylor_green = {.name = "Taylor-Green decay",
                                         .setup = vortex_setup,
                                         .value = still_vortices,
                                         .quantity = HC_U,
                                         .scale = SWIRL,
                                         .grids = 2,
                                         .limit = 5e-4,
                                         .order = 2};

const hc_known_answer hc_taylor_green_drift = {.name = "Taylor-Green drift",
                                               .setup = vortex_setup,
                                               .value = drifting_vortices,
                                               .quantity = HC_U,
                                               .scale = SWIRL,
                                               .grids = 2,
                                               .limit = 5e-4,
                                               .order = 2};
