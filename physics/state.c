// Makes a model's state ready for its first step, and computes w for output.
#include "comm/collective.h"
#include "grid/maths.h"
#include "physics/stages.h"

#include <stdlib.h>

static double greatest_depth_plus_height(hc_model *model) {
    const hc_grid *grid = &model->grid;
    hc_real *eta = hc_field_read_level(model->device, &model->field[HC_ETA], 0);
    double greatest = 0;
    for (int64_t n = 0; n < hc_box_cells(grid->own); n++)
        greatest = fmax(greatest, hc_shape_top(&grid->shape, grid->wet_levels[n]) + eta[n]);
    free(eta);
    return hc_max_over(model->domain->comm, greatest);
}

static void zero_on_land(const hc_model *model) {
    const hc_launch launch = hc_grid_launch_2d(&model->grid, model->grid.own);
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC | HC_FORCING);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        hc_zero_on_land(&launch, &(hc_zero_on_land_args){field.at, hc_model_wet_levels(model, v.id),
                                                         field.levels});
    }
}

// Leaves halos and the column terms as a step does.
static void prepare_first_step(hc_model *model) {
    model->domain->step = model->clock.step;
    if (model->surface->start)
        model->surface->start(model->surface, model->clock.wave_depth);
    hc_halo_exchange(model->halo[HC_VELOCITY_HALO]);
    hc_stage_inner_columns(model);
    hc_stage_outer_columns(model);
    for (int turn = 0; turn < 2; turn++) { // the old tracers borrow the present ones' plan
        hc_field_swap(&model->field[HC_TRACERS], &model->field[HC_OLD_TRACERS]);
        hc_halo_exchange(model->halo[HC_TRACER_HALO]);
    }
    hc_model_settle(model);
}

void hc_model_start(hc_model *model) {
    const hc_grid *grid = &model->grid;
    const hc_ocean ocean = hc_ocean_of(model);
    const hc_launch land_too =
        hc_launch_on(model->device, &grid->layout, grid->own, grid->shape.nz);
    zero_on_land(model);
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        if (hc_field_table[id].roles & HC_STARTS_AT_ZERO && model->field[id].data)
            hc_field_zero(model->device, &model->field[id]);
    hc_field_copy(model->device, &model->field[HC_OLD_TRACERS], &model->field[HC_TRACERS]);
    hc_halo_exchange(model->halo[HC_VELOCITY_HALO]); // for eta
    hc_barotropic_transport(&land_too, &ocean);
    model->clock = (hc_clock){.wave_depth = greatest_depth_plus_height(model)};
    prepare_first_step(model);
}

void hc_model_resume(hc_model *model) {
    zero_on_land(model); // a field that the checkpoint lacks has its initial value there too
    prepare_first_step(model);
}

void hc_model_diagnose_w(hc_model *model) {
    const hc_launch launch = hc_grid_launch(&model->grid);
    const hc_ocean ocean = hc_ocean_of(model);
    hc_upward_velocity(&launch, &ocean);
}
