// The small scenes, and what all scenes share: added land, heat flux, noise and passive tracers.
#include "physics/scene.h"

#include "grid/maths.h"

// An even eastward wind, if there is any, over water at rest.
static double rest(const hc_relative_point *at, hc_field_id quantity) {
    return quantity == HC_TAUX ? at->settings->scene.wind : hc_scene_default(at->shape, quantity);
}

// Stommel's basin: easterlies in the south and westerlies in the north.
static double gyre(const hc_relative_point *at, hc_field_id quantity) {
    return quantity == HC_TAUX ? -at->settings->scene.wind * hc_cos(HC_PI * at->y)
                               : rest(at, quantity);
}

static double lock_exchange(const hc_relative_point *at, hc_field_id quantity) {
    if (quantity == HC_TEMPERATURE || quantity == HC_TARGET_TEMPERATURE)
        return at->x < 0.5 ? 5 : 30;
    return rest(at, quantity);
}

// Flat layers over a mountain that rises to a fifth of the depth.
static double seamount(const hc_relative_point *at, hc_field_id quantity) {
    const double full = at->shape->depth, r2 = hc_square(at->x - 0.5) + hc_square(at->y - 0.5);
    switch (quantity) {
    case HC_DEPTH:
        return full * (1 - 0.8 * hc_exp(-r2 / hc_square(0.18)));
    case HC_TEMPERATURE:
    case HC_TARGET_TEMPERATURE:
        return 5 + 12 * hc_exp(-3 * at->depth / full);
    case HC_SALINITY:
    case HC_TARGET_SALINITY:
        return 34.5 + 0.5 * at->depth / full;
    default:
        return rest(at, quantity);
    }
}

static bool within(const hc_relative_point *at, double x, double y, double radius) {
    return hc_square(at->x - x) + hc_square(at->y - y) < hc_square(radius);
}

// A stratified sea at rest. Its heat flux acts only on a disc in the middle.
static double convection(const hc_relative_point *at, hc_field_id quantity) {
    if (quantity == HC_TEMPERATURE || quantity == HC_TARGET_TEMPERATURE)
        return 10 - 1e-4 * at->depth;
    return rest(at, quantity);
}

static double heat_flux(const hc_relative_point *at) {
    const hc_scene_settings *scene = &at->settings->scene;
    return scene->kind != HC_CONVECTION || within(at, 0.5, 0.5, 0.3) ? scene->heat_flux : 0;
}

static bool on_added_land(const hc_relative_point *at) {
    switch (at->settings->scene.land) {
    case HC_LAND_HALF:
        return at->y > 0.5;
    case HC_LAND_CONTINENT:
        return within(at, 0.5, 0.5, 0.39894); // pi r^2 = 1/2
    case HC_LAND_ISLANDS:
        return within(at, 0.2, 0.3, 0.09) || within(at, 0.72, 0.68, 0.12) ||
               within(at, 0.97, 0.15, 0.06);
    default:
        return false;
    }
}

// Smooth, positive, and different for each tracer.
static double passive(const hc_relative_point *at, int tracer) {
    const double across = hc_sin(2 * HC_PI * (1 + tracer % 3) * at->x + tracer);
    const double along = hc_cos(2 * HC_PI * (1 + tracer % 2) * at->y);
    return 1 + 0.4 * (across + along) * hc_exp(-at->depth / at->shape->depth);
}

static double value(const void *context, hc_field_id quantity, const hc_grid_point *place) {
    static hc_formula *const formula[] = {
        [HC_AT_REST] = rest,
        [HC_CHANNEL] = hc_channel_formula,
        [HC_GYRE] = gyre,
        [HC_LOCK_EXCHANGE] = lock_exchange,
        [HC_SEAMOUNT] = seamount,
        [HC_GLOBAL] = hc_global_formula,
        [HC_CONVECTION] = convection,
        [HC_PATCH] = hc_patch_formula,
        [HC_COAST] = hc_coast_formula,
    };
    const hc_model_settings *settings = context;
    const hc_shape *shape = place->shape;
    const hc_location location = hc_field_table[quantity].location;
    const hc_relative_point at = {
        settings, shape, (place->i + (location == HC_WEST_FACE ? 0 : 0.5)) / shape->nx,
        (place->j + (location == HC_SOUTH_FACE ? 0 : 0.5)) / shape->ny, place->depth};
    if (quantity == HC_PASSIVE)
        return (settings->scene.kind >= HC_PATCH ? hc_patch_passive : passive)(&at, place->member);
    if (quantity == HC_HEAT_FLUX)
        return heat_flux(&at);
    if (quantity == HC_DEPTH && on_added_land(&at))
        return 0;
    const double smooth = formula[settings->scene.kind](&at, quantity);
    if (quantity != HC_TEMPERATURE)
        return smooth;
    return smooth + settings->scene.noise *
                        hc_noise((uint64_t)settings->scene.seed, place->i, place->j, place->k);
}

hc_scene hc_built_in_scene(const hc_model_settings *settings) {
    const hc_scene_kind kind = settings->scene.kind;
    const bool has_relief = kind == HC_SEAMOUNT || kind == HC_GLOBAL || kind == HC_COAST;
    return (hc_scene){value, settings, .flat = !has_relief && settings->scene.land == HC_LAND_NONE};
}
