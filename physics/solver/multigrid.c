// Builds the levels of the multigrid, and runs a V-cycle through them.
//
// A level costs three kernels and two rounds of messages. Its halo is wide enough for all of its
// sweeps, which neighbouring ranks repeat near their edges rather than exchange.
#include "physics/solver/multigrid.h"

#include "comm/scatter.h"
#include "physics/solver/levels.h"
#include "physics/solver/multigrid_kernel.h"
#include "physics/solver/solver_kernel.h"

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

typedef struct level {
    hc_device *device;
    hc_timer *timer;
    hc_partition partition;
    hc_box place, own; // in the level's global indices, and in local ones
    int rings;         // of the solution that a cycle sets beyond the own cells
    hc_field arrays;

    // A level is handed to and from the finer one in shares: the cells whose first child is on this
    // rank. If the rank holds just those, there is no `parcel` and they stay in the arrays.
    hc_box share;
    hc_field parcel;
    hc_scatter *down, *up; // from the shares to the level and its halo, and back

    struct level *coarser; // NULL on the coarsest level
    hc_ratio ratio;
    hc_field parents; // two rows: the coarser level's share indices, by column and by row
} level;

struct hc_multigrid {
    level *finest;
};

static hc_real *array(const level *l, int n) {
    return l->arrays.at + n * l->arrays.layout.plane;
}

static hc_real *shared(const level *l, int n) {
    return l->parcel.at ? l->parcel.at : array(l, n);
}

static const hc_layout *share_layout(const level *l) {
    return l->parcel.at ? &l->parcel.layout : &l->arrays.layout;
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

// Makes the coarser level's array `to`, halo included, from this one's array `from`. Cells add up.
// So do the faces that lie along a coarse face, but they then couple centres further apart.
static void pass_down(const level *l, int from, int to) {
    const level *coarse = l->coarser;
    const hc_box share = coarse->share;
    const int distance = from == WEST ? l->ratio.x : from == SOUTH ? l->ratio.y : 1;
    const hc_restrict_args args = {
        array(l, from),
        l->arrays.layout.pitch,
        children_of(l->place.x, l->partition.nx, share.x, l->ratio.x, from != WEST),
        children_of(l->place.y, l->partition.ny, share.y, l->ratio.y, from != SOUTH),
        1 / (hc_real)distance,
        shared(coarse, to)};
    hc_launch launch =
        hc_launch_on(l->device, share_layout(coarse), (hc_box){0, 0, share.nx, share.ny}, 1);
    launch.cost = (hc_cost){l->timer, (1.0 + l->ratio.x * l->ratio.y) * sizeof(hc_real), 4};
    hc_restrict(&launch, &args);
    scatter(coarse, coarse->down, shared(coarse, to), array(coarse, to));
}

// From the rhs with its halo, to the solution.
static void cycle(const level *l) { // NOLINT(misc-no-recursion): once a level
    if (hc_box_cells(l->own) == 0)
        return;
    const hc_launch wide = launch_on(l, l->rings + HC_SWEEPS, 7, 50);
    hc_descend(&wide, &(hc_descend_args){operator_of(l), array(l, RHS), array(l, SMOOTHED),
                                         array(l, RESIDUAL)});

    hc_ascend_args args = {operator_of(l), array(l, RHS), array(l, SMOOTHED),
                           .solution = array(l, SOLUTION)};
    const level *coarse = l->coarser;
    if (coarse) {
        pass_down(l, RESIDUAL, RHS);
        cycle(coarse);
        scatter(coarse, coarse->up, array(coarse, SOLUTION), shared(coarse, SOLUTION));
        args.coarse = shared(coarse, SOLUTION);
        args.coarse_pitch = share_layout(coarse)->pitch;
        args.parent_i = (const int *)l->parents.data + HALO;
        args.parent_j = args.parent_i + l->parents.layout.pitch;
    }
    const hc_launch narrow = launch_on(l, l->rings, 7, 52);
    hc_ascend(&narrow, &args);
}

void hc_multigrid_cycle(hc_multigrid *multigrid) {
    const level *l = multigrid->finest;
    scatter(l, l->down, array(l, RHS), array(l, RHS));
    cycle(l);
}

// Level n, which the finer level sees as `shares`.
static level *create_level(hc_domain *domain, int n, const hc_partition *shares) {
    level *l = hc_allocate(1, sizeof *l);
    l->device = domain->device;
    l->timer = &level_timers[hc_imin(n, TIMED_LEVELS - 1)];
    l->partition = n == 0 ? hc_levels_coarsen(shares, (hc_ratio){1, 1}) : hc_levels_gather(shares);
    l->place = hc_partition_box(&l->partition, domain->rank);
    l->own = hc_box_cells(l->place) ? (hc_box){0, 0, l->place.nx, l->place.ny} : (hc_box){0};
    l->rings = n == 0;
    l->arrays = hc_field_create(l->device, "multigrid", hc_layout_of(l->own.nx, l->own.ny, HALO), 1,
                                ARRAYS);
    l->share = hc_partition_box(shares, domain->rank);
    if (hc_box_cells(l->share) != hc_box_cells(l->place))
        l->parcel = hc_field_create(l->device, "multigrid share",
                                    hc_layout_of(l->share.nx, l->share.ny, HALO), 1, 1);

    const hc_scatter_end spread = {shares, share_layout(l)->pitch};
    const hc_scatter_end held = {&l->partition, l->arrays.layout.pitch};
    const bool in_place = !l->parcel.at;
    l->down = hc_scatter_create(domain, spread, held, 2 * HC_SWEEPS + l->rings, in_place);
    if (n > 0)
        l->up = hc_scatter_create(domain, held, spread, HC_SWEEPS + (n == 1), in_place);
    return l;
}

static void list_parents(level *l) {
    const int length = hc_imax(l->own.nx, l->own.ny) + 2 * HALO;
    const hc_box share = l->coarser->share;
    int *parents = hc_allocate(2 * (size_t)length, sizeof *parents);
    for (int n = 0; n < length; n++) {
        const int i = l->place.x + n - HALO, j = l->place.y + n - HALO;
        parents[n] = hc_levels_parent(i, l->partition.nx, l->ratio.x) - share.x;
        parents[length + n] = hc_levels_parent(j, l->partition.ny, l->ratio.y) - share.y;
    }
    l->parents =
        (hc_field){"parents", {NULL}, hc_layout_of(length, 2, 0), 1, 1, HC_INT32, HC_SPACE_DEVICE};
    hc_field_allocate(l->device, &l->parents);
    hc_field_upload(l->device, &l->parents, 0, 1, 0, parents);
    free(parents);
}

static void add_coarser(level *l, hc_domain *domain, int n, hc_ratio ratio) {
    hc_partition shares = hc_levels_coarsen(&l->partition, ratio);
    l->ratio = ratio;
    l->coarser = create_level(domain, n, &shares);
    hc_partition_destroy(&shares);
    list_parents(l);
    for (int a = MASS; a <= SOUTH; a++)
        pass_down(l, a, a);
}

// A periodic axis of one cell couples that cell to itself, which does nothing and would only damp
// the smoother. A patch that may be repeated keeps it, since its copies have real neighbours there.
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
    hc_multigrid *multigrid = hc_allocate(1, sizeof *multigrid);
    level *l = multigrid->finest = create_level(problem->domain, 0, &problem->domain->partition);
    const hc_launch launch = hc_grid_launch_2d(problem->grid, problem->grid->own);
    hc_build_operator(
        &launch, &(hc_build_operator_args){
                     problem->grid->mesh, (hc_real)(problem->gravity * problem->dt * problem->dt),
                     l->arrays.layout.pitch, array(l, MASS), array(l, WEST), array(l, SOUTH)});
    for (int a = MASS; a <= SOUTH; a++)
        hc_scatter_run(l->down, array(l, a), array(l, a));

    hc_ratio ratios[HC_MAX_LEVELS];
    const int count = hc_levels_choose(problem, ratios);
    for (int n = 1; l; n++, l = l->coarser) {
        invert_diagonal(l, problem->settings.fixed_iterations > 0);
        if (n < count)
            add_coarser(l, problem->domain, n, ratios[n - 1]);
    }
    return multigrid;
}

void hc_multigrid_destroy(hc_multigrid *multigrid) {
    for (level *l = multigrid->finest, *next; l; l = next) {
        next = l->coarser;
        hc_scatter_destroy(l->down);
        hc_scatter_destroy(l->up);
        hc_field_destroy(l->device, &l->arrays);
        hc_field_destroy(l->device, &l->parcel);
        hc_field_destroy(l->device, &l->parents);
        hc_partition_destroy(&l->partition);
        free(l);
    }
    free(multigrid);
}

hc_multigrid_top hc_multigrid_top_of(const hc_multigrid *multigrid) {
    const level *l = multigrid->finest;
    return (hc_multigrid_top){l->arrays.layout, operator_of(l), array(l, RHS), array(l, SOLUTION)};
}

// Each level has at most half the cells of the one before, but for gathering, which widens it to a
// few times HC_GATHER_BELOW. The three more arrays stand for the parcels and the scatters' lists.
size_t hc_multigrid_bytes(int nx, int ny) {
    const int widened = 3 * HC_GATHER_BELOW;
    const size_t finest = hc_layout_of(nx + widened, ny + widened, HALO).plane;
    const size_t gathered = hc_layout_of(widened, widened, HALO).plane;
    return sizeof(hc_real) * (ARRAYS + 3) * (2 * finest + TIMED_LEVELS * gathered);
}
