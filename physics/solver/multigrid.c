// Builds the levels of the multigrid, and runs a V-cycle through them.
//
// A level costs three kernels and two rounds of messages. Its halo is wide enough for all of its
// sweeps, which neighbouring ranks repeat near their edges rather than exchange.
#include "physics/solver/multigrid.h"

#include "comm/scatter.h"

#include <stdio.h>
#include <stdlib.h>

enum { MASS, WEST, SOUTH, PER_DIAGONAL, RHS, SMOOTHED, RESIDUAL, SOLUTION, ARRAYS };
enum { HALO = HC_MULTIGRID_HALO, TIMED_LEVELS = 16 };

static hc_timer level_timers[TIMED_LEVELS];

__attribute__((constructor)) static void register_level_timers(void) {
    static char names[TIMED_LEVELS][16];
    for (int n = 0; n < TIMED_LEVELS; n++) {
        snprintf(names[n], sizeof names[n], "level %d", n);
        level_timers[n] = (hc_timer){names[n], &hc_step_timer, 400 + n};
        hc_timer_register(&level_timers[n]);
    }
}

// A multigrid is a list of levels, which starts with the finest.
typedef struct hc_multigrid {
    hc_device *device;
    hc_timer *timer;
    hc_partition partition;
    hc_box place, own; // in the level's global indices, and in local ones
    int rings;         // of the solution that a cycle sets beyond the own cells
    hc_field arrays;

    // Restriction and prolongation work on `local`, the cells whose first child is on this rank. If
    // agglomeration changed this rank's cells, those are in `buffer`, and otherwise in `arrays`.
    hc_box local;
    hc_field buffer;
    hc_scatter *from_local, *to_local; // to the level's own cells and halo, and back

    struct hc_multigrid *coarser; // NULL on the coarsest level
    hc_ratio ratio;
    hc_field parents; // two rows: indices in the coarser level's `local`, by column and by row
} level;

static hc_real *array(const level *l, int n) {
    return l->arrays.at + n * l->arrays.layout.plane;
}

static hc_real *local_array(const level *l, int n) {
    return l->buffer.at ? l->buffer.at : array(l, n);
}

static const hc_layout *local_layout(const level *l) {
    return l->buffer.at ? &l->buffer.layout : &l->arrays.layout;
}

static hc_operator operator_of(const level *l) {
    return (hc_operator){array(l, MASS), array(l, WEST), array(l, SOUTH), array(l, PER_DIAGONAL)};
}

// On the own cells and `rings` more. Beyond a wall the operator is 0, and so is every result.
static hc_launch launch_on(const level *l, int rings, int arrays_moved, int flops) {
    const hc_box box = hc_box_grow(l->own, rings, rings, rings, rings);
    hc_launch launch = hc_launch_on(l->device, &l->arrays.layout, box, 1);
    launch.cost = (hc_cost){l->timer, (double)arrays_moved * sizeof(hc_real), flops};
    return launch;
}

static void scatter(const level *l, hc_scatter *plan, const hc_real *from, hc_real *to) {
    hc_timer_start(l->timer);
    hc_scatter_run(plan, from, to);
    hc_timer_stop(l->timer);
}

static hc_children children_of(int fine_start, int fine_count, int start, int ratio, bool summed) {
    return (hc_children){start * ratio - fine_start, ratio,
                         ratio == 2 && summed ? fine_count / 2 - start : 0};
}

// Sets the coarser level's array `to`, halo included, from this level's array `from`. Values in
// cells add up. So do couplings along a coarse face, which are then divided by its longer spacing.
static void restrict_to_coarser(const level *l, int from, int to) {
    const level *coarse = l->coarser;
    const hc_box local = coarse->local;
    const int distance = from == WEST ? l->ratio.x : from == SOUTH ? l->ratio.y : 1;
    const hc_restrict_args args = {
        array(l, from),
        l->arrays.layout.pitch,
        children_of(l->place.x, l->partition.nx, local.x, l->ratio.x, from != WEST),
        children_of(l->place.y, l->partition.ny, local.y, l->ratio.y, from != SOUTH),
        1 / (hc_real)distance,
        local_array(coarse, to)};
    hc_launch launch =
        hc_launch_on(l->device, local_layout(coarse), (hc_box){0, 0, local.nx, local.ny}, 1);
    launch.cost = (hc_cost){l->timer, (1.0 + l->ratio.x * l->ratio.y) * sizeof(hc_real), 4};
    hc_restrict(&launch, &args);
    scatter(coarse, coarse->from_local, local_array(coarse, to), array(coarse, to));
}

// Smooths, corrects from the coarser level, and smooths again. The rhs needs its halo.
static void v_cycle(const level *l) { // NOLINT(misc-no-recursion): once a level
    if (hc_box_cells(l->own) == 0)
        return;
    const hc_launch wide = launch_on(l, l->rings + HC_SWEEPS, 7, 50);
    hc_presmooth(&wide, &(hc_presmooth_args){operator_of(l), array(l, RHS), array(l, SMOOTHED),
                                             array(l, RESIDUAL)});

    hc_postsmooth_args args = {operator_of(l), array(l, RHS), array(l, SMOOTHED),
                               .solution = array(l, SOLUTION)};
    const level *coarse = l->coarser;
    if (coarse) {
        restrict_to_coarser(l, RESIDUAL, RHS);
        v_cycle(coarse);
        scatter(coarse, coarse->to_local, array(coarse, SOLUTION), local_array(coarse, SOLUTION));
        args.coarse = local_array(coarse, SOLUTION);
        args.coarse_pitch = local_layout(coarse)->pitch;
        args.parent_i = (const int *)l->parents.data + HALO;
        args.parent_j = args.parent_i + l->parents.layout.pitch;
    }
    const hc_launch narrow = launch_on(l, l->rings, 7, 52);
    hc_postsmooth(&narrow, &args);
}

void hc_multigrid_cycle(const level *l) {
    scatter(l, l->from_local, array(l, RHS), array(l, RHS));
    v_cycle(l);
}

// Creates level n. `locals` is its partition before agglomeration.
static level *create_level(hc_domain *domain, int n, const hc_partition *locals) {
    level *l = hc_allocate(1, sizeof *l);
    l->device = domain->device;
    l->timer = &level_timers[hc_imin(n, TIMED_LEVELS - 1)];
    l->partition =
        n == 0 ? hc_levels_coarsen(locals, (hc_ratio){1, 1}) : hc_levels_agglomerate(locals);
    l->place = hc_partition_box(&l->partition, domain->rank);
    l->own = hc_box_cells(l->place) ? (hc_box){0, 0, l->place.nx, l->place.ny} : (hc_box){0};
    l->rings = n == 0;
    l->arrays = hc_field_create(l->device, "multigrid", hc_layout_of(l->own.nx, l->own.ny, HALO), 1,
                                ARRAYS);
    l->local = hc_partition_box(locals, domain->rank);
    if (hc_box_cells(l->local) != hc_box_cells(l->place))
        l->buffer = hc_field_create(l->device, "multigrid share",
                                    hc_layout_of(l->local.nx, l->local.ny, HALO), 1, 1);

    const hc_scatter_end spread = {locals, local_layout(l)->pitch};
    const hc_scatter_end held = {&l->partition, l->arrays.layout.pitch};
    const bool in_place = !l->buffer.at;
    l->from_local = hc_scatter_create(domain, spread, held, 2 * HC_SWEEPS + l->rings, in_place);
    if (n > 0)
        l->to_local = hc_scatter_create(domain, held, spread, HC_SWEEPS + (n == 1), in_place);
    return l;
}

static void list_parents(level *l) {
    const int length = hc_imax(l->own.nx, l->own.ny) + 2 * HALO;
    const hc_box local = l->coarser->local;
    int *parents = hc_allocate(2 * (size_t)length, sizeof *parents);
    for (int n = 0; n < length; n++) {
        const int i = l->place.x + n - HALO, j = l->place.y + n - HALO;
        parents[n] = hc_levels_parent(i, l->partition.nx, l->ratio.x) - local.x;
        parents[length + n] = hc_levels_parent(j, l->partition.ny, l->ratio.y) - local.y;
    }
    l->parents =
        (hc_field){"parents", {NULL}, hc_layout_of(length, 2, 0), 1, 1, HC_INT32, HC_SPACE_DEVICE};
    hc_field_allocate(l->device, &l->parents);
    hc_field_upload(l->device, &l->parents, 0, 1, 0, parents);
    free(parents);
}

static void add_coarser(level *l, hc_domain *domain, int n, hc_ratio ratio) {
    hc_partition locals = hc_levels_coarsen(&l->partition, ratio);
    l->ratio = ratio;
    l->coarser = create_level(domain, n, &locals);
    hc_partition_destroy(&locals);
    list_parents(l);
    for (int a = MASS; a <= SOUTH; a++)
        restrict_to_coarser(l, a, a);
}

// A periodic axis of one cell couples that cell to itself. This would only slow the smoother, so it
// is left out. A patch that may be repeated keeps it, since its copies have real neighbours there.
static void invert_diagonal(const level *l, bool repeatable) {
    if (hc_box_cells(l->own) == 0)
        return;
    // The outermost ring reaches only residuals that are never used.
    const hc_launch launch = launch_on(l, 2 * HC_SWEEPS + l->rings - 1, 0, 0);
    hc_invert_diagonal(&launch, &(hc_invert_diagonal_args){
                                    operator_of(l), repeatable || l->partition.nx > 1,
                                    repeatable || l->partition.ny > 1, array(l, PER_DIAGONAL)});
}

hc_multigrid *hc_multigrid_create(const hc_surface_problem *problem) {
    level *finest = create_level(problem->domain, 0, &problem->domain->partition), *l = finest;
    const hc_launch launch = hc_grid_launch_2d(problem->grid, problem->grid->own);
    const hc_model_settings *settings = problem->settings;
    const hc_real g_dt2 = (hc_real)(settings->physics.gravity * settings->dt * settings->dt);
    hc_build_operator(&launch,
                      &(hc_build_operator_args){problem->grid->mesh, g_dt2, l->arrays.layout.pitch,
                                                array(l, MASS), array(l, WEST), array(l, SOUTH)});
    for (int a = MASS; a <= SOUTH; a++)
        hc_scatter_run(l->from_local, array(l, a), array(l, a));

    hc_ratio ratios[HC_MAX_LEVELS];
    const int count = hc_levels_choose(problem, ratios);
    for (int n = 1; l; n++, l = l->coarser) {
        invert_diagonal(l, settings->surface.fixed_iterations > 0);
        if (n < count)
            add_coarser(l, problem->domain, n, ratios[n - 1]);
    }
    return finest;
}

void hc_multigrid_destroy(level *finest) {
    for (level *l = finest, *next; l; l = next) {
        next = l->coarser;
        hc_scatter_destroy(l->from_local);
        hc_scatter_destroy(l->to_local);
        hc_field_destroy(l->device, &l->arrays);
        hc_field_destroy(l->device, &l->buffer);
        hc_field_destroy(l->device, &l->parents);
        hc_partition_destroy(&l->partition);
        free(l);
    }
}

hc_cg_vectors hc_multigrid_vectors(const level *l) {
    return (hc_cg_vectors){.op = operator_of(l), .r = array(l, RHS), .z = array(l, SOLUTION)};
}

// Each level has at most half the cells of the one before, but agglomeration can widen it to a few
// times HC_AGGLOMERATE_BELOW. Three more arrays allow for the buffers and the scatters' lists.
size_t hc_multigrid_bytes(int nx, int ny) {
    const int widened = 3 * HC_AGGLOMERATE_BELOW;
    const size_t finest = hc_layout_of(nx + widened, ny + widened, HALO).plane;
    const size_t agglomerated = hc_layout_of(widened, widened, HALO).plane;
    return sizeof(hc_real) * (ARRAYS + 3) * (2 * finest + TIMED_LEVELS * agglomerated);
}
