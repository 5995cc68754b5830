// Known answers that are exact, in a small sea with a seamount and islands: flat layers stay at
// rest, and a uniform tracer stays uniform however it is stirred.
#include "grid/maths.h"
#include "verify/answers/answers.h"

static hc_setup sea_setup(int refinement) {
    hc_setup setup = hc_box_setup(23 * refinement, 19 * refinement, 7, 5000, 500, 8000, 40);
    hc_model_settings *model = &setup.model;
    model->shape.stretch = 3;
    model->shape.f0 = 1e-4;
    model->physics.density = HC_DENSITY_TEOS10;
    model->physics.lateral = HC_LAPLACIAN;
    model->physics.viscosity = 100;
    model->physics.vertical_viscosity = HC_R(1e-3);
    model->physics.linear_drag = HC_R(1e-3);
    model->physics.passive = 1;
    return setup;
}

// The square of the distance from a point, in widths of the sea.
static double distance2(const hc_grid_point *at, double x, double y) {
    return hc_square((at->i + 0.5) / at->shape->nx - x) +
           hc_square((at->j + 0.5) / at->shape->ny - y);
}

static double resting(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    (void)moment;
    switch (quantity) {
    case HC_DEPTH:
        if (distance2(at, 0.2, 0.25) < 0.01 || distance2(at, 0.75, 0.8) < 0.005)
            return 0;
        return at->shape->depth * (1 - 0.8 * hc_exp(-25 * distance2(at, 0.55, 0.45)));
    case HC_TEMPERATURE:
        return 5 + 12 * hc_exp(-3 * at->depth / at->shape->depth);
    case HC_SALINITY:
        return 34.5 + 0.5 * at->depth / at->shape->depth;
    case HC_PASSIVE:
        return 0.7; // not a power of two, whose products would all be exact
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

const hc_known_answer hc_resting_sea = {"rest over a seamount", sea_setup,  resting,    HC_U,
                                        .and_next = true,       .scale = 1, .grids = 1, .limit = 0};

static hc_setup stirred_setup(int refinement) {
    hc_setup setup = sea_setup(refinement);
    setup.model.physics.diffusivity = 20;
    setup.model.physics.vertical_diffusivity = HC_R(1e-4);
    return setup;
}

static double stirred(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const bool stir =
        quantity == HC_ETA || quantity == HC_U || quantity == HC_V || quantity == HC_TEMPERATURE;
    return resting(moment, quantity, at) +
           (stir ? 0.2 * hc_noise(quantity, at->i, at->j, at->k) : 0);
}

const hc_known_answer hc_stirred_sea = {"uniform tracer, stirred",
                                        stirred_setup,
                                        stirred,
                                        HC_PASSIVE,
                                        .scale = 1,
                                        .grids = 1,
                                        .limit = 0};

// Neither answer may depend on how well the pressure is solved.
static const double rough_tolerance = 0.3;

static hc_setup nonhydrostatic_sea_setup(int refinement) {
    return hc_nonhydrostatic_setup(sea_setup(refinement), rough_tolerance);
}

static hc_setup nonhydrostatic_stirred_setup(int refinement) {
    return hc_nonhydrostatic_setup(stirred_setup(refinement), rough_tolerance);
}

const hc_known_answer hc_nonhydrostatic_resting_sea = {.name = "nonhydrostatic rest",
                                                       .setup = nonhydrostatic_sea_setup,
                                                       .value = resting,
                                                       .quantity = HC_U,
                                                       .and_next = true,
                                                       .scale = 1,
                                                       .grids = 1,
                                                       .limit = 0};

const hc_known_answer hc_nonhydrostatic_stirred_sea = {.name = "nonhydrostatic tracer",
                                                       .setup = nonhydrostatic_stirred_setup,
                                                       .value = stirred,
                                                       .quantity = HC_PASSIVE,
                                                       .scale = 1,
                                                       .grids = 1,
                                                       .limit = 0};
