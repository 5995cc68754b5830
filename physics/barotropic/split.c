// The split-explicit free surface: many short substeps of the 2-D equations in each step.
//
// Each substep leaves one more outer ring of the halo invalid. A wide halo trades a little repeated
// work for far fewer messages. Its width changes no result.
#include "physics/surface.h"

#include "physics/barotropic/kernels.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

// How many substeps a step takes, and how they are averaged.
typedef struct {
    int count;                // they run past the end of the step, to centre the average on it
    double fraction;          // of dt, that one substep takes
    double *transport_weight; // [count] for the transport at the end of the step
    double *mean_weight;      // [count] for the mean transport over the step
} time_filter;

enum { FEWEST = 10, MOST = 1000000 }; // substeps in two steps

// The square of the substeps that cover two steps at a Courant number of 0.7.
static double substeps_squared(const hc_model_settings *settings, double depth) {
    const double reach = 2 * settings->dt / 0.7;
    return reach * reach * settings->physics.gravity * depth *
           hc_shape_inverse_spacing_squared(&settings->shape);
}

bool hc_split_surface_check(const hc_model_settings *settings, hc_error *error) {
    const double count = sqrt(substeps_squared(settings, settings->shape.depth));
    return count <= MOST ||
           hc_fail(error, HC_EXIT_INPUT,
                   "time.dt = %g s is too long for cells this small: the free surface would need "
                   "%.3g substeps to cover two steps, and takes at most %d. Shorten time.dt, or "
                   "check the size of the cells and grid.depth",
                   settings->dt, count, MOST);
}

// Comparing squares needs no root.
static int substeps_in_two_steps(const hc_model_settings *settings, double depth) {
    const double squared = substeps_squared(settings, depth);
    int count = FEWEST;
    while (count < MOST && (double)count * count < squared)
        count++;
    return count;
}

// The power-law filter of Shchepetkin and McWilliams (2005), for waves on water of this depth. Its
// weights are t^2 (1 - t^4) - r t. Freeing `transport_weight` frees both arrays.
static time_filter create_filter(const hc_model_settings *settings, double wave_depth) {
    const int most = substeps_in_two_steps(settings, wave_depth);
    double *weight = hc_allocate(2 * (size_t)most, sizeof *weight), *mean = weight + most;
    time_filter filter = {.transport_weight = weight, .mean_weight = mean};
    for (int m = 0; m < most; m++) {
        const double t = 2.0 * (m + 1) / most * (21.0 / 32);
        weight[m] = t * t * (1 - t * t * t * t) - settings->surface.filter * t;
        if (weight[m] > 0)
            filter.count = m + 1;
    }

    // The substep is scaled to put the centroid of the weights at the end of the step. The mean's
    // weights then add up to one.
    double total = 0, moment = 0, later = 0;
    for (int m = 0; m < filter.count; m++) {
        total += weight[m];
        moment += weight[m] * (m + 1);
    }
    filter.fraction = total / moment;
    for (int m = filter.count - 1; m >= 0; m--) {
        weight[m] /= total;
        later += weight[m];
        mean[m] = later * filter.fraction;
    }
    return filter;
}

// Odd substeps swap the roles of the state and the velocity with those of the next ones.
enum { STATE, VELOCITY, NEXT_STATE, NEXT_VELOCITY, FORCING, GH_PER_SPACING, SUMS, DEPTHS, FIELDS };

static const struct {
    const char *name;
    int members;
} field_rows[FIELDS] = {
    [STATE] = {"height and flow", HC_STATE_MEMBERS},
    [VELOCITY] = {"barotropic velocity", 2},
    [NEXT_STATE] = {"next height and flow", HC_STATE_MEMBERS},
    [NEXT_VELOCITY] = {"next barotropic velocity", 2},
    [FORCING] = {"forcing of flow", 2},
    [GH_PER_SPACING] = {"g H / spacing", 2},
    [SUMS] = {"sums of flow", HC_SUM_MEMBERS},
    [DEPTHS] = {"wide floor", HC_DEPTH_MEMBERS},
};

enum { FORCING_PLAN, SUBSTEPS_PLAN, STATE_PLAN, PLANS };

// Each plan exchanges `count` fields, from `first` on.
static const struct {
    const char *name;
    int first, count;
} plan_rows[PLANS] = {
    [FORCING_PLAN] = {"barotropic", FORCING, 1},
    [SUBSTEPS_PLAN] = {"substeps", STATE, 2},
    [STATE_PLAN] = {"height and flow", STATE, 1},
};

typedef struct {
    hc_surface surface;
    hc_surface_problem problem;
    time_filter filter;
    int halo;
    hc_layout layout;
    hc_field field[FIELDS];
} split;

enum { BAND_CELLS = 2048 }; // for each thread

static int wide_halo(const hc_model_settings *settings, int narrowest) {
    const hc_shape *shape = &settings->shape;
    const time_filter filter = create_filter(settings, shape->depth * 1.01);
    const int all = filter.count, wanted = settings->surface.exchange_every;
    free(filter.transport_weight);
    // Alone, a rank only copies to itself, which is cheap. Messages call for a wider halo.
    const int chosen =
        hc_imax(4, narrowest == INT_MAX ? hc_imin(shape->nx, shape->ny) / 16 : narrowest / 4);
    const int every = hc_imin(wanted ? wanted : chosen, all);
    return hc_imin(hc_imin(every + 1, narrowest), HC_ROW_RIM - 2);
}

// One spare ring lets the kernel treat all sides of its rim alike.
static hc_layout layout_of(int nx, int ny, int halo) {
    return hc_layout_of(nx, ny, halo + 1);
}

hc_model_needs hc_split_surface_needs(const hc_model_settings *settings, hc_box box,
                                      int narrowest) {
    const int halo = wide_halo(settings, narrowest);
    const double plane_bytes = sizeof(hc_real) * (double)layout_of(box.nx, box.ny, halo).plane;
    hc_model_needs needs = {.exchanges = PLANS};
    for (int n = 0; n < FIELDS; n++)
        needs.bytes += field_rows[n].members * plane_bytes;
    for (int n = 0; n < PLANS; n++) {
        needs.exchange[n] = (hc_exchange_size){plan_rows[n].name, halo};
        for (int m = 0; m < plan_rows[n].count; m++)
            needs.exchange[n].levels += field_rows[plan_rows[n].first + m].members;
    }
    return needs;
}

void hc_split_surface_outline(hc_outline *outline) {
    const hc_partition *partition = outline->partition;
    const hc_model_needs needs = hc_split_surface_needs(outline->settings, (hc_box){0, 0, 1, 1},
                                                        hc_partition_narrowest(partition));
    const int halo = needs.exchange[SUBSTEPS_PLAN].width;
    const time_filter filter = create_filter(outline->settings, outline->settings->shape.depth);
    free(filter.transport_weight);
    // With the first half step, there is one substep more. On average one covers half the halo.
    const int passes = filter.count + 1;
    outline->work[HC_SURFACE_WORK] =
        passes * hc_outline_columns(partition, hc_imin(halo, passes) / 2);
    hc_outline_also_exchange(outline, needs.exchange[STATE_PLAN]);
    hc_outline_exchange(outline, needs.exchange[FORCING_PLAN], 1,
                        hc_outline_on_all(outline, HC_MIXING_WORK));
    hc_outline_exchange(outline, needs.exchange[SUBSTEPS_PLAN], hc_pieces(passes, halo) - 1,
                        (hc_kernel_work){0});
}

static hc_real *member(const split *s, int field, int n) {
    return s->field[field].at + n * s->layout.plane;
}

// Copies in the own cells of all members of a field, from arrays in the grid's layout.
static void copy_in(const split *s, int field, const hc_real *const *from) {
    const hc_grid *grid = s->problem.grid;
    hc_relayout_args in = {.count = field_rows[field].members, .from_pitch = grid->layout.pitch};
    for (int n = 0; n < in.count; n++) {
        in.from[n] = from[n];
        in.to[n] = member(s, field, n);
    }
    const hc_launch launch =
        hc_surface_launch(grid->device, &s->layout, grid->own, 2 * in.count, 0);
    hc_relayout(&launch, &in);
}

static void start(hc_surface *surface, double wave_depth) {
    split *s = (split *)surface;
    free(s->filter.transport_weight);
    s->filter = create_filter(s->problem.settings, wave_depth);
    surface->iterations = s->filter.count;
}

static void send_state(hc_surface *surface) {
    const split *s = (split *)surface;
    const hc_field *f = s->problem.fields;
    copy_in(s, STATE,
            (const hc_real *[]){f[HC_ETA].at, f[HC_TRANSPORT_U].at, f[HC_TRANSPORT_V].at});
    hc_halo_begin(surface->plans[STATE_PLAN]);
}

static void send_forcing(hc_surface *surface) {
    const split *s = (split *)surface;
    const hc_field *f = s->problem.fields;
    copy_in(s, FORCING,
            (const hc_real *[]){f[HC_BAROTROPIC_FORCING_U].at, f[HC_BAROTROPIC_FORCING_V].at});
    hc_halo_begin(surface->plans[FORCING_PLAN]);
}

// The arguments of substep m, which is the n-th of its sweep. Substep -1 is the first half step.
static hc_barotropic substep_args(const split *s, int m, int n) {
    const hc_field *f = s->field;
    return (hc_barotropic){.mesh = s->problem.grid->mesh,
                           .state = f[n % 2 ? NEXT_STATE : STATE].at,
                           .velocity = f[n % 2 ? NEXT_VELOCITY : VELOCITY].at,
                           .next_state = f[n % 2 ? STATE : NEXT_STATE].at,
                           .next_velocity = f[n % 2 ? VELOCITY : NEXT_VELOCITY].at,
                           .forcing = f[FORCING].at,
                           .depths = f[DEPTHS].at,
                           .gh_per_spacing = f[GH_PER_SPACING].at,
                           .sums = f[SUMS].at,
                           .dt = HC_R(s->problem.settings->dt * s->filter.fraction),
                           .gravity = HC_R(s->problem.settings->physics.gravity),
                           .mean_weight = m < 0 ? 0 : HC_R(s->filter.mean_weight[m]),
                           .transport_weight = m < 0 ? 0 : HC_R(s->filter.transport_weight[m]),
                           .half_step = m < 0};
}

static void run(const split *s, void (*kernel)(const hc_launch *, const hc_barotropic *),
                hc_barotropic args, hc_box box, int arrays_moved, int flops) {
    const hc_launch launch =
        hc_surface_launch(s->problem.grid->device, &s->layout, box, arrays_moved, flops);
    kernel(&launch, &args);
}

// The cells up to `rings` from the subdomain, with rows rounded up to whole cache lines. No valid
// value depends on the added cells, and they cost less than vectors that straddle two lines.
static hc_box in_whole_lines(const split *s, int rings) {
    const hc_grid *grid = s->problem.grid;
    const int wide = hc_pieces(rings, HC_LINE) * HC_LINE;
    return hc_box_overlap(hc_box_grow(grid->own, wide, wide, rings, rings),
                          hc_grid_reach(grid, s->halo));
}

// Takes the substeps that one exchange allows. The CPU takes a band of rows through all of them
// while it is in cache; each substep lags a row behind the one before, whose results it reads. A
// device takes all rows as one band.
static void sweep(split *s, int first, int count) {
    const hc_grid *grid = s->problem.grid;
    const hc_device_settings *device = &grid->device->settings;
    const hc_box all = hc_grid_reach(grid, s->halo);
    const int rows = device->backend == HC_BACKEND_CPU
                         ? device->threads * 8 * hc_pieces(BAND_CELLS / 8, all.nx)
                         : all.ny + count;
    for (int y = all.y; y < all.y + all.ny + count; y += rows) {
        hc_box band = {all.x, y, all.nx, rows};
        if (first < 0)
            run(s, hc_prepare_substeps, substep_args(s, -1, 0), hc_box_overlap(all, band), 16, 20);
        for (int n = 0; n < count; n++) {
            // The last substep also covers one ring, where the mean transport is needed. Its sum
            // takes only values from before the substep, which are still valid there.
            const hc_box valid = in_whole_lines(s, hc_imax(count - 1 - n, 1));
            band.y--;
            run(s, hc_substep, substep_args(s, first + n, n), hc_box_overlap(valid, band), 26, 60);
        }
    }
    if (count % 2) {
        hc_field_swap(&s->field[STATE], &s->field[NEXT_STATE]);
        hc_field_swap(&s->field[VELOCITY], &s->field[NEXT_VELOCITY]);
    }
}

static bool advance(hc_surface *surface, hc_error *error) {
    (void)error;
    split *s = (split *)surface;
    for (int m = -1; m < s->filter.count; m += s->halo) {
        if (m >= 0)
            hc_halo_exchange(surface->plans[SUBSTEPS_PLAN]);
        sweep(s, m, hc_imin(s->halo, s->filter.count - m));
    }
    const hc_grid *grid = s->problem.grid;
    const hc_field *f = s->problem.fields;
    const hc_relayout_args out = {
        .count = HC_SUM_MEMBERS,
        .from = {member(s, SUMS, HC_SUM_MEAN_U), member(s, SUMS, HC_SUM_MEAN_V),
                 member(s, SUMS, HC_SUM_TRANSPORT_U), member(s, SUMS, HC_SUM_TRANSPORT_V)},
        .to = {f[HC_MEAN_TRANSPORT_U].at, f[HC_MEAN_TRANSPORT_V].at, f[HC_TRANSPORT_U].at,
               f[HC_TRANSPORT_V].at},
        .from_pitch = s->layout.pitch};
    const hc_launch launch =
        hc_surface_launch(grid->device, &grid->layout, hc_grid_reach(grid, 1), 2 * out.count, 0);
    hc_relayout(&launch, &out);
    return true;
}

static void destroy(hc_surface *surface) {
    split *s = (split *)surface;
    for (int n = 0; n < PLANS; n++)
        hc_halo_destroy(surface->plans[n]);
    for (int n = 0; n < FIELDS; n++)
        hc_field_destroy(s->problem.grid->device, &s->field[n]);
    free(s->filter.transport_weight);
    free(s);
}

// The floor is needed on the wide halo too, and is exchanged once.
static void widen_floor(split *s) {
    const hc_mesh *mesh = &s->problem.grid->mesh;
    copy_in(s, DEPTHS,
            (const hc_real *[]){mesh->u.depth, mesh->v.depth, mesh->u.per_depth, mesh->v.per_depth,
                                mesh->cell.per_depth});
    hc_halo_exchange_once(s->problem.domain,
                          &(hc_halo_group){"wide floor", s->halo, 1, {&s->field[DEPTHS]}});
}

hc_surface *hc_split_surface_create(const hc_surface_problem *problem) {
    const hc_grid *grid = problem->grid;
    split *s = hc_allocate(1, sizeof *s);
    s->surface =
        (hc_surface){start, send_state, send_forcing, advance, destroy, .plan_count = PLANS};
    s->problem = *problem;
    s->halo = wide_halo(problem->settings, hc_partition_narrowest(&problem->domain->partition));
    s->layout = layout_of(grid->own.nx, grid->own.ny, s->halo);
    hc_field *f = s->field;
    for (int n = 0; n < FIELDS; n++)
        f[n] =
            hc_field_create(grid->device, field_rows[n].name, s->layout, 1, field_rows[n].members);
    widen_floor(s);

    for (int n = 0; n < PLANS; n++) {
        hc_field *first = &f[plan_rows[n].first];
        s->surface.plans[n] = hc_halo_create(
            problem->domain,
            &(hc_halo_group){plan_rows[n].name, s->halo, plan_rows[n].count, {first, first + 1}});
    }
    return &s->surface;
}
