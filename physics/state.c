// Makes a model's state ready for its first step, and gives it out.
#include "comm/collective.h"
#include "grid/maths.h"
#include "physics/stages.h"

#include <stdlib.h>

static double greatest_depth_plus_height(hc_model *model) {
    const hc_grid *grid = &model->grid;
    const int64_t cells = hc_box_cells(grid->own);
    hc_real *eta = hc_allocate(cells, sizeof *eta);
    hc_field_download(model->device, &model->surface_fields.eta, 0, 1, 0, eta);
    double greatest = 0;
    for (int64_t n = 0; n < cells; n++)
        greatest = fmax(greatest, hc_shape_top(&grid->shape, grid->wet_levels[n]) + eta[n]);
    free(eta);
    hc_allreduce(model->domain->comm, &greatest, 1, MPI_DOUBLE, MPI_MAX);
    return greatest;
}

void hc_model_start(hc_model *model) {
    const hc_grid *grid = &model->grid;
    const hc_ocean ocean = hc_ocean_of(model);
    const hc_launch land_too =
        hc_launch_on(model->device, &grid->layout, grid->own, grid->shape.nz);
    hc_dry_out(&land_too, &ocean);
    hc_field_zero(model->device, &model->old_tendency_u);
    hc_field_zero(model->device, &model->old_tendency_v);
    hc_halo_exchange(model->velocity_halo); // for eta
    hc_integrate_flow(&land_too, &ocean);
    model->clock = (hc_clock){0, 0, greatest_depth_plus_height(model)};
    hc_model_resume(model);
}

void hc_model_memory(hc_model *model, hc_field *fields[HC_MEMORY_FIELDS]) {
    hc_surface_fields *f = &model->surface_fields;
    hc_field *const all[HC_MEMORY_FIELDS] = {&f->eta,
                                             &f->flow_u,
                                             &f->flow_v,
                                             &model->u,
                                             &model->v,
                                             &model->old_tendency_u,
                                             &model->old_tendency_v,
                                             &model->tracers,
                                             &model->old_tracers};
    memcpy(fields, all, sizeof all);
}

// Leaves halos and the columns' quantities as a step does.
void hc_model_resume(hc_model *model) {
    model->domain->step = model->clock.step;
    if (model->surface->start)
        model->surface->start(model->surface, model->clock.wave_depth);
    hc_halo_exchange(model->velocity_halo);
    hc_stage_inner_columns(model);
    hc_stage_outer_columns(model);
    for (int turn = 0; turn < 2; turn++) { // the old tracers borrow the present ones' plan
        hc_field_swap(&model->tracers, &model->old_tracers);
        hc_halo_exchange(model->tracer_halo);
    }
    hc_model_settle(model);
}

hc_field hc_model_vertical_velocity(hc_model *model) {
    const hc_launch launch = hc_grid_launch(&model->grid);
    const hc_ocean ocean = hc_ocean_of(model);
    hc_upward_velocity(&launch, &ocean);
    return hc_field_member(&model->next_u, 0, "w");
}
