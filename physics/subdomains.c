// Each rank reads the floor under its part of an even partition. Together they make a coarse map of
// bounded size, on which every rank then finds the same cuts.
#include "physics/subdomains.h"

#include "comm/collective.h"
#include "grid/load.h"
#include "physics/needs.h"
#include "physics/stages.h"

#include <math.h>
#include <stdlib.h>

// These bound the map, at 10 bytes a block, and the time of the search.
enum { MOST_BLOCKS = 1 << 22, MOST_RANKS = 1 << 16 };

// In operations, for comparison with hc_cell_flops: one pass of the free surface over a column, and
// packing, sending and unpacking one value.
enum { SURFACE_PASS_COST = 80, HALO_VALUE_COST = 80 };

static hc_load_costs costs_of(const hc_model_settings *settings, bool on_device) {
    enum { USUAL_ITERATIONS = 3 };
    const hc_shape *shape = &settings->shape;
    const hc_partition whole = {
        shape->nx, shape->ny, 1, 1, shape->periodic, (int[]){0, shape->nx}, (int[]){0, shape->ny}};
    const int fixed = settings->surface.fixed_iterations;
    hc_outline outline = {settings, &whole, .iterations = fixed ? fixed : USUAL_ITERATIONS};
    hc_model_outline(&outline);
    const double surface =
        SURFACE_PASS_COST * outline.work[HC_SURFACE_WORK] / hc_outline_columns(&whole, 0);
    // The finest level of the 3-D solver skips land, and has four times the cells of the next.
    const double on_land_too = hc_is_hydrostatic(settings) ? surface : surface / 4;
    const double cell = hc_cell_flops(settings) + (surface - on_land_too) / shape->nz;
    const int fields = hc_field_members(HC_TRACERS, settings) + 2; // with u and v
    const double halo_values = (double)hc_model_halo(settings) * shape->nz * fields;
    return (hc_load_costs){.on_device = on_device,
                           .column = on_land_too / cell,
                           .edge = halo_values * HALO_VALUE_COST / cell};
}

static bool read_floor(const hc_job *job, MPI_Comm comm, hc_box box, hc_sea_floor *floor,
                       hc_error *error) {
    const hc_shape *shape = &job->settings->model.shape;
    double *depth = job->files ? job->files->depth(job->files, box, error)
                               : hc_scene_sample(&job->scene, shape, HC_DEPTH, 0, box, 0);
    if (!depth)
        return false;
    free(floor->wet_levels);
    *floor = (hc_sea_floor){box, hc_allocate((size_t)hc_box_cells(box), sizeof(int))};
    for (int64_t n = 0; n < hc_box_cells(box); n++) {
        floor->wet_levels[n] = hc_shape_wet_levels(shape, depth[n]);
        floor->wet_cells += floor->wet_levels[n];
    }
    free(depth);
    floor->all_wet_cells = hc_total_over(comm, floor->wet_cells);
    return floor->all_wet_cells > 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "every cell is land: a level is wet where the depth, in m and positive, is "
                   "greater than its centre's");
}

static bool open_files(const hc_job *job, MPI_Comm comm, hc_error *error) {
    return !job->files || job->files->open(job->files, comm, &job->settings->model, error);
}

static bool may_balance(const hc_job *job, int ranks) {
    const hc_model_settings *model = &job->settings->model;
    const int64_t blocks =
        (int64_t)hc_pieces(model->shape.nx, HC_ACTIVE_X) * hc_pieces(model->shape.ny, HC_ACTIVE_Y);
    return job->settings->partition.balance && model->shape.active_cells &&
           (job->files || !job->scene.flat) && !hc_holds_whole_copies(model, ranks) &&
           blocks <= MOST_BLOCKS && ranks <= MOST_RANKS;
}

static bool is_flat(const hc_load_map *map) {
    for (int n = 1; n < map->columns * map->rows; n++)
        if (map->levels[n] != map->levels[0])
            return false;
    return true;
}

// A subdomain with much land grows, and its land takes memory too.
static bool fits_memory(const hc_job_settings *settings, const hc_partition *partition,
                        bool on_device) {
    if (settings->memory_limit == 0)
        return true;
    const hc_rank_needs needs = hc_rank_needs_of(settings, partition, on_device);
    return needs.fields + needs.buffers <= (double)settings->memory_limit;
}

// The ranks' floors together cover the grid. Returns whether the cuts moved.
static bool balance(const hc_job_settings *settings, MPI_Comm comm, const hc_sea_floor *floor,
                    hc_load_costs costs, hc_partition *partition) {
    hc_load_map map = hc_load_map_create(partition->nx, partition->ny, costs);
    hc_load_map_add(&map, floor->box, floor->wet_levels);
    hc_allreduce(comm, map.levels, map.columns * map.rows, MPI_INT16_T, MPI_MAX);
    hc_load_map_sum(&map);
    hc_partition cuts = hc_partition_copy(partition);
    const bool moved =
        !is_flat(&map) &&
        hc_balance(&cuts, &settings->partition, hc_model_halo(&settings->model), &map) &&
        fits_memory(settings, &cuts, costs.on_device);
    hc_partition_destroy(moved ? partition : &cuts);
    if (moved)
        *partition = cuts;
    hc_load_map_destroy(&map);
    return moved;
}

// This map starts at the subdomain's corner, as its tiles do.
static hc_imbalance measure(const hc_shape *shape, MPI_Comm comm, const hc_sea_floor *floor,
                            hc_load_costs costs) {
    const hc_box own = {0, 0, floor->box.nx, floor->box.ny};
    hc_load_map map = hc_load_map_create(own.nx, own.ny, costs);
    hc_load_map_add(&map, own, floor->wet_levels);
    for (int n = 0; !shape->active_cells && n < map.columns * map.rows; n++)
        map.levels[n] = (int16_t)shape->nz;
    hc_load_map_sum(&map);
    const double load = ceil(hc_load_of(&map, own)); // whole numbers add exactly
    hc_load_map_destroy(&map);
    double most[] = {(double)floor->wet_cells, load};
    hc_allreduce(comm, most, 2, MPI_DOUBLE, MPI_MAX);
    const double all_load = (double)hc_total_over(comm, (int64_t)load), ranks = hc_size_of(comm);
    return (hc_imbalance){.wet_cells = most[0] * ranks / (double)floor->all_wet_cells,
                          .work = most[1] * ranks / all_load,
                          .most_work = most[1]};
}

bool hc_fit_subdomains(hc_job *job, MPI_Comm comm, hc_partition *partition, hc_sea_floor *floor,
                       hc_error *error) {
    const hc_job_settings *settings = job->settings;
    const int rank = hc_rank_in(comm);
    if (!open_files(job, comm, error) ||
        !read_floor(job, comm, hc_partition_box(partition, rank), floor, error))
        return false;
    // Ranks that differ in back end are refused later, and must get that far with the same cuts.
    const bool on_device = hc_total_over(comm, job->device->settings.backend != HC_BACKEND_CPU) > 0;
    const hc_load_costs costs = costs_of(&settings->model, on_device);
    job->wet_cells = floor->all_wet_cells;
    job->imbalance = job->even_imbalance = measure(&settings->model.shape, comm, floor, costs);
    if (!may_balance(job, hc_size_of(comm)) || !balance(settings, comm, floor, costs, partition))
        return true;
    if (!read_floor(job, comm, hc_partition_box(partition, rank), floor, error))
        return false;
    job->imbalance = measure(&settings->model.shape, comm, floor, costs);
    return true;
}

bool hc_plan_subdomains(const hc_job *job, bool on_device, hc_partition *partition,
                        hc_error *error) {
    const hc_box all = {0, 0, partition->nx, partition->ny};
    hc_sea_floor floor = {0};
    bool ok = open_files(job, MPI_COMM_SELF, error);
    if (ok && may_balance(job, partition->px * partition->py)) {
        ok = read_floor(job, MPI_COMM_SELF, all, &floor, error);
        if (ok)
            balance(job->settings, MPI_COMM_SELF, &floor,
                    costs_of(&job->settings->model, on_device), partition);
    }
    free(floor.wet_levels);
    if (job->files)
        job->files->close(job->files);
    return ok;
}
