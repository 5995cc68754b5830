// Known answers that flow: two driven by wind, one on the sphere, and a gravity current.
#include "grid/maths.h"
#include "verify/answers/answers.h"

#include <stdlib.h>

static const double g = 9.81, rho = 1000;

static bool at_start(const void *moment) {
    return ((const hc_moment *)moment)->time == 0;
}

static const double ekman_wind = 0.01, ekman_viscosity = 1e-3;

// From rest. A mean over the last inertial period removes the oscillation, all but a part that
// fades as time to the power 3/2; after 24 periods that lies well under the grid's error.
static hc_setup ekman_setup(int refinement) {
    const double f = 1e-4;
    const int period = 48 * refinement;
    hc_setup setup = hc_box_setup(1, 1, 50 * refinement, 1e6, 100, 24 * 2 * HC_PI / f, 24 * period);
    setup.averaged = period;
    setup.model.shape.f0 = f;
    setup.model.physics.vertical_viscosity = (hc_real)ekman_viscosity;
    setup.model.physics.momentum_scheme = HC_NO_ADVECTION;
    return setup;
}

static double ekman(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    if (quantity == HC_TAUX)
        return ekman_wind;
    if (at_start(moment) || (quantity != HC_U && quantity != HC_V))
        return hc_scene_default(at->shape, quantity);
    const double f = at->shape->f0;
    const double d = sqrt(2 * ekman_viscosity / f), angle = -at->depth / d - HC_PI / 4;
    const double speed = sqrt(2) * ekman_wind / (rho * f * d) * hc_exp(-at->depth / d);
    return speed * (quantity == HC_U ? hc_cos(angle) : hc_sin(angle));
}

// The scale is the answer's own root mean square.
const hc_known_answer hc_ekman_layer = {"Ekman layer", ekman_setup,      ekman,
                                        HC_U,          .and_next = true, .scale = 4.73e-3,
                                        .grids = 2,    .limit = 0.02,    .order = 2};

static const double gyre_wind = 1e-3, gyre_drag = 2e-6; // N/m2 and 1/s

// Ten times the drag's time from rest, with a boundary current a tenth of the basin wide.
static hc_setup stommel_setup(int refinement) {
    const int cells = 16 * refinement;
    hc_setup setup =
        hc_box_setup(cells, cells, 1, 1e6 / cells, 100, 10 / gyre_drag, 400 * refinement);
    setup.model.shape.periodic = HC_PERIODIC_NONE;
    setup.model.shape.beta = 2e-11;
    setup.model.physics.linear_drag = (hc_real)(gyre_drag * setup.model.shape.depth);
    setup.model.physics.momentum_scheme = HC_NO_ADVECTION;
    setup.model.physics.tracer_scheme = HC_CENTERED2;
    return setup;
}

// The velocity's stream function is P sin(l y) (1 - A exp(a x) - (1 - A) exp(b x)).
static double stommel(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    const double length = at->shape->nx * at->shape->dx, l = HC_PI / length;
    if (quantity == HC_TAUX)
        return -gyre_wind * hc_cos(l * at->y);
    if (at_start(moment) || (quantity != HC_U && quantity != HC_V))
        return hc_scene_default(at->shape, quantity);
    const double half = at->shape->beta / (2 * gyre_drag), root = sqrt(half * half + l * l);
    const double a = root - half, b = -root - half;
    const double A = (1 - hc_exp(b * length)) / (hc_exp(a * length) - hc_exp(b * length));
    const double east = A * hc_exp(a * at->x), west = (1 - A) * hc_exp(b * at->x);
    const double P = gyre_wind / (rho * gyre_drag * l * at->shape->depth);
    return quantity == HC_U ? -P * l * hc_cos(l * at->y) * (1 - east - west)
                            : -P * hc_sin(l * at->y) * (a * east + b * west);
}

// The scale is the greatest speed of Sverdrup's interior flow.
const hc_known_answer hc_stommel_gyre = {"Stommel gyre", stommel_setup,    stommel,
                                         HC_U,           .and_next = true, .scale = 1.57e-3,
                                         .grids = 2,     .limit = 0.01,    .order = 2};

static hc_setup solid_body_setup(int refinement) {
    hc_setup setup =
        hc_box_setup(8 * refinement, 16 * refinement, 1, 0, 2998, 86400, 48 * refinement);
    hc_shape *shape = &setup.model.shape;
    shape->geometry = HC_SPHERE;
    shape->periodic = HC_PERIODIC_X;
    shape->south = -50;
    shape->north = 60;
    shape->radius = 6.37122e6;
    shape->rotation = 7.292e-5;
    return setup;
}

// Case 2 of Williamson et al. (1992): once round in 12 days, in balance with the surface. Without
// the metric terms, 4% of the surface's fall from equator to pole would be out of balance.
static double solid_body(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    (void)moment;
    const hc_shape *shape = at->shape;
    const double u = 2 * HC_PI * shape->radius / (12 * 86400), latitude = at->y * HC_PI / 180;
    const double fall = (shape->radius * shape->rotation * u + u * u / 2) / g;
    if (quantity == HC_ETA)
        return -fall * hc_sin(latitude) * hc_sin(latitude);
    return quantity == HC_U ? u * hc_cos(latitude) : hc_scene_default(at->shape, quantity);
}

// The scale is that fall.
const hc_known_answer hc_solid_body = {
    "solid-body flow", solid_body_setup, solid_body,    HC_ETA,
    .scale = 1905,     .grids = 2,       .limit = 1e-3, .order = 2};

static const double cold = 5, warm = 30;

static hc_setup lock_setup(int refinement) {
    hc_setup setup = hc_box_setup(128 * refinement, 1, 20, 500.0 / refinement, 20, 17 * 3600, 2040);
    setup.model.shape.periodic = HC_PERIODIC_Y;
    setup.model.physics.lateral = HC_LAPLACIAN;
    setup.model.physics.viscosity = 10;
    setup.model.physics.vertical_viscosity = HC_R(1e-4);
    return setup;
}

static double lock(const void *moment, hc_field_id quantity, const hc_grid_point *at) {
    (void)moment;
    if (quantity != HC_TEMPERATURE)
        return hc_scene_default(at->shape, quantity);
    return at->i < at->shape->nx / 2 ? cold : warm;
}

// How many km the cold front on the floor lies from where MITgcm puts it.
static double lock_front_error(hc_model *model) {
    const hc_shape *shape = &model->grid.shape;
    const double middle = (cold + warm) / 2, mitgcm = 60.1;
    hc_real *bottom = hc_field_read_level(model->device, &model->field[HC_TRACERS], shape->nz - 1);
    double front = NAN;
    for (int i = 0; i + 1 < shape->nx; i++)
        if (bottom[i] < middle && bottom[i + 1] >= middle)
            front = hc_shape_x(shape, i + 0.5 + (middle - bottom[i]) / (bottom[i + 1] - bottom[i]));
    free(bottom);
    return fabs(front / 1000 - mitgcm);
}

const hc_known_answer hc_lock_exchange = {"lock-exchange front, km",   lock_setup, lock,
                                          .measure = lock_front_error, .grids = 1, .limit = 1};
