// Known answers that travel: surface waves, an internal wave, and a tracer carried once round.
#include "grid/maths.h"
#include "verify/answers/answers.h"

static const double g = 9.81, f = 1e-4, depth = 1000;

// A doubly periodic box `length` wide, stepped so that time errors are of second order too.
static hc_setup box(int nx, int ny, int nz, double length, double duration, int steps) {
    hc_setup setup = hc_box_setup(nx, ny, nz, length / nx, depth, duration, steps);
    setup.model.shape.f0 = f;
    setup.model.physics.chi = 0;
    setup.model.surface.filter = 0.284;
    return setup;
}

static double wavenumber(const hc_shape *shape, int waves) {
    return 2 * HC_PI * waves / (shape->nx * shape->dx);
}

#define HEIGHT 1e-3 // m: low enough to be linear

static hc_setup gravity_wave_setup(int refinement) {
    return box(25 * refinement, 25 * refinement, 1, 1e7, 36000, 45 * refinement);
}

// An inertia-gravity wave that runs north-east, two wavelengths each way.
static double gravity_wave(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const double k = wavenumber(at->shape, 2), w = sqrt(f * f + g * depth * 2 * k * k);
    const double phase = k * (at->x + at->y) - w * ((const hc_moment *)moment)->time;
    const double c = g * HEIGHT * k / (w * w - f * f);
    switch (quantity) {
    case HC_ETA:
        return HEIGHT * hc_cos(phase);
    case HC_U:
        return c * (w * hc_cos(phase) - f * hc_sin(phase));
    case HC_V:
        return c * (w * hc_cos(phase) + f * hc_sin(phase));
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

const hc_known_answer hc_gravity_wave = {
    "inertia-gravity wave", gravity_wave_setup, gravity_wave,  HC_ETA,
    .scale = HEIGHT,        .grids = 3,         .limit = 0.01, .order = 2};

static hc_setup adjustment_setup(int refinement) {
    return box(32 * refinement, 1, 1, 1e7, 36000, 45 * refinement);
}

// Geostrophic adjustment of ridges of water: rotation holds one part up, and the other swings.
static double adjustment(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    if (quantity != HC_ETA)
        return hc_scene_default(at->shape, quantity);
    const double k = wavenumber(at->shape, 1), free = g * depth * k * k, w = sqrt(f * f + free);
    const double swing = hc_cos(w * ((const hc_moment *)moment)->time);
    return HEIGHT * hc_cos(k * at->x) * (f * f + free * swing) / (w * w);
}

const hc_known_answer hc_adjustment = {
    "Rossby adjustment", adjustment_setup, adjustment,     HC_ETA,
    .scale = HEIGHT,     .grids = 2,       .limit = 0.002, .order = 2};

#define SPEED 2e-3 // m/s, against a wave speed of 0.64

static hc_setup internal_wave_setup(int refinement) {
    hc_setup setup = box(16 * refinement, 1, 8 * refinement, 40e3, 40000, 40 * refinement);
    setup.model.physics.tracer_scheme = HC_CENTERED2;
    return setup;
}

// The first mode of a constant buoyancy frequency N. Tracers are half a step ahead of the flow.
static double internal_wave(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const hc_moment *now = moment;
    const double N = 2e-3, expansion = 2e-4, k = wavenumber(at->shape, 1), m = HC_PI / depth;
    const double w = sqrt(f * f + N * N * k * k / (m * m)), phase = k * at->x - w * now->time;
    const double pressure = SPEED * (w * w - f * f) / (w * k);
    const double buoyancy = pressure * m * hc_sin(m * at->depth) * hc_cos(phase - w * now->dt / 2);
    switch (quantity) {
    case HC_U:
        return SPEED * hc_cos(m * at->depth) * hc_cos(phase);
    case HC_V:
        return SPEED * hc_cos(m * at->depth) * hc_sin(phase) * f / w;
    case HC_ETA:
        return pressure * hc_cos(phase) / g;
    case HC_TEMPERATURE:
        return 10 + (N * N * (depth / 2 - at->depth) + buoyancy) / (g * expansion);
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

const hc_known_answer hc_internal_wave = {
    "internal wave", internal_wave_setup, internal_wave, HC_U,
    .scale = SPEED,  .grids = 2,          .limit = 0.02, .order = 2};

// Steps so short that the error of the scheme in space hides that of Adams-Bashforth.
static hc_setup advection_setup(hc_scheme scheme, int cells, int steps) {
    hc_setup setup = box(cells, cells, 1, 1000, 1000, steps);
    setup.model.shape.depth = 1;
    setup.model.shape.f0 = 0;
    setup.model.physics.thermal_expansion = 0;
    setup.model.physics.tracer_scheme = scheme;
    setup.model.physics.momentum_scheme = HC_NO_ADVECTION;
    return setup;
}

static hc_setup centered_setup(int refinement) {
    return advection_setup(HC_CENTERED2, 16 * refinement, 200 * refinement);
}

static hc_setup upwind_setup(int refinement) {
    return advection_setup(HC_UPWIND3, 16 * refinement, 150 * refinement * refinement);
}

static hc_setup weno_setup(int refinement) {
    return advection_setup(HC_WENO5, 12 * refinement, 600 * refinement * refinement);
}

// A current of 1 m/s east and 1 m/s south, so that both sides are upwind.
static double advection(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const double k = wavenumber(at->shape, 1), time = ((const hc_moment *)moment)->time;
    switch (quantity) {
    case HC_U:
        return 1;
    case HC_V:
        return -1;
    case HC_TEMPERATURE:
        return hc_sin(k * (at->x - time)) + hc_sin(k * (at->y + time));
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

// The limits are a quarter above 2 pi (k dx)^order / 6, 12 and 60, the errors of linear theory.
const hc_known_answer hc_advection_2 = {"centered2 advection", centered_setup, advection,
                                        HC_TEMPERATURE,        .scale = 1,     .grids = 2,
                                        .limit = 0.05,         .order = 2};
const hc_known_answer hc_advection_3 = {"upwind3 advection", upwind_setup, advection,
                                        HC_TEMPERATURE,      .scale = 1,   .grids = 2,
                                        .limit = 0.005,      .order = 3};
const hc_known_answer hc_advection_5 = {"weno5 advection", weno_setup, advection,
                                        HC_TEMPERATURE,    .scale = 1, .grids = 2,
                                        .limit = 1.6e-4,   .order = 5};
