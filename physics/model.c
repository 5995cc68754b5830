// Builds a model: its grid, its fields and its halo plans.
#include "physics/model.h"

#include "physics/barotropic/split.h"
#include "physics/exchange_once.h"
#include "physics/kernels/kernels.h"
#include "physics/solver/implicit.h"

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
                    .copies = 1},
    };
}

// Two cells serve every closure, and the columns' quantities on one ring.
int hc_model_halo(const hc_model_settings *settings) {
    return hc_imax(2, hc_imax(hc_scheme_reach(settings->physics.tracer_scheme),
                              hc_scheme_reach(settings->physics.momentum_scheme)));
}

typedef struct {
    hc_field *field;
    const char *name;
    int levels, members;
} field_row;

enum { FIELDS = 22 };

typedef struct {
    field_row row[FIELDS];
} field_table;

// Every field with the grid's layout. One without members is not needed.
static field_table fields_of(hc_model *m) {
    const hc_physics *physics = &m->settings.physics;
    const int nz = m->settings.shape.nz, tracers = HC_FIRST_PASSIVE + physics->passive;
    hc_surface_fields *f = &m->surface_fields;
    return (field_table){{
        {&m->u, "u", nz, 1},
        {&m->v, "v", nz, 1},
        {&m->tracers, "tracers", nz, tracers},
        {&m->old_tendency_u, "old_tendency_u", nz, 1},
        {&m->old_tendency_v, "old_tendency_v", nz, 1},
        {&m->old_tracers, "old_tracers", nz, tracers},
        {&m->next_u, "next_u", nz, 1},
        {&m->next_v, "next_v", nz, 1},
        {&m->next_tracers, "next_tracers", nz, tracers},
        {&m->mixing, "mixing", nz, physics->vertical == HC_MIXING_RICHARDSON ? 2 : 0},
        {&f->eta, "eta", 1, 1},
        {&f->flow_u, "flow_u", 1, 1},
        {&f->flow_v, "flow_v", 1, 1},
        {&f->mean_u, "mean_u", 1, 1},
        {&f->mean_v, "mean_v", 1, 1},
        {&f->forcing_u, "forcing_u", 1, 1},
        {&f->forcing_v, "forcing_v", 1, 1},
        {&m->taux, "taux", 1, 1},
        {&m->tauy, "tauy", 1, 1},
        {&m->targets, "targets", 1, HC_FIRST_PASSIVE},
        {&m->added, "added", 1, tracers},
        {&m->columns, "columns", 1, HC_COLUMN_QUANTITIES},
    }};
}

size_t hc_model_bytes(const hc_model_settings *settings, int nx, int ny, int narrowest,
                      bool on_device) {
    hc_model blank = {.settings = *settings};
    const field_table table = fields_of(&blank);
    size_t planes =
        HC_FLOOR_ARRAYS + (on_device ? (size_t)HC_COLUMN_ARRAYS * settings->shape.nz : 0);
    for (int n = 0; n < FIELDS; n++)
        planes += (size_t)table.row[n].levels * table.row[n].members;
    const size_t bytes =
        sizeof(hc_real) * planes * hc_layout_of(nx, ny, hc_model_halo(settings)).plane;
    if (settings->surface.method == HC_SURFACE_IMPLICIT)
        return bytes + hc_implicit_surface_bytes(nx, ny);
    return bytes +
           hc_split_bytes(nx, ny,
                          hc_split_halo(&settings->shape, settings->dt, settings->physics.gravity,
                                        &settings->surface, narrowest));
}

static void create_grid(hc_model *model, const double *depth) {
    const hc_shape *shape = &model->settings.shape;
    const hc_box place = model->domain->place;
    const hc_layout layout = hc_layout_of(place.nx, place.ny, hc_model_halo(&model->settings));
    hc_field wet = {"wet levels", {NULL}, layout, 1, 1, HC_INT32, HC_SPACE_HOST};
    hc_field_allocate(model->device, &wet);
    for (int j = 0; j < place.ny; j++)
        for (int i = 0; i < place.nx; i++)
            ((int32_t *)wet.data)[j * layout.pitch + i] = hc_shape_wet_levels(shape, *depth++);
    hc_halo_exchange_once(model->domain, &(hc_halo_group){"floor", layout.halo, 1, {&wet}});
    hc_grid_create(&model->grid, model->device, shape, place, &wet);
    hc_field_destroy(model->device, &wet);
}

// The width of the edge strip on one side: nothing unless another rank lies there, and else a whole
// tile or vector if the subdomain can spare that.
static int strip(const hc_model *model, int dx, int dy) {
    const hc_domain *domain = model->domain;
    const int neighbour = hc_partition_neighbour(&domain->partition, domain->rank, dx, dy);
    if (!domain->settings.overlap || neighbour < 0 || neighbour == domain->rank)
        return 0;
    const bool warp = dx != 0 && model->device->settings.backend != HC_BACKEND_CPU;
    const int extent = dx != 0 ? domain->place.nx : domain->place.ny;
    return hc_imax(model->grid.layout.halo, hc_imin(warp ? HC_GPU_TILE_X : 8, extent / 4));
}

static void create_plans(hc_model *model) {
    const int halo = model->grid.layout.halo;
    hc_surface_fields *f = &model->surface_fields;
    const hc_halo_group tracers = {"tracers", halo, 1, {&model->tracers}};
    const hc_halo_group velocities = {
        "velocities",
        halo,
        7,
        {&model->u, &model->v, &f->eta, &f->flow_u, &f->flow_v, &f->mean_u, &f->mean_v}};
    model->plans[model->plan_count++] = model->tracer_halo =
        hc_halo_create(model->domain, &tracers);
    model->plans[model->plan_count++] = model->velocity_halo =
        hc_halo_create(model->domain, &velocities);
    for (int n = 0; n < model->surface->plan_count; n++)
        model->plans[model->plan_count++] = model->surface->plans[n];
    hc_halo_warm(model->plans, model->plan_count);
    model->interior = hc_box_grow(model->grid.own, -strip(model, -1, 0), -strip(model, 1, 0),
                                  -strip(model, 0, -1), -strip(model, 0, 1));
}

hc_model *hc_model_create(const hc_model_settings *settings, hc_domain *domain,
                          const double *depth) {
    hc_device *device = domain->device;
    hc_model *model = hc_allocate(1, sizeof *model);
    *model = (hc_model){.settings = *settings, .domain = domain, .device = device};
    const size_t bytes = hc_model_bytes(settings, domain->place.nx, domain->place.ny,
                                        hc_partition_narrowest(&domain->partition),
                                        device->settings.backend != HC_BACKEND_CPU);
    hc_arena *arena = hc_device_arena(device, HC_SPACE_DEVICE);
    hc_arena_reserve(arena, bytes + bytes / 64 + (1 << 20)); // with room for tables and alignment
    create_grid(model, depth);

    const hc_layout *layout = &model->grid.layout;
    const field_table table = fields_of(model);
    for (const field_row *row = table.row; row < table.row + FIELDS; row++)
        if (row->members > 0)
            *row->field = hc_field_create(device, row->name, *layout, row->levels, row->members);
    model->column_workspace =
        hc_arena_take(arena, hc_column_bytes(device, layout, settings->shape.nz));

    const hc_surface_problem problem = {domain,
                                        &model->grid,
                                        &model->surface_fields,
                                        settings->surface,
                                        settings->dt,
                                        settings->physics.gravity};
    model->surface = settings->surface.method == HC_SURFACE_SPLIT
                         ? hc_split_surface_create(&problem)
                         : hc_implicit_surface_create(&problem);
    create_plans(model);
    return model;
}

void hc_model_destroy(hc_model *model) {
    if (!model)
        return;
    hc_model_settle(model);
    hc_halo_destroy(model->tracer_halo);
    hc_halo_destroy(model->velocity_halo);
    model->surface->destroy(model->surface);
    hc_arena_give_back(hc_device_arena(model->device, HC_SPACE_DEVICE), model->column_workspace);
    const field_table table = fields_of(model);
    for (int n = 0; n < FIELDS; n++)
        hc_field_destroy(model->device, table.row[n].field);
    hc_grid_destroy(&model->grid);
    free(model);
}
