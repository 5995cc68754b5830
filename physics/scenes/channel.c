// A front along a channel, in thermal-wind balance. It is baroclinically unstable: noise grows into
// eddies about 100 km apart.
#include "physics/scene.h"

#include "grid/maths.h"

static const double half_width = 40e3;           // m
static const double stratification = 6;          // degrees C from the floor to the surface
static const double warmer = 2.5, saltier = 0.2; // the south, against the middle of the front

// From 1 in the south to -1 in the north, and its northward gradient in 1/m.
typedef struct {
    double value, gradient;
} front;

// A grid that wraps round in y gets a second front, which leads back.
static front front_at(const hc_relative_point *at) {
    const double length = at->shape->ny * hc_shape_dy(at->shape), angle = 2 * HC_PI * (at->y - 0.5);
    const bool wraps = at->shape->periodic & HC_PERIODIC_Y;
    const double north = length / (2 * HC_PI) * (wraps ? hc_sin(angle) : angle);
    const double value = -hc_tanh(north / half_width);
    return (front){value, (value * value - 1) / half_width * (wraps ? hc_cos(angle) : 1)};
}

// Noise on the scale of the eddies, from -1 to 1 along the front. Noise on the scale of the cells
// is mostly smoothed away, and would take twice as long to grow.
static double meander(const hc_relative_point *at) {
    const double length = at->shape->nx * hc_shape_dx(at->shape, 0);
    const int knots = (int)fmax(2, fmin(length / 48e3, at->shape->nx)), knot = (int)(at->x * knots);
    const uint64_t seed = (uint64_t)at->settings->scene.seed;
    const double west = hc_noise(seed, knot, 0, -1),
                 east = hc_noise(seed, (knot + 1) % knots, 0, -1);
    return (west + (east - west) * (at->x * knots - knot)) * (1 - hc_square(front_at(at).value));
}

double hc_channel_formula(const hc_relative_point *at, hc_field_id quantity) {
    const hc_physics *physics = &at->settings->physics;
    const double full = at->shape->depth, height = full / 2 - at->depth; // above mid-depth
    const double f = hc_shape_coriolis(at->shape, at->y * at->shape->ny);
    // The south is lighter by this share. Without rotation nothing can balance that.
    const double lighter = fabs(f) < 2e-5 ? 0
                                          : physics->thermal_expansion * warmer -
                                                physics->haline_contraction * saltier;
    const double layered = 10 + stratification * height / full;
    switch (quantity) {
    case HC_TEMPERATURE:
        return layered + warmer * front_at(at).value + 8 * at->settings->scene.noise * meander(at);
    case HC_TARGET_TEMPERATURE:
        return layered + warmer * front_at(at).value;
    case HC_SALINITY:
    case HC_TARGET_SALINITY:
        return 35 + saltier * front_at(at).value;
    case HC_ETA: // leaves no pressure gradient, and so no flow, at mid-depth
        return lighter * full / 2 * front_at(at).value;
    case HC_U:
        return lighter == 0 ? 0 : -physics->gravity * lighter * front_at(at).gradient * height / f;
    case HC_TAUX:
        return at->settings->scene.wind * hc_square(hc_sin(HC_PI * at->y));
    default:
        return hc_scene_default(at->shape, quantity);
    }
}
