// Builds the levels of the multigrid: their arrays, their scatters and their operators.
#include "physics/solver/multigrid.h"

#include "grid/overlap.h"

#include <stdio.h>
#include <stdlib.h>

typedef hc_multigrid level;

enum { TIMED_LEVELS = 16 };

static hc_timer level_timers[TIMED_LEVELS];

__attribute__((constructor)) static void register_level_timers(void) {
    static char names[TIMED_LEVELS][16];
    for (int n = 0; n < TIMED_LEVELS; n++) {
        snprintf(names[n], sizeof names[n], "level %d", n);
        level_timers[n] = (hc_timer){names[n], &hc_step_timer, 400 + n};
        hc_timer_register(&level_timers[n]);
    }
}

static int arrays_of(const hc_solver_shape *shape, int n) {
    return shape->fused ? HC_RESIDUAL + 1 : shape->from_grid && n == 0 ? HC_TOP : HC_RESIDUAL;
}

static int halo_of(const hc_solver_shape *shape, int n) {
    return shape->fused || n == 0 ? shape->halo : 1;
}

// An odd count of planes keeps the arrays of a level off the same sets of the caches.
static int planes_of(const hc_solver_shape *shape) {
    return shape->nz | 1;
}

static hc_operator stored_operator(const level *l, int first) {
    return (hc_operator){.source = HC_FROM_ARRAYS,
                         .nz = l->op.nz,
                         .per_pivot = hc_level_array(l, HC_PER_PIVOT),
                         .top = hc_level_array(l, first),
                         .west = hc_level_array(l, first + 1),
                         .south = hc_level_array(l, first + 2)};
}

// The own cells, less an edge along each axis that is cut. Empty if there is no message to hide, or
// too little work to hide it behind.
static hc_box interior_of(const level *l) {
    const bool cut_x = l->own.nx < l->partition.nx, cut_y = l->own.ny < l->partition.ny;
    if ((!cut_x && !cut_y) || (cut_x && l->own.nx < HC_OVERLAP_FROM) ||
        (cut_y && l->own.ny < HC_OVERLAP_FROM))
        return (hc_box){0};
    const int x = cut_x ? hc_edge_width(l->device, true, l->own.nx, 1) : 0;
    const int y = cut_y ? hc_edge_width(l->device, false, l->own.ny, 1) : 0;
    return hc_box_grow(l->own, -x, -x, -y, -y);
}

// `locals` is the level's partition before agglomeration. The finest level has no `finer`.
static void create_scatters(level *l, hc_domain *domain, const hc_partition *locals,
                            const level *finer) {
    const hc_scatter_end spread = {locals, hc_local_layout(l)->pitch, hc_local_layout(l)->plane};
    const hc_scatter_end held = {&l->partition, l->arrays.layout.pitch, l->arrays.layout.plane};
    if (l->fused || finer)
        l->from_local = hc_scatter_create(domain, spread, held, hc_from_local_shape(l));
    if (finer)
        l->to_local = hc_scatter_create(domain, held, spread, hc_to_local_shape(l, finer));
    if (l->fused)
        return;
    if (domain->settings.overlap)
        l->interior = interior_of(l);
    l->ring = hc_scatter_create(domain, held, held, hc_ring_shape(l));
}

// Creates level n, which is to be coarsened by `ratio`.
static level *create_level(const hc_solver_problem *problem, int n, hc_ratio ratio,
                           const level *finer) {
    const hc_solver_shape *shape = &problem->shape;
    hc_domain *domain = problem->domain;
    level *l = hc_allocate(1, sizeof *l);
    hc_partition locals = hc_level_lay_out(l, shape, &domain->partition, ratio, finer);
    l->device = domain->device;
    l->timer = &level_timers[hc_imin(n, TIMED_LEVELS - 1)];
    l->place = hc_partition_box(&l->partition, domain->rank);
    l->own = hc_box_cells(l->place) ? (hc_box){0, 0, l->place.nx, l->place.ny} : (hc_box){0};
    l->local = hc_partition_box(&locals, domain->rank);

    const int halo = halo_of(shape, n);
    l->arrays = hc_field_create(l->device, "multigrid", hc_layout_of(l->own.nx, l->own.ny, halo),
                                planes_of(shape), arrays_of(shape, n));
    if (hc_box_cells(l->local) != hc_box_cells(l->place))
        l->buffer = hc_field_create(l->device, "multigrid share",
                                    hc_layout_of(l->local.nx, l->local.ny, halo), shape->nz, 1);
    create_scatters(l, domain, &locals, finer);
    hc_partition_destroy(&locals);
    return l;
}

static void list_parents(level *l) {
    const int halo = l->arrays.layout.halo, length = hc_imax(l->own.nx, l->own.ny) + 2 * halo;
    const hc_box local = l->coarser->local;
    int *parents = hc_allocate(2 * (size_t)length, sizeof *parents);
    for (int n = 0; n < length; n++) {
        const int i = l->place.x + n - halo, j = l->place.y + n - halo;
        parents[n] = hc_levels_parent(i, l->partition.nx, l->ratio.x) - local.x;
        parents[length + n] = hc_levels_parent(j, l->partition.ny, l->ratio.y) - local.y;
    }
    l->parents =
        (hc_field){"parents", {NULL}, hc_layout_of(length, 2, 0), 1, 1, HC_INT32, HC_SPACE_DEVICE};
    hc_field_allocate(l->device, &l->parents);
    hc_field_upload(l->device, &l->parents, 0, 1, 0, parents);
    free(parents);
}

// A periodic axis of one cell couples that cell to itself. This would only slow the smoother, so it
// is left out. A patch that may be repeated keeps it, since its copies have real neighbours there.
static void find_pivots(const level *l, bool repeatable) {
    if (hc_box_cells(l->own) == 0)
        return;
    // The outermost ring of a fused level reaches only residuals that are never used.
    const hc_launch launch =
        hc_multigrid_launch(l, l->fused ? 2 * HC_SWEEPS + l->rings - 1 : 0, 0, 0);
    hc_find_pivots(&launch, &(hc_find_pivots_args){l->op, repeatable || l->partition.nx > 1,
                                                   repeatable || l->partition.ny > 1,
                                                   hc_level_array(l, HC_PER_PIVOT)});
}

// Fills the own cells of three arrays, from `first` on, with the finest level's couplings.
static void store_finest(level *l, const hc_solver_problem *problem, int first) {
    hc_real *top = hc_level_array(l, first), *west = hc_level_array(l, first + 1);
    hc_real *south = hc_level_array(l, first + 2);
    const hc_launch launch = hc_multigrid_launch(l, 0, 0, 0);
    if (problem->shape.from_grid)
        hc_store_couplings(&launch, &(hc_store_couplings_args){problem->at_rest, top, west, south});
    else
        problem->build(problem, &l->arrays.layout, top, west, south);
    for (int a = first; l->fused && a < first + 3; a++)
        hc_scatter_run(l->from_local, hc_level_array(l, a), hc_level_array(l, a));
}

// From the couplings in the three arrays from `first` on: the pivots, and the coarser couplings.
static void complete_operator(level *l, const hc_solver_problem *problem, int first) {
    l->op = stored_operator(l, first);
    for (int a = first; l->ring && a < first + 3; a++)
        hc_scatter_run(l->ring, hc_level_array(l, a), hc_level_array(l, a));
    find_pivots(l, problem->shape.settings->surface.fixed_iterations > 0);
    for (int n = 0; l->coarser && n < 3; n++)
        hc_multigrid_restrict(l, hc_level_array(l, first + n), HC_TOP + n);
}

hc_multigrid *hc_multigrid_create(const hc_solver_problem *problem) {
    hc_ratio ratios[HC_MAX_LEVELS];
    const int count = hc_levels_choose(&problem->shape, ratios);
    level *finest = create_level(problem, 0, ratios[0], NULL), *l = finest;
    for (int n = 1; n < count; n++, l = l->coarser) {
        l->coarser = create_level(problem, n, ratios[n], l);
        list_parents(l);
    }

    // Couplings from the grid need arrays only now, and borrow those of the vectors. Like any
    // vector they are 0 on land, so those need no clearing.
    const int first = problem->shape.from_grid ? HC_LEVEL_RHS : HC_TOP;
    store_finest(finest, problem, first);
    for (l = finest; l; l = l->coarser)
        complete_operator(l, problem, l == finest ? first : HC_TOP);
    if (problem->shape.from_grid) {
        finest->op = problem->at_rest;
        finest->op.per_pivot = hc_level_array(finest, HC_PER_PIVOT);
        finest->active = problem->grid->active;
    }
    return finest;
}

void hc_multigrid_destroy(level *finest) {
    for (level *l = finest, *next; l; l = next) {
        next = l->coarser;
        hc_scatter_destroy(l->from_local);
        hc_scatter_destroy(l->to_local);
        hc_scatter_destroy(l->ring);
        hc_field_destroy(l->device, &l->arrays);
        hc_field_destroy(l->device, &l->buffer);
        hc_field_destroy(l->device, &l->parents);
        hc_partition_destroy(&l->partition);
        free(l);
    }
}

hc_cg_vectors hc_multigrid_vectors(const level *l) {
    return (hc_cg_vectors){.op = l->op,
                           .r = hc_level_array(l, HC_LEVEL_RHS),
                           .z = hc_level_array(l, HC_SOLUTION),
                           .Az = hc_level_array(l, HC_SMOOTHED)};
}

// Along one axis, the most cells that a rank can hold on the next level. Agglomeration only widens
// subdomains that are narrow.
static int coarse_extent(int own, int all, int ratio) {
    const int halved = hc_pieces(own, ratio);
    const int gained = halved < 2 * HC_AGGLOMERATE_BELOW ? 2 * HC_AGGLOMERATE_BELOW : 0;
    return hc_imin(hc_pieces(all, ratio), halved + gained);
}

double hc_multigrid_bytes(const hc_solver_shape *shape, hc_box box) {
    hc_ratio ratios[HC_MAX_LEVELS];
    const int count = hc_levels_choose(shape, ratios);
    hc_box all = {0, 0, shape->settings->shape.nx, shape->settings->shape.ny};
    const double column = (double)planes_of(shape) * sizeof(hc_real);
    double bytes = 0;
    for (int n = 0; n < count; n++) {
        const int halo = halo_of(shape, n), width = shape->fused ? halo : 1;
        const double ring = 2.0 * width * (box.nx + box.ny + 2 * width);
        const double plane = (double)hc_layout_of(box.nx, box.ny, halo).plane;
        // Each of a level's scatters has two lists and two buffers. A small level may be gathered.
        const bool gathered = n > 0 && hc_imin(box.nx, box.ny) <= 4 * HC_AGGLOMERATE_BELOW;
        bytes += arrays_of(shape, n) * plane * column + 4 * HC_ALIGNMENT * sizeof(double) +
                 4 * (ring + gathered * plane) * (column + sizeof(hc_move));
        box.nx = coarse_extent(box.nx, all.nx, ratios[n].x);
        box.ny = coarse_extent(box.ny, all.ny, ratios[n].y);
        all = (hc_box){0, 0, hc_pieces(all.nx, ratios[n].x), hc_pieces(all.ny, ratios[n].y)};
    }
    return bytes;
}
