// Launches the kernels of a step, each with the bytes and operations that it needs for a cell.
//
// Bytes count each 3-D array once for a read and once for a write. Operations are counted from the
// source, with an fma as two, and leave out what tiles repeat on their rims.
#include "physics/stages.h"

#include "grid/overlap.h"

static HC_TIMER(momentum_timer, "momentum", &hc_step_timer, 210);
static HC_TIMER(closures_timer, "closures", &hc_step_timer, 220);
static HC_TIMER(viscosity_timer, "vertical viscosity", &hc_step_timer, 230);
HC_TIMER(hc_surface_timer, "free surface", &hc_step_timer, 240);
HC_TIMER(hc_correction_timer, "correction", &hc_step_timer, 250);
static HC_TIMER(columns_timer, "columns", &hc_step_timer, 260);
static HC_TIMER(tracers_timer, "tracers", &hc_step_timer, 270);

enum { REAL = sizeof(hc_real) };

double hc_face_flops(hc_scheme scheme) {
    return scheme == HC_WENO5 ? 66 : scheme == HC_UPWIND3 ? 7 : 2;
}

static double density_flops(const hc_physics *physics) {
    return physics->density == HC_DENSITY_TEOS10 ? 133 : 5;
}

void hc_finish_exchanges(hc_model *model) {
    hc_halo_finish_all(model->plans, model->plan_count);
}

void hc_unless_overlapped_finish(hc_model *model) {
    if (!model->domain->settings.overlap) {
        hc_finish_exchanges(model);
        hc_stream_join(model->device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
    }
}

static void keep_exchanges_moving(void *context) {
    const hc_model *model = context;
    for (int n = 0; n < model->plan_count; n++)
        hc_halo_progress(model->plans[n]);
}

hc_launch hc_polling_launch(hc_model *model, hc_box box) {
    hc_launch launch = hc_grid_launch(&model->grid);
    launch.tiling.region = hc_region_of(box);
    launch.poll = (hc_poll){keep_exchanges_moving, model};
    return launch;
}

// A launch on one box, cut down to the cells outside `inner`, on the given stream.
static hc_launch outside(hc_launch launch, hc_box inner, hc_stream stream) {
    launch.tiling.region = hc_region_between(launch.tiling.region.box[0], inner);
    launch.stream = stream;
    return launch;
}

static bool still_waiting(hc_model *model) {
    keep_exchanges_moving(model);
    for (int n = 0; n < model->plan_count; n++)
        if (hc_halo_is_under_way(model->plans[n]))
            return true;
    return false;
}

typedef struct {
    hc_model *model;
    hc_stage_function *stage;
} stage_of_model;

static void run_on_part(void *context, hc_launch launch) {
    const stage_of_model *s = context;
    s->stage(s->model, launch);
}

static bool stage_is_waiting(void *context) {
    return still_waiting(((stage_of_model *)context)->model);
}

static hc_overlap overlap_of(stage_of_model *s) {
    return (hc_overlap){hc_grid_launch(&s->model->grid), s->model->interior, run_on_part,
                        stage_is_waiting, s};
}

hc_box hc_on_interior(hc_model *model, hc_stage_function *stage) {
    const hc_overlap overlap = overlap_of(&(stage_of_model){model, stage});
    return hc_overlap_interior(&overlap);
}

void hc_on_edges(hc_model *model, hc_stage_function *stage, hc_box done) {
    const hc_overlap overlap = overlap_of(&(stage_of_model){model, stage});
    hc_overlap_edges(&overlap, done);
}

void hc_run_kernel(const hc_model *model, hc_ocean_kernel *kernel, hc_launch launch, hc_cost cost) {
    launch.tiling.column = model->column_workspace;
    launch.cost = cost;
    const hc_ocean ocean = hc_ocean_of(model);
    kernel(&launch, &ocean);
}

// The own cells, with one more column to the west and one more row to the south.
static hc_box with_cells_behind(const hc_grid *grid) {
    return hc_box_overlap(hc_box_grow(grid->own, 1, 0, 1, 0), hc_grid_reach(grid, 1));
}

static double momentum_flops(const hc_physics *physics) {
    const double friction[] = {
        [HC_NO_CLOSURE] = 0, [HC_LAPLACIAN] = 22, [HC_BIHARMONIC] = 42, [HC_LEITH] = 100};
    const double advection = physics->momentum_scheme == HC_NO_ADVECTION
                                 ? 0
                                 : 6 * hc_face_flops(physics->momentum_scheme) + 52;
    return density_flops(physics) + advection + friction[physics->lateral] + 57;
}

static double closure_flops(const hc_physics *physics) {
    return physics->vertical == HC_MIXING_RICHARDSON ? density_flops(physics) + 28 : 0;
}

static double tracer_flops(const hc_physics *physics) {
    const bool mixes =
        physics->vertical == HC_MIXING_RICHARDSON || physics->vertical_diffusivity != 0;
    return (HC_FIRST_PASSIVE + physics->passive) *
           (3 * hc_face_flops(physics->tracer_scheme) + 36 + (mixes ? HC_COLUMN_SOLVE_FLOPS : 0));
}

double hc_cell_flops(const hc_model_settings *settings) {
    const hc_physics *physics = &settings->physics;
    return momentum_flops(physics) + closure_flops(physics) + 2 * HC_COLUMN_SOLVE_FLOPS +
           tracer_flops(physics);
}

void hc_stage_momentum(hc_model *model, hc_launch launch) {
    const double flops = momentum_flops(&model->settings.physics);
    hc_run_kernel(model, hc_momentum, launch, (hc_cost){&momentum_timer, 10 * REAL, flops});
}

static void run_closure(hc_model *model) {
    const hc_grid *grid = &model->grid;
    const hc_cost cost = {&closures_timer, 6 * REAL, closure_flops(&model->settings.physics)};
    hc_run_kernel(model, hc_richardson, hc_polling_launch(model, grid->own), cost);
    // Not a launch of the grid, whose active-cell map covers only the own cells.
    const hc_launch wider =
        hc_launch_on(grid->device, &grid->layout, with_cells_behind(grid), grid->shape.nz);
    hc_run_kernel(model, hc_richardson, outside(wider, grid->own, HC_STREAM_COMPUTE), cost);
}

static void run_viscosity(hc_model *model, hc_launch launch) {
    const hc_physics *physics = &model->settings.physics;
    const bool closure = physics->vertical == HC_MIXING_RICHARDSON;
    if (closure || physics->vertical_viscosity != 0)
        hc_run_kernel(model, hc_vertical_viscosity, launch,
                      (hc_cost){&viscosity_timer, (4 + closure) * REAL, 2 * HC_COLUMN_SOLVE_FLOPS});
}

// One CPU thread takes the velocities in bands that fit its cache. Several threads take all rows at
// once, so that each keeps to those that lie in the memory near it.
static bool takes_bands(const hc_model *model) {
    const hc_device_settings *device = &model->device->settings;
    return device->backend == HC_BACKEND_CPU && device->threads == 1;
}

static hc_box band_from(const hc_model *model, int y) {
    enum { BAND_CELLS = 16384 };
    const hc_box own = model->grid.own;
    const int rows = hc_pieces(hc_pieces(BAND_CELLS, own.nx), model->grid.shape.nz);
    return hc_box_overlap(own, (hc_box){0, y, own.nx, takes_bands(model) ? rows : own.ny});
}

int hc_stage_vertical_mixing(hc_model *model) {
    if (model->settings.physics.vertical == HC_MIXING_RICHARDSON)
        run_closure(model);
    int y = 0;
    while (y < model->grid.own.ny && (!takes_bands(model) || still_waiting(model))) {
        const hc_box band = band_from(model, y);
        run_viscosity(model, hc_polling_launch(model, band));
        y += band.ny;
    }
    return y;
}

void hc_stage_all_vertical_mixing(hc_model *model) {
    if (model->settings.physics.vertical == HC_MIXING_RICHARDSON)
        run_closure(model);
    run_viscosity(model, hc_grid_launch(&model->grid));
}

void hc_stage_eta(hc_model *model) {
    const hc_launch launch = hc_grid_launch_2d(&model->grid, with_cells_behind(&model->grid));
    hc_run_kernel(model, hc_update_eta, launch, (hc_cost){&hc_correction_timer, 4 * REAL, 8});
}

void hc_stage_correction(hc_model *model, int rows_mixed) {
    const hc_box own = model->grid.own;
    const hc_cost cost = {&hc_correction_timer, 4 * REAL, 6};
    hc_stage_eta(model);
    hc_run_kernel(model, hc_barotropic_correction,
                  hc_polling_launch(model, (hc_box){0, 0, own.nx, rows_mixed}), cost);
    for (int y = rows_mixed; y < own.ny; y += band_from(model, y).ny) {
        const hc_launch band = hc_polling_launch(model, band_from(model, y));
        run_viscosity(model, band);
        hc_run_kernel(model, hc_barotropic_correction, band, cost);
    }
    hc_field_swap(&model->field[HC_U], &model->field[HC_NEXT_U]);
    hc_field_swap(&model->field[HC_V], &model->field[HC_NEXT_V]);
}

static const hc_cost columns_cost = {&columns_timer, 22 * REAL, 70};

static hc_box inner_columns(const hc_model *model) {
    return hc_box_cells(model->interior) ? hc_box_grow(model->interior, 1, 1, 1, 1) : (hc_box){0};
}

void hc_stage_inner_columns(hc_model *model) {
    hc_run_kernel(model, hc_column_terms, hc_grid_launch_2d(&model->grid, inner_columns(model)),
                  columns_cost);
}

void hc_stage_outer_columns(hc_model *model) {
    const hc_launch all = hc_grid_launch_2d(&model->grid, hc_box_grow(model->grid.own, 1, 1, 1, 1));
    hc_run_kernel(model, hc_column_terms, outside(all, inner_columns(model), HC_STREAM_HALO),
                  columns_cost);
}

void hc_stage_tracers(hc_model *model, hc_launch launch) {
    const hc_physics *physics = &model->settings.physics;
    const int count = model->field[HC_TRACERS].members,
              closure = physics->vertical == HC_MIXING_RICHARDSON;
    launch.tiling.shares = model->tracer_shares;
    hc_run_kernel(
        model, hc_tracers, launch,
        (hc_cost){&tracers_timer, (3.0 * count + 2 + closure) * REAL, tracer_flops(physics)});
}
