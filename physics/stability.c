// Estimates how near a model is to each limit on its time step. docs/numerics.md gives the limits.
#include "physics/model.h"

#include "comm/collective.h"
#include "physics/terms/density.h"

#include <stdlib.h>

// Maxima over the grid. INVERSION is minus the global index of a cell under denser water.
enum { CFL_RATE, WAVE_SPEED, BUOYANCY_FREQUENCY, SPEED, INVERSION, EXTREMES };

enum { U, V, W, T, S, T_ABOVE, S_ABOVE, ARRAYS };

// `at` is level k of the state on the host, with the tracers of the level above. The speed of the
// first internal wave is summed down each column, in `wave_speed`.
static void survey_level(const hc_model *model, hc_real *const at[ARRAYS], int k,
                         double *wave_speed, double extreme[EXTREMES]) {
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
            const double u = hc_abs(at[U][n]), v = hc_abs(at[V][n]);
            const double w = k > 0 ? hc_abs(at[W][n]) : 0;
            extreme[CFL_RATE] = fmax(extreme[CFL_RATE], u * per_dx + v * per_dy + w / dz);
            extreme[SPEED] = fmax(extreme[SPEED], u + v);
            if (k == 0)
                continue;
            const double n2_dz =
                hc_buoyancy(physics->density, physics, at[T_ABOVE][n], at[S_ABOVE][n], top) -
                hc_buoyancy(physics->density, physics, at[T][n], at[S][n], top);
            wave_speed[n] += sqrt(fmax(n2_dz, 0) * dz) / HC_PI; // the integral of N / pi
            extreme[WAVE_SPEED] = fmax(extreme[WAVE_SPEED], wave_speed[n]);
            extreme[BUOYANCY_FREQUENCY] =
                fmax(extreme[BUOYANCY_FREQUENCY], sqrt(fmax(n2_dz, 0) / dz));
            const int64_t cell =
                ((int64_t)k * shape->ny + grid->place.y + j) * shape->nx + grid->place.x + i;
            if (n2_dz < -1e-4) // about 0.05 K: noise does not count
                extreme[INVERSION] = fmax(extreme[INVERSION], -(double)cell);
        }
    }
}

static void survey(hc_model *model, double extreme[EXTREMES]) {
    const int64_t cells = hc_box_cells(model->grid.own);
    const hc_field_id ids[] = {HC_U, HC_V, hc_w_of(&model->settings), HC_TEMPERATURE, HC_SALINITY};
    double *wave_speed = hc_allocate(cells, sizeof *wave_speed);
    hc_real *all = hc_allocate(ARRAYS * cells, sizeof *all), *at[ARRAYS];
    for (int n = 0; n < ARRAYS; n++)
        at[n] = all + n * cells;
    hc_model_diagnose_w(model);
    for (int k = 0; k < model->grid.shape.nz; k++) {
        memcpy(at[T_ABOVE], at[T], 2 * cells * sizeof *all); // and S to S_ABOVE
        for (int n = U; n <= S; n++) {
            const hc_field field = hc_model_field(model, ids[n], 0);
            hc_field_download(model->device, &field, k, 1, 0, at[n]);
        }
        survey_level(model, at, k, wave_speed, extreme);
    }
    free(wave_speed);
    free(all);
    hc_allreduce(model->domain->comm, extreme, EXTREMES, MPI_DOUBLE, MPI_MAX);
}

// The rate at which the lateral closure damps the shortest wave.
static double lateral_rate(const hc_physics *physics, double inverse_spacing_squared) {
    const double coefficient = hc_max(physics->viscosity, physics->diffusivity);
    if (physics->lateral == HC_BIHARMONIC)
        return 4 * coefficient * inverse_spacing_squared * inverse_spacing_squared;
    return physics->lateral == HC_NO_CLOSURE ? 0 : coefficient * inverse_spacing_squared;
}

hc_stability hc_stability_of(hc_model *model) {
    const hc_shape *shape = &model->grid.shape;
    const hc_physics *physics = &model->settings.physics;
    double extreme[EXTREMES] = {[INVERSION] = -INFINITY};
    survey(model, extreme);

    const double dt = model->settings.dt;
    const double inverse_spacing_squared = hc_shape_inverse_spacing_squared(shape);
    const double thinnest = fmin(hc_shape_dz(shape, 0), hc_shape_dz(shape, shape->nz - 1));
    const double drag = physics->linear_drag + physics->quadratic_drag * extreme[SPEED];
    const double f =
        fmax(fabs(hc_shape_coriolis(shape, 0.5)), fabs(hc_shape_coriolis(shape, shape->ny - 0.5)));
    // Nonhydrostatic waves never swing faster than the buoyancy frequency, however short they are.
    const bool hydrostatic = hc_is_hydrostatic(&model->settings);
    const double wave_rate = fmin(extreme[WAVE_SPEED] * sqrt(inverse_spacing_squared),
                                  hydrostatic ? INFINITY : extreme[BUOYANCY_FREQUENCY] / 2);
    hc_stability result = {
        {{"advection", dt * extreme[CFL_RATE], 0.3},
         {"internal waves", dt * wave_rate, 0.5},
         {"viscosity", dt * lateral_rate(physics, inverse_spacing_squared), 0.15},
         {"drag", dt * drag / thinnest, 0.5},
         {"rotation", dt * f, 0.45},
         {"restoring", dt * physics->restoring / hc_shape_dz(shape, 0), 0.5}},
        INFINITY};
    for (int n = 0; n < HC_STABILITY_NUMBERS; n++) {
        const hc_stability_number number = result.number[n];
        if (number.value > 0)
            result.safe_dt = fmin(result.safe_dt, dt * number.limit / number.value);
    }

    const bool convects = !hydrostatic || (physics->vertical == HC_MIXING_RICHARDSON &&
                                           physics->convective_mixing > 0);
    result.inverted = isfinite(extreme[INVERSION]) && !convects;
    if (result.inverted) {
        const int64_t cell = (int64_t)-extreme[INVERSION];
        result.i = (int)(cell % shape->nx);
        result.j = (int)(cell / shape->nx % shape->ny);
        result.k = (int)(cell / shape->nx / shape->ny);
    }
    return result;
}
