// What follows from the keys that are given, and the rules that join several keys.
#include "app/settings/settings.h"

#include "physics/nonhydrostatic/nonhydrostatic.h"

#include <math.h>
#include <string.h>

int hc_settings_origin(const hc_settings *settings, const char *key) {
    return settings->origin[hc_key_find(key) - hc_keys];
}

bool hc_settings_given(const hc_settings *settings, const char *key) {
    return hc_settings_origin(settings, key) != 0;
}

// 1 / dx^2 + 1 / dy^2 of the smallest cell. The shortest wave's Laplacian is four times that.
static double inverse_squares(const hc_shape *shape) {
    const double dx = fmin(hc_shape_dx(shape, 0), hc_shape_dx(shape, shape->ny));
    const double dy = hc_shape_dy(shape);
    return 1 / (dx * dx) + 1 / (dy * dy);
}

// The step keeps f dt and the speed of internal waves within their limits. The viscosity makes the
// western boundary layer, (nu / beta)^(1/3), most of a cell wide, as far as that is stable.
static void follow_resolution(hc_settings *settings) {
    hc_shape *shape = &settings->job.model.shape;
    if (!hc_settings_given(settings, "grid.nx"))
        shape->nx = (int)fmax(1, round(shape->longitudes / settings->resolution));
    if (!hc_settings_given(settings, "grid.ny"))
        shape->ny = (int)fmax(1, round((shape->north - shape->south) / settings->resolution));
    const double degrees =
        fmin(shape->longitudes / shape->nx, (shape->north - shape->south) / shape->ny);
    if (!hc_settings_given(settings, "time.dt"))
        settings->job.model.dt = 1200 * fmin(degrees, 2);
    if (hc_settings_given(settings, "closure.viscosity"))
        return;
    const double per_d2 = inverse_squares(shape);
    const double widest = hc_shape_dx(shape, shape->ny / 2.0);
    const double munk = fabs(shape->rotation) / shape->radius * widest * widest * widest;
    const double laplacian = fmin(munk, 0.08 / (settings->job.model.dt * per_d2));
    hc_physics *physics = &settings->job.model.physics;
    physics->viscosity =
        (hc_real)(physics->lateral == HC_BIHARMONIC ? laplacian / (4 * per_d2) : laplacian);
}

// Whether a key was given after another, or with it. A deck's line is harmless once an argument has
// given the key that would contradict it.
static bool given_beside(const hc_settings *settings, const char *key, const char *other) {
    return hc_settings_origin(settings, other) == HC_FROM_ARGUMENT
               ? hc_settings_origin(settings, key) == HC_FROM_ARGUMENT
               : hc_settings_given(settings, key);
}

static bool follow_levels(hc_settings *settings, hc_error *error) {
    hc_shape *shape = &settings->job.model.shape;
    const char *const keys[] = {"grid.nz", "grid.depth", "grid.stretch"};
    const double given[] = {shape->nz, shape->depth, shape->stretch};
    hc_shape_follow_levels(shape);
    const double listed[] = {shape->nz, shape->depth, shape->stretch};
    for (int n = 0; n < 3; n++)
        if (given_beside(settings, keys[n], "grid.levels") &&
            fabs(given[n] - listed[n]) > 1e-9 * listed[n])
            return hc_fail(error, HC_EXIT_INPUT,
                           "%s = %.10g contradicts grid.levels, which lists %d levels down to "
                           "%.10g m; drop it, or set grid.levels=none",
                           keys[n], given[n], shape->nz, shape->depth);
    const double most = hc_key_find("grid.depth")->most;
    return shape->depth <= most ||
           hc_fail(error, HC_EXIT_INPUT, "grid.levels adds up to %g m, and may have at most %g m",
                   shape->depth, most);
}

// A deck's m4/s mean nothing as m2/s. So when an argument changes the closure's order, the deck's
// coefficients become those that damp the shortest wave at the same rate.
static void follow_closure(hc_settings *settings, hc_lateral of_deck) {
    hc_physics *physics = &settings->job.model.physics;
    if (of_deck == HC_NO_CLOSURE || physics->lateral == HC_NO_CLOSURE ||
        (of_deck == HC_BIHARMONIC) == (physics->lateral == HC_BIHARMONIC))
        return;
    const double shortest = 4 * inverse_squares(&settings->job.model.shape);
    const double factor = of_deck == HC_BIHARMONIC ? shortest : 1 / shortest;
    const char *const keys[] = {"closure.viscosity", "closure.diffusivity"};
    hc_real *const values[] = {&physics->viscosity, &physics->diffusivity};
    for (int n = 0; n < 2; n++)
        if (hc_settings_origin(settings, keys[n]) > 0 && *values[n] > 0) {
            *values[n] = (hc_real)(*values[n] * factor);
            settings->closure_converted = true;
        }
}

bool hc_settings_count_steps(hc_settings *settings, hc_clock from, hc_error *error) {
    if (settings->end_time == 0)
        return true;
    const double left = ceil((settings->end_time - from.time) / settings->job.model.dt - 1e-6);
    if (left < 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "the checkpoint is at %g s, past time.duration = %g s, which is the model "
                       "time at which to stop; raise it",
                       from.time, settings->end_time);
    if ((double)from.step + left > hc_key_find("time.steps")->most)
        return hc_fail(error, HC_EXIT_INPUT, "time.duration is %g steps; shorten it", left);
    settings->steps = from.step + (int64_t)left;
    return true;
}

// An argument for either key overrides the deck's line for the other.
static bool follow_duration(hc_settings *settings, hc_error *error) {
    const int steps = hc_settings_origin(settings, "time.steps");
    const int duration = hc_settings_origin(settings, "time.duration");
    if (steps != 0 && (steps > 0) == (duration > 0))
        return hc_fail(error, HC_EXIT_INPUT,
                       "time.steps and time.duration are both given; keep one");
    settings->end_time = steps == HC_FROM_ARGUMENT ? 0 : settings->duration;
    settings->duration = 0;
    return hc_settings_count_steps(settings, (hc_clock){0}, error);
}

static bool follows_from_another(const hc_settings *settings, const hc_key *key) {
    if (strcmp(key->name, "time.steps") == 0)
        return settings->duration > 0;
    if (strstr("grid.nz grid.depth", key->name))
        return settings->job.model.shape.levels.count > 0;
    return settings->resolution > 0 && strstr("grid.nx grid.ny time.dt", key->name);
}

static bool check_required(const hc_settings *settings, hc_error *error) {
    const hc_shape *shape = &settings->job.model.shape;
    const char *missing = NULL;
    if (shape->geometry == HC_CARTESIAN && shape->dx == 0 && shape->dy == 0)
        missing = "grid.dx";
    for (int n = hc_key_count - 1; n >= 0; n--)
        if (hc_keys[n].required && !settings->origin[n] &&
            !follows_from_another(settings, &hc_keys[n]))
            missing = hc_keys[n].name;
    return !missing || hc_fail(error, HC_EXIT_INPUT,
                               "%.400s does not set %s; add it to the deck or the command line",
                               settings->deck, missing);
}

static bool check_geometry(const hc_settings *settings, hc_error *error) {
    const hc_shape *shape = &settings->job.model.shape;
    const bool sphere = shape->geometry == HC_SPHERE;
    static const char *const only_on[2][7] = {{"grid.dx", "grid.dy", "physics.f0", "physics.beta"},
                                              {"grid.south", "grid.north", "grid.west",
                                               "grid.longitudes", "grid.radius",
                                               "physics.rotation"}};
    for (const char *const *key = only_on[!sphere]; *key; key++)
        if (given_beside(settings, *key, "grid.geometry"))
            return hc_fail(error, HC_EXIT_INPUT,
                           "%s has no effect with grid.geometry = %s; drop it", *key,
                           sphere ? "sphere" : "cartesian");
    if (!sphere && settings->resolution > 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "grid.resolution needs grid.geometry = sphere; set grid.dx instead");
    if (sphere && shape->south >= shape->north)
        return hc_fail(error, HC_EXIT_INPUT, "grid.south (%g) must be less than grid.north (%g)",
                       shape->south, shape->north);
    if (sphere && (shape->periodic & HC_PERIODIC_Y))
        return hc_fail(error, HC_EXIT_INPUT,
                       "a sphere cannot wrap round in y; set grid.periodic to x or none");
    return true;
}

static bool check_model(hc_settings *settings, hc_error *error) {
    hc_model_settings *model = &settings->job.model;
    if (hc_is_hydrostatic(model))
        return model->surface.theta == 1 ||
               !given_beside(settings, "free_surface.theta", "physics.model") ||
               hc_fail(
                   error, HC_EXIT_INPUT,
                   "free_surface.theta has no effect with physics.model = hydrostatic; drop it");
    if (model->surface.method == HC_SURFACE_SPLIT &&
        given_beside(settings, "free_surface.solver", "physics.model"))
        return hc_fail(error, HC_EXIT_INPUT,
                       "physics.model = nonhydrostatic has no substeps, since its pressure solver "
                       "moves the surface; drop free_surface.solver = split");
    model->surface.method = HC_SURFACE_IMPLICIT;
    return hc_nonhydrostatic_check(model, error);
}

static bool complete(hc_settings *settings, hc_error *error) {
    if (!check_required(settings, error) || !check_geometry(settings, error))
        return false;
    hc_shape *shape = &settings->job.model.shape;
    shape->dx = shape->dx > 0 ? shape->dx : shape->dy;
    shape->dy = shape->dy > 0 ? shape->dy : shape->dx;
    if (shape->levels.count > 0 && !follow_levels(settings, error))
        return false;
    if (settings->resolution > 0)
        follow_resolution(settings);
    settings->job.device.time_kernels |= settings->report.roofline;
    return settings->duration == 0 || follow_duration(settings, error);
}

bool hc_settings_parse(hc_settings *settings, const char *deck, const char *bytes, size_t size,
                       int count, char *const *arguments, hc_error *error) {
    *settings = hc_settings_defaults();
    snprintf(settings->deck, sizeof settings->deck, "%s", deck);
    bool ok = hc_deck_read(settings, bytes, size, error);
    const hc_lateral closure = settings->job.model.physics.lateral;
    for (int n = 0; ok && n < count; n++)
        ok = hc_deck_override(settings, arguments[n], error);
    if (!ok || !complete(settings, error))
        return false;
    follow_closure(settings, closure);
    return check_model(settings, error) && (!hc_has_substeps(&settings->job.model) ||
                                            hc_split_surface_check(&settings->job.model, error));
}
