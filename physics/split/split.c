// The split-explicit free surface: many short substeps of the 2-D equations in each step.
//
// Each substep spoils the outermost ring of the halo. A wide halo trades a little repeated work for
// far fewer messages, and since a cell gets the same bits on any rank, its width changes nothing.
#include "physics/split/split.h"

#include "physics/exchange_once.h"
#include "physics/split/filter.h"
#include "physics/split/substep.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    hc_surface surface;
    hc_surface_problem problem;
    hc_filter filter;
    int halo;
    hc_field wave, change, next_wave, next_change, forcing, stiffness, sums, depths;
    hc_halo *plans[2]; // before the substeps, and between them
} split;

enum { ARRAYS = 2 * (HC_WAVE_MEMBERS + 2) + 2 + 2 + HC_SUM_MEMBERS + HC_DEPTH_MEMBERS };

enum { BAND_CELLS = 2048 }; // for each thread

int hc_split_halo(const hc_shape *shape, double dt, double gravity,
                  const hc_surface_settings *settings, int narrowest) {
    hc_filter filter = hc_filter_create(shape, dt, gravity, shape->depth * 1.01, settings->filter);
    const int all = filter.count;
    hc_filter_destroy(&filter);
    // A rank's copies to itself are cheap. Messages are not, and only the first can hide behind
    // work.
    const int chosen =
        hc_imax(4, narrowest == INT_MAX ? hc_imin(shape->nx, shape->ny) / 16 : narrowest / 4);
    const int every = hc_imin(settings->exchange_every ? settings->exchange_every : chosen, all);
    return hc_imin(hc_imin(every + 1, narrowest), HC_ROW_RIM - 2);
}

// One spare ring lets the kernel treat all sides of its rim alike.
static hc_layout layout_of(int nx, int ny, int halo) {
    return hc_layout_of(nx, ny, halo + 1);
}

size_t hc_split_bytes(int nx, int ny, int halo) {
    return sizeof(hc_real) * ARRAYS * layout_of(nx, ny, halo).plane;
}

static hc_real *member(const hc_field *bundle, int n) {
    return bundle->at + n * bundle->layout.plane;
}

static void relayout(const split *s, const hc_layout *to, hc_box box,
                     const hc_relayout_args *args) {
    hc_launch launch = hc_launch_on(s->problem.grid->device, to, box, 1);
    launch.cost = (hc_cost){HC_TIMER_SURFACE, 2.0 * args->count * sizeof(hc_real), 0};
    hc_relayout(&launch, args);
}

static void start(hc_surface *surface, double wave_depth) {
    split *s = (split *)surface;
    const hc_surface_problem *problem = &s->problem;
    hc_filter_destroy(&s->filter);
    s->filter = hc_filter_create(&problem->grid->shape, problem->dt, problem->gravity, wave_depth,
                                 problem->settings.filter);
    surface->iterations = s->filter.count;
}

static void begin(hc_surface *surface) {
    split *s = (split *)surface;
    const hc_grid *grid = s->problem.grid;
    const hc_surface_fields *f = s->problem.fields;
    const hc_relayout_args in = {
        5,
        {f->eta.at, f->flow_u.at, f->flow_v.at, f->forcing_u.at, f->forcing_v.at},
        {member(&s->wave, HC_WAVE_ETA), member(&s->wave, HC_WAVE_U), member(&s->wave, HC_WAVE_V),
         member(&s->forcing, 0), member(&s->forcing, 1)},
        grid->layout.pitch};
    relayout(s, &s->wave.layout, grid->own, &in);
    hc_halo_begin(surface->exchange);
}

static void swap_in_next(split *s) {
    hc_field_swap(&s->wave, &s->next_wave);
    hc_field_swap(&s->change, &s->next_change);
}

// Substep m, or the opening half step if m is -1.
static void substep(split *s, int m, hc_box box) {
    const hc_grid *grid = s->problem.grid;
    const hc_substep_args args = {.mesh = grid->mesh,
                                  .wave = s->wave.at,
                                  .change = s->change.at,
                                  .next_wave = s->next_wave.at,
                                  .next_change = s->next_change.at,
                                  .forcing = s->forcing.at,
                                  .depths = s->depths.at,
                                  .stiffness = s->stiffness.at,
                                  .sums = s->sums.at,
                                  .tau = HC_R(s->problem.dt * s->filter.fraction),
                                  .gravity = HC_R(s->problem.gravity),
                                  .mean_weight = m < 0 ? 0 : HC_R(s->filter.mean[m]),
                                  .flow_weight = m < 0 ? 0 : HC_R(s->filter.flow[m]),
                                  .opening = m < 0};
    hc_launch launch = hc_launch_on(grid->device, &s->wave.layout, box, 1);
    launch.cost = (hc_cost){HC_TIMER_SURFACE, 26 * sizeof(hc_real), 60};
    hc_substep(&launch, &args);
    swap_in_next(s);
}

// The substeps that one exchange allows. The CPU takes a band of rows through all of them while it
// is in cache; each substep lags a row behind the one before, whose results it reads. A device
// takes all rows as one band.
static void sweep(split *s, int first, int count) {
    const hc_grid *grid = s->problem.grid;
    const hc_device_settings *device = &grid->device->settings;
    const hc_box all = hc_grid_reach(grid, s->halo);
    const int rows = device->backend == HC_BACKEND_CPU
                         ? device->threads * 8 * hc_pieces(BAND_CELLS / 8, all.nx)
                         : all.ny + count;
    for (int y = all.y; y < all.y + all.ny + count; y += rows) {
        for (int n = 0; n < count; n++) {
            // The mean flow is wanted on one ring, and sums only what was sound before a substep.
            const hc_box sound = hc_grid_reach(grid, hc_imax(count - 1 - n, 1));
            substep(s, first + n, hc_box_overlap(sound, (hc_box){all.x, y - n, all.nx, rows}));
        }
        if (count % 2) // the next band starts from the same buffers
            swap_in_next(s);
    }
    if (count % 2)
        swap_in_next(s);
}

static bool advance(hc_surface *surface, hc_error *error) {
    (void)error;
    split *s = (split *)surface;
    for (int m = -1; m < s->filter.count; m += s->halo) {
        if (m >= 0)
            hc_halo_exchange(s->plans[1]);
        sweep(s, m, hc_imin(s->halo, s->filter.count - m));
    }
    const hc_grid *grid = s->problem.grid;
    const hc_surface_fields *f = s->problem.fields;
    const hc_relayout_args out = {4,
                                  {member(&s->sums, HC_SUM_MEAN_U), member(&s->sums, HC_SUM_MEAN_V),
                                   member(&s->sums, HC_SUM_FLOW_U),
                                   member(&s->sums, HC_SUM_FLOW_V)},
                                  {f->mean_u.at, f->mean_v.at, f->flow_u.at, f->flow_v.at},
                                  s->sums.layout.pitch};
    relayout(s, &grid->layout, hc_grid_reach(grid, 1), &out);
    return true;
}

static void destroy(hc_surface *surface) {
    split *s = (split *)surface;
    hc_halo_destroy(s->plans[0]);
    hc_halo_destroy(s->plans[1]);
    hc_field *fields[] = {&s->wave,    &s->change,    &s->next_wave, &s->next_change,
                          &s->forcing, &s->stiffness, &s->sums,      &s->depths};
    for (size_t n = 0; n < sizeof fields / sizeof fields[0]; n++)
        hc_field_destroy(s->problem.grid->device, fields[n]);
    hc_filter_destroy(&s->filter);
    free(s);
}

// The floor is needed on the wide halo too, and is exchanged once.
static void widen_floor(split *s) {
    const hc_grid *grid = s->problem.grid;
    const hc_mesh *mesh = &grid->mesh;
    hc_relayout_args in = {
        HC_DEPTH_MEMBERS,
        {mesh->u.depth, mesh->v.depth, mesh->u.per_depth, mesh->v.per_depth, mesh->cell.per_depth},
        {NULL},
        grid->layout.pitch};
    for (int n = 0; n < HC_DEPTH_MEMBERS; n++)
        in.to[n] = member(&s->depths, n);
    relayout(s, &s->depths.layout, grid->own, &in);
    hc_halo_exchange_once(s->problem.domain,
                          &(hc_halo_group){"wide floor", 12, s->halo, 1, {&s->depths}});
}

hc_surface *hc_split_surface_create(const hc_surface_problem *problem) {
    const hc_grid *grid = problem->grid;
    hc_device *device = grid->device;
    split *s = hc_allocate(1, sizeof *s);
    s->problem = *problem;
    s->halo = hc_split_halo(&grid->shape, problem->dt, problem->gravity, &problem->settings,
                            hc_partition_narrowest(&problem->domain->partition));
    const hc_layout wide = layout_of(grid->own.nx, grid->own.ny, s->halo);
    s->wave = hc_field_create(device, "height and flow", wide, 1, HC_WAVE_MEMBERS);
    s->next_wave = hc_field_create(device, "next height and flow", wide, 1, HC_WAVE_MEMBERS);
    s->change = hc_field_create(device, "change of flow", wide, 1, 2);
    s->next_change = hc_field_create(device, "next change of flow", wide, 1, 2);
    s->forcing = hc_field_create(device, "forcing of flow", wide, 1, 2);
    s->stiffness = hc_field_create(device, "stiffness", wide, 1, 2);
    s->sums = hc_field_create(device, "sums of flow", wide, 1, HC_SUM_MEMBERS);
    s->depths = hc_field_create(device, "wide floor", wide, 1, HC_DEPTH_MEMBERS);
    widen_floor(s);

    s->plans[0] = hc_halo_create(
        problem->domain, &(hc_halo_group){"barotropic", 10, s->halo, 2, {&s->wave, &s->forcing}});
    s->plans[1] = hc_halo_create(
        problem->domain, &(hc_halo_group){"substeps", 11, s->halo, 2, {&s->wave, &s->change}});
    s->surface = (hc_surface){start, begin, advance, destroy, s->plans[0], s->plans, 2};
    return &s->surface;
}
