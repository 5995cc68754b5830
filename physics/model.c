// Builds a model with its grid, fields and halo plans, and makes it ready for its first step.
#include "physics/model.h"

#include "comm/collective.h"
#include "grid/maths.h"
#include "grid/overlap.h"
#include "physics/nonhydrostatic/nonhydrostatic.h"
#include "physics/stages.h"

#include <stdlib.h>

hc_model_settings hc_model_defaults(void) {
    return (hc_model_settings){
        .shape = {.nx = 1,
                  .ny = 1,
                  .nz = 1,
                  .periodic = HC_PERIODIC_XY,
                  .stretch = 1,
                  .active_cells = true,
                  .south = -70,
                  .north = 70,
                  .longitudes = 360,
                  .radius = 6371e3,
                  .rotation = 7.292115e-5},
        .physics = {.chi = HC_R(0.1),
                    .gravity = HC_R(9.81),
                    .rho0 = 1000,
                    .thermal_expansion = HC_R(2e-4),
                    .haline_contraction = HC_R(8e-4),
                    .tracer_scheme = HC_WENO5,
                    .momentum_scheme = HC_WENO5,
                    .leith = 1,
                    .shear_mixing = HC_R(5e-3),
                    .convective_mixing = 1},
        .surface = {.filter = 0.18927,
                    .tolerance = sizeof(hc_real) == 8 ? 1e-10 : 1e-5,
                    .max_iterations = 100,
                    .copies = 1,
                    .theta = 1},
    };
}

static const char *const halo_names[HC_HALO_GROUPS] = {
    [HC_TRACER_HALO] = "tracers", [HC_VELOCITY_HALO] = "velocities"};

// On a device, each pair of tracers may have thread blocks of its own.
static int tracer_shares(const hc_model_settings *settings, hc_box box) {
    return hc_shares_for(box, hc_pieces(hc_field_members(HC_TRACERS, settings), 2));
}

static hc_model_needs surface_needs(const hc_model_settings *settings, hc_box box, int narrowest) {
    if (!hc_is_hydrostatic(settings))
        return hc_projection_needs(settings, box);
    return hc_has_substeps(settings) ? hc_split_surface_needs(settings, box, narrowest)
                                     : hc_implicit_surface_needs(settings, box);
}

static hc_surface *create_surface(const hc_surface_problem *problem) {
    if (!hc_is_hydrostatic(problem->settings))
        return hc_projection_create(problem);
    return hc_has_substeps(problem->settings) ? hc_split_surface_create(problem)
                                              : hc_implicit_surface_create(problem);
}

hc_model_needs hc_model_needs_of(const hc_model_settings *settings, hc_box box, int narrowest,
                                 bool on_device) {
    const int halo = hc_model_halo(settings);
    const double plane_bytes = sizeof(hc_real) * (double)hc_layout_of(box.nx, box.ny, halo).plane;
    const hc_model_needs surface = surface_needs(settings, box, narrowest);
    const int arrays = on_device ? HC_GPU_COLUMN_ARRAYS * tracer_shares(settings, box) : 0;
    const int workspace = arrays * settings->shape.nz;
    hc_model_needs needs = {.bytes = surface.bytes + (HC_FLOOR_ARRAYS + workspace) * plane_bytes,
                            .check_bytes = surface.check_bytes};
    int halo_levels[HC_HALO_GROUPS] = {0};
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++) {
        const int planes = hc_field_members(id, settings) * hc_field_levels(id, settings);
        halo_levels[hc_field_table[id].halo] += planes;
        if (hc_field_table[id].roles & HC_STORED)
            needs.bytes += planes * plane_bytes;
        if (hc_field_table[id].roles & HC_PROGNOSTIC)
            needs.state_bytes += planes * plane_bytes;
    }
    for (hc_halo_id group = HC_NO_HALO + 1; group < HC_HALO_GROUPS; group++)
        needs.exchange[needs.exchanges++] =
            (hc_exchange_size){halo_names[group], halo, halo_levels[group]};
    for (int n = 0; n < surface.exchanges; n++)
        needs.exchange[needs.exchanges++] = surface.exchange[n];
    return needs;
}

// The rounds are those of physics/step.c.
void hc_model_outline(hc_outline *outline) {
    const hc_model_settings *settings = outline->settings;
    const hc_model_needs needs = hc_model_needs_of(
        settings, (hc_box){0, 0, 1, 1}, hc_partition_narrowest(outline->partition), false);
    for (hc_work_kind kind = 0; kind < HC_WORK_KINDS; kind++)
        outline->work[kind] = hc_outline_on_all(outline, kind).cells;
    hc_outline_exchange(outline, needs.exchange[HC_TRACER_HALO - 1], 1,
                        hc_outline_on_interior(outline, HC_MOMENTUM_WORK));
    if (!hc_is_hydrostatic(settings))
        hc_projection_outline(outline);
    else if (hc_has_substeps(settings))
        hc_split_surface_outline(outline);
    else
        hc_implicit_surface_outline(outline);
    hc_outline_exchange(outline, needs.exchange[HC_VELOCITY_HALO - 1], 1,
                        hc_outline_on_interior(outline, HC_TRACER_WORK));
}

static void create_grid(hc_model *model, const int *wet_levels) {
    const hc_box place = model->domain->place;
    const hc_layout layout = hc_layout_of(place.nx, place.ny, hc_model_halo(&model->settings));
    hc_field wet = {"wet levels", {NULL}, layout, 1, 1, HC_INT32, HC_SPACE_HOST};
    hc_field_allocate(model->device, &wet);
    hc_field_upload(model->device, &wet, 0, 1, 0, wet_levels);
    hc_halo_exchange_once(model->domain, &(hc_halo_group){"floor", layout.halo, 1, {&wet}});
    hc_grid_create(&model->grid, model->device, &model->settings.shape, place, &wet);
    hc_field_destroy(model->device, &wet);
}

// The width of the edge strip on one side. It is 0 unless another rank lies there.
static int edge_width(const hc_model *model, int dx, int dy) {
    const hc_domain *domain = model->domain;
    const int neighbour = hc_partition_neighbour(&domain->partition, domain->rank, dx, dy);
    if (!domain->settings.overlap || neighbour < 0 || neighbour == domain->rank)
        return 0;
    return hc_edge_width(model->device, dx != 0, dx != 0 ? domain->place.nx : domain->place.ny,
                         model->grid.layout.halo);
}

static void create_plans(hc_model *model) {
    for (hc_halo_id n = HC_NO_HALO + 1; n < HC_HALO_GROUPS; n++) {
        hc_halo_group group = {.name = halo_names[n], .width = model->grid.layout.halo};
        for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
            if (hc_field_table[id].halo == n && model->field[id].data)
                group.field[group.count++] = &model->field[id];
        model->plans[model->plan_count++] = model->halo[n] = hc_halo_create(model->domain, &group);
    }
    for (int n = 0; n < model->surface->plan_count; n++)
        model->plans[model->plan_count++] = model->surface->plans[n];
    hc_halo_warm(model->plans, model->plan_count);
    model->interior =
        hc_box_grow(model->grid.own, -edge_width(model, -1, 0), -edge_width(model, 1, 0),
                    -edge_width(model, 0, -1), -edge_width(model, 0, 1));
}

hc_model *hc_model_create(const hc_model_settings *settings, hc_domain *domain,
                          const int *wet_levels) {
    hc_device *device = domain->device;
    hc_model *model = hc_allocate(1, sizeof *model);
    *model = (hc_model){.settings = *settings, .domain = domain, .device = device};
    const int narrowest = hc_partition_narrowest(&domain->partition);
    const bool on_device = device->settings.backend != HC_BACKEND_CPU;
    const hc_model_needs needs = hc_model_needs_of(settings, domain->place, narrowest, on_device);
    const size_t bytes = (size_t)(needs.bytes + needs.check_bytes);
    hc_arena *arena = hc_device_arena(device, HC_SPACE_DEVICE);
    hc_arena_reserve(arena, bytes + bytes / 64 + (1 << 20)); // with room for tables and alignment
    create_grid(model, wet_levels);

    const hc_layout *layout = &model->grid.layout;
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        if (hc_field_table[id].roles & HC_STORED && hc_field_members(id, settings) > 0)
            model->field[id] =
                hc_field_create(device, hc_field_table[id].name, *layout,
                                hc_field_levels(id, settings), hc_field_members(id, settings));
    model->tracer_shares = tracer_shares(settings, domain->place);
    model->column_workspace = hc_arena_take(
        arena, hc_column_bytes(device, layout, settings->shape.nz, model->tracer_shares));

    model->surface =
        create_surface(&(hc_surface_problem){domain, &model->grid, model->field, &model->settings});
    create_plans(model);
    return model;
}

void hc_model_destroy(hc_model *model) {
    if (!model)
        return;
    hc_model_settle(model);
    for (hc_halo_id n = 0; n < HC_HALO_GROUPS; n++)
        hc_halo_destroy(model->halo[n]);
    model->surface->destroy(model->surface);
    hc_arena_give_back(hc_device_arena(model->device, HC_SPACE_DEVICE), model->column_workspace);
    for (hc_field_id id = 0; id < HC_FIELD_COUNT; id++)
        hc_field_destroy(model->device, &model->field[id]);
    hc_grid_destroy(&model->grid);
    free(model);
}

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
static void prepare_first_step(hc_model *model, bool has_pressure) {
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
    if (!hc_is_hydrostatic(&model->settings) && !has_pressure) {
        hc_nonhydrostatic_start(model);
        hc_model_settle(model);
    }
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
    prepare_first_step(model, false);
}

void hc_model_resume(hc_model *model) {
    zero_on_land(model); // a field that the checkpoint lacks has its initial value there too
    prepare_first_step(model, model->w_is_given);
}

void hc_model_diagnose_w(hc_model *model) {
    if (hc_is_hydrostatic(&model->settings))
        hc_run_kernel(model, hc_upward_velocity, hc_grid_launch(&model->grid), (hc_cost){0});
}
