// Estimates how near a model is to each limit on its time step. docs/numerics.md gives the limits.
#include "physics/stability.h"

#include "comm/collective.h"
#include "physics/terms/density.h"

#include <stdlib.h>

// The greatest of each over the grid. INVERSION is minus the global index of a cell under denser
// water.
enum { CROSSING_RATE, WAVE_SPEED, SPEED, INVERSION, EXTREMES };

// Two levels of the state on the host, and the first internal wave's speed, summed down each
// column.
typedef struct {
    hc_real *u, *v, *w, *temperature, *salinity, *temperature_above, *salinity_above;
    double *wave_speed;
} slice;

static void survey_level(const hc_model *model, const slice *s, int k, double extreme[EXTREMES]) {
    const hc_grid *grid = &model->grid;
    const hc_shape *shape = &grid->shape;
    const hc_physics *physics = &model->settings.physics;
    const double dz = hc_shape_dz(shape, k), per_dy = shape->ny > 1 ? 1 / hc_shape_dy(shape) : 0;
    const hc_real top = HC_R(hc_shape_top(shape, k));
    for (int64_t j = 0, n = 0; j < grid->own.ny; j++) {
        const double per_dx =
            shape->nx > 1 ? 1 / hc_shape_dx(shape, (double)(grid->place.y + j) + 0.5) : 0;
        for (int i = 0; i < grid->own.nx; i++, n++) {
            if (k >= grid->wet_levels[n])
                continue;
            const double u = hc_abs(s->u[n]), v = hc_abs(s->v[n]), w = k > 0 ? hc_abs(s->w[n]) : 0;
            extreme[CROSSING_RATE] = fmax(extreme[CROSSING_RATE], u * per_dx + v * per_dy + w / dz);
            extreme[SPEED] = fmax(extreme[SPEED], u + v);
            if (k == 0)
                continue;
            const double heavier =
                hc_weight(physics->density, physics, s->temperature[n], s->salinity[n], top) -
                hc_weight(physics->density, physics, s->temperature_above[n], s->salinity_above[n],
                          top);
            s->wave_speed[n] += sqrt(fmax(heavier, 0) * dz) / HC_PI; // the integral of N / pi
            extreme[WAVE_SPEED] = fmax(extreme[WAVE_SPEED], s->wave_speed[n]);
            const int64_t cell =
                ((int64_t)k * shape->ny + grid->place.y + j) * shape->nx + grid->place.x + i;
            if (heavier < -1e-4) // about 0.05 K: noise does not count
                extreme[INVERSION] = fmax(extreme[INVERSION], -(double)cell);
        }
    }
}

static void download_level(const hc_model *model, hc_field_id id, int k, hc_real *values) {
    const hc_field field = hc_model_field(model, id, 0);
    hc_field_download(model->device, &field, k, 1, 0, values);
}

static void survey(hc_model *model, double extreme[EXTREMES]) {
    const int64_t cells = hc_box_cells(model->grid.own);
    const int nz = model->grid.shape.nz;
    hc_real *all = hc_allocate(7 * cells, sizeof *all);
    const slice s = {all,
                     all + cells,
                     all + 2 * cells,
                     all + 3 * cells,
                     all + 4 * cells,
                     all + 5 * cells,
                     all + 6 * cells,
                     hc_allocate(cells, sizeof(double))};
    hc_model_diagnose_w(model);
    for (int k = 0; k < nz; k++) {
        memcpy(s.temperature_above, s.temperature, 2 * cells * sizeof *all);
        download_level(model, HC_U, k, s.u);
        download_level(model, HC_V, k, s.v);
        download_level(model, HC_W, k, s.w);
        download_level(model, HC_TEMPERATURE, k, s.temperature);
        download_level(model, HC_SALINITY, k, s.salinity);
        survey_level(model, &s, k, extreme);
    }
    free(s.wave_speed);
    free(all);
    hc_allreduce(model->domain->comm, extreme, EXTREMES, MPI_DOUBLE, MPI_MAX);
}

// The rate at which the lateral closure damps the shortest wave.
static double lateral_rate(const hc_physics *physics, double sharpness) {
    const double coefficient = hc_max(physics->viscosity, physics->diffusivity);
    if (physics->lateral == HC_BIHARMONIC)
        return 4 * coefficient * sharpness * sharpness;
    return physics->lateral == HC_NO_CLOSURE ? 0 : coefficient * sharpness;
}

hc_stability hc_stability_of(hc_model *model) {
    const hc_shape *shape = &model->grid.shape;
    const hc_physics *physics = &model->settings.physics;
    double extreme[EXTREMES] = {0, 0, 0, -INFINITY};
    survey(model, extreme);

    const double dt = model->settings.dt, sharpness = hc_shape_inverse_spacing_squared(shape);
    const double thinnest = fmin(hc_shape_dz(shape, 0), hc_shape_dz(shape, shape->nz - 1));
    const double drag = physics->linear_drag + physics->quadratic_drag * extreme[SPEED];
    const double f =
        fmax(fabs(hc_shape_coriolis(shape, 0.5)), fabs(hc_shape_coriolis(shape, shape->ny - 0.5)));
    hc_stability result = {{{"advection", dt * extreme[CROSSING_RATE], 0.3},
                            {"internal waves", dt * extreme[WAVE_SPEED] * sqrt(sharpness), 0.5},
                            {"viscosity", dt * lateral_rate(physics, sharpness), 0.15},
                            {"drag", dt * drag / thinnest, 0.5},
                            {"rotation", dt * f, 0.45},
                            {"restoring", dt * physics->restoring / hc_shape_dz(shape, 0), 0.5}},
                           INFINITY};
    for (const hc_stability_number *n = result.number; n < result.number + HC_STABILITY_NUMBERS;
         n++)
        if (n->value > 0)
            result.safe_dt = fmin(result.safe_dt, dt * n->limit / n->value);

    const bool convects =
        physics->vertical == HC_MIXING_RICHARDSON && physics->convective_mixing > 0;
    result.inverted = isfinite(extreme[INVERSION]) && !convects;
    if (result.inverted) {
        const int64_t cell = (int64_t)-extreme[INVERSION];
        result.i = (int)(cell % shape->nx);
        result.j = (int)(cell / shape->nx % shape->ny);
        result.k = (int)(cell / shape->nx / shape->ny);
    }
    return result;
}
