// The V-cycle: smooth, correct from the coarser level, and smooth again. Start reading at v_cycle.
//
// Each sweep reads one ring of the last. A deep level exchanges that ring, while it sweeps the
// columns that do not need it. The implicit free surface has too little work to hide a message.
// So it is fused: it gets a wide halo once, and ranks repeat their neighbours' sweeps in it.
#include "physics/solver/multigrid.h"

#include "grid/overlap.h"

typedef hc_multigrid level;

hc_launch hc_multigrid_launch(const level *l, int rings, int arrays_moved, int flops) {
    const hc_box box = hc_box_grow(l->own, rings, rings, rings, rings);
    hc_launch launch = hc_launch_on(l->device, &l->arrays.layout, box, l->op.nz);
    if (rings == 0) // the map covers only the own cells
        launch.tiling.active = l->active;
    launch.cost = (hc_cost){l->timer, (double)arrays_moved * sizeof(hc_real), flops};
    return launch;
}

static void scatter(const level *l, hc_scatter *plan, const hc_real *from, hc_real *to) {
    hc_timer_start(l->timer);
    hc_scatter_run(plan, from, to);
    hc_timer_stop(l->timer);
}

typedef struct {
    hc_scatter *ring;
    hc_stencil_work work;
} work_and_ring;

static void run_work(void *context, hc_launch launch) {
    const hc_stencil_work *work = &((work_and_ring *)context)->work;
    work->kernel(&launch, work->args);
}

static bool ring_is_under_way(void *context) {
    return hc_scatter_progress(((work_and_ring *)context)->ring);
}

static void overlap_with_ring(const level *l, hc_real *x, hc_stencil_work work) {
    const hc_overlap overlap = {work.launch, l->interior, run_work, ring_is_under_way,
                                &(work_and_ring){l->ring, work}};
    hc_timer_start(l->timer);
    hc_scatter_begin(l->ring, x, x);
    hc_timer_stop(l->timer);

    const hc_box done = hc_overlap_interior(&overlap);

    hc_timer_start(l->timer);
    hc_scatter_finish(l->ring, x);
    hc_timer_stop(l->timer);

    hc_overlap_edges(&overlap, done);
    hc_stream_join(l->device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
}

void hc_multigrid_with_ring(const level *l, hc_real *x, hc_stencil_work work) {
    if (hc_box_cells(l->interior) > 0) {
        overlap_with_ring(l, x, work);
        return;
    }
    if (!l->fused)
        scatter(l, l->ring, x, x);
    work.kernel(&work.launch, work.args);
}

static hc_real *local_array(const level *l, int n) {
    return l->buffer.at ? l->buffer.at : hc_level_array(l, n);
}

static hc_children children_of(int fine_start, int fine_count, int start, int ratio, bool summed) {
    return (hc_children){start * ratio - fine_start, ratio,
                         ratio == 2 && summed ? fine_count / 2 - start : 0};
}

void hc_multigrid_restrict(const level *l, const hc_real *from, int to) {
    const level *coarse = l->coarser;
    const hc_box local = coarse->local;
    const int distance = to == HC_WEST ? l->ratio.x : to == HC_SOUTH ? l->ratio.y : 1;
    const hc_restrict_args args = {
        from,
        l->arrays.layout.pitch,
        l->arrays.layout.plane,
        children_of(l->place.x, l->partition.nx, local.x, l->ratio.x, to != HC_WEST),
        children_of(l->place.y, l->partition.ny, local.y, l->ratio.y, to != HC_SOUTH),
        1 / (hc_real)distance,
        local_array(coarse, to)};
    hc_launch launch = hc_launch_on(l->device, hc_local_layout(coarse),
                                    (hc_box){0, 0, local.nx, local.ny}, l->op.nz);
    launch.cost = (hc_cost){l->timer, (1.0 + l->ratio.x * l->ratio.y) * sizeof(hc_real), 4};
    hc_restrict(&launch, &args);
    scatter(coarse, coarse->from_local, local_array(coarse, to), hc_level_array(coarse, to));
}

// Brings the coarser level's solution back to the ranks that have the children.
static hc_coarse_correction coarse_correction(const level *l) {
    const level *coarse = l->coarser;
    hc_real *values = local_array(coarse, HC_SOLUTION);
    scatter(coarse, coarse->to_local, hc_level_array(coarse, HC_SOLUTION), values);
    const int *parents = (const int *)l->parents.data + l->arrays.layout.halo;
    return (hc_coarse_correction){values, hc_local_layout(coarse)->pitch,
                                  hc_local_layout(coarse)->plane, parents,
                                  parents + l->parents.layout.pitch};
}

static void launch_sweep(const hc_launch *launch, const void *args) {
    hc_sweep(launch, args);
}

static void launch_residual(const hc_launch *launch, const void *args) {
    hc_residual(launch, args);
}

static int coupling_arrays(const level *l) {
    return l->op.source == HC_FROM_ARRAYS ? 3 : 0;
}

// Sweep 0 needs no exchange if x is NULL for zero, or if the coarse correction has set its ring.
// NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes `next`
static void sweep(const level *l, int n, hc_real *x, hc_real *next) {
    const hc_sweep_args args = {l->op, hc_level_array(l, HC_LEVEL_RHS), x, next, n};
    const hc_launch launch = x ? hc_multigrid_launch(l, 0, 4 + coupling_arrays(l), 27)
                               : hc_multigrid_launch(l, 0, 3 + coupling_arrays(l) / 3, 9);
    if (n == 0 && (!x || l->coarser))
        hc_sweep(&launch, &args);
    else
        hc_multigrid_with_ring(l, x, (hc_stencil_work){launch, launch_sweep, &args});
}

// From the right-hand side to HC_SMOOTHED. Returns the residual, or NULL if nobody needs it.
static const hc_real *presmooth(const level *l) {
    hc_real *rhs = hc_level_array(l, HC_LEVEL_RHS), *x = hc_level_array(l, HC_SMOOTHED);
    hc_real *other = hc_level_array(l, l->fused ? HC_RESIDUAL : HC_SOLUTION);
    if (l->fused) {
        const hc_launch wide = hc_multigrid_launch(l, l->rings + HC_SWEEPS, 7, 50);
        hc_presmooth(&wide, &(hc_presmooth_args){l->op, rhs, x, other});
        return other;
    }
    sweep(l, 0, NULL, x);
    sweep(l, 1, x, other);
    sweep(l, 2, other, x);
    if (!l->coarser)
        return NULL;
    const hc_launch launch = hc_multigrid_launch(l, 0, 3 + coupling_arrays(l), 18);
    hc_multigrid_with_ring(
        l, x,
        (hc_stencil_work){launch, launch_residual, &(hc_residual_args){l->op, rhs, x, other}});
    if (l->splits_children)
        scatter(l, l->ring, other, other);
    return other;
}

// From HC_SMOOTHED and any coarse correction to HC_SOLUTION.
static void postsmooth(const level *l, hc_coarse_correction coarse) {
    hc_real *x = hc_level_array(l, HC_SMOOTHED), *solution = hc_level_array(l, HC_SOLUTION);
    if (l->fused) {
        const hc_launch narrow = hc_multigrid_launch(l, l->rings, 7, 52);
        hc_postsmooth(&narrow, &(hc_postsmooth_args){l->op, hc_level_array(l, HC_LEVEL_RHS), x,
                                                     coarse, solution});
        return;
    }
    if (coarse.values) {
        const hc_launch with_ring = hc_multigrid_launch(l, 1, 2 + coupling_arrays(l) / 3, 1);
        hc_prolong(&with_ring, &(hc_prolong_args){l->op, coarse, x});
    }
    sweep(l, 0, x, solution);
    sweep(l, 1, solution, x);
    sweep(l, 2, x, solution);
}

static void v_cycle(const level *l) { // NOLINT(misc-no-recursion): once a level
    if (hc_box_cells(l->own) == 0)
        return;
    const hc_real *residual = presmooth(l);
    hc_coarse_correction correction = {NULL};
    if (l->coarser) {
        hc_multigrid_restrict(l, residual, HC_LEVEL_RHS);
        v_cycle(l->coarser);
        correction = coarse_correction(l);
    }
    postsmooth(l, correction);
}

void hc_multigrid_cycle(const level *l) {
    hc_real *r = hc_level_array(l, HC_LEVEL_RHS);
    if (l->fused)
        scatter(l, l->from_local, r, r);
    v_cycle(l);
}
