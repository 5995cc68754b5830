// The benchmark's doubly periodic scenes. They are frozen with it, and are made of cubics, so that
// even a large patch is computed in seconds.
#include "physics/scene.h"

#include <math.h>

static const double stratification = 6;          // degrees C from the floor to the surface
static const double warmer = 2.5, saltier = 0.2; // in the warmest band
static const double peak = 2.598;                // brings s (1 - s^2) to 1

static double saw(double turns) {
    return 2 * (turns - floor(turns)) - 1;
}

// Much like a sine of period 1.
static double wave(double turns) {
    const double s = saw(turns);
    return peak * s * (1 - s * s);
}

static double wave_slope(double turns) {
    return 2 * peak * (1 - 3 * hc_square(saw(turns)));
}

// Warm and cold bands, about 64 rows from crest to crest, in thermal-wind balance.
double hc_patch_formula(const hc_relative_point *at, hc_field_id quantity) {
    const hc_physics *physics = &at->settings->physics;
    const double full = at->shape->depth, height = full / 2 - at->depth; // above mid-depth
    const int bands = hc_imax(1, at->shape->ny / 64);
    const double length = at->shape->ny * hc_shape_dy(at->shape) / bands;
    const double strength = fmin(1, length / 256e3), band = strength * wave(bands * at->y);
    const double f = hc_shape_coriolis(at->shape, at->y * at->shape->ny);
    const double lighter =
        physics->thermal_expansion * warmer - physics->haline_contraction * saltier;
    switch (quantity) {
    case HC_TEMPERATURE:
    case HC_TARGET_TEMPERATURE:
        return 10 + stratification * height / full + warmer * band;
    case HC_SALINITY:
    case HC_TARGET_SALINITY:
        return 35 + saltier * band;
    case HC_ETA:
        return lighter * full / 2 * band;
    case HC_U:
        return fabs(f) < 2e-5 ? 0
                              : -physics->gravity * lighter * strength * wave_slope(bands * at->y) /
                                    length * height / f;
    case HC_TAUX:
        return at->settings->scene.wind * wave(at->y);
    default:
        return hc_scene_default(at->shape, quantity);
    }
}

// The same water round a winding continent, with slopes that reach the full depth.
double hc_coast_formula(const hc_relative_point *at, hc_field_id quantity) {
    if (quantity != HC_DEPTH)
        return hc_patch_formula(at, quantity);
    const double relief = 0.6 * wave(at->x + 0.2 * wave(at->y)) + 0.4 * wave(at->x + 2 * at->y);
    return at->shape->depth * fmax(0, fmin(1, 0.6 + 2 * relief));
}

double hc_patch_passive(const hc_relative_point *at, int tracer) {
    return 1 + 0.4 * wave((1 + tracer % 3) * at->x + at->y + 0.1 * tracer) +
           0.2 * at->depth / at->shape->depth;
}
