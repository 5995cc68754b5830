// Counts the work, the scatters and the sums of one solve. It follows v_cycle.c and cg.c, and a
// test holds its counts to those of real runs.
#include "physics/solver/multigrid.h"

#include <stdio.h>
#include <stdlib.h>

typedef hc_multigrid level;

// The cells that one iteration passes over, on the rank that has most of a level.
static double work_of(const level *l, const level *finer, bool coarsest) {
    const int transfers = coarsest ? 0 : 3; // the residual, its restriction and the prolongation
    const int conjugate_gradients = finer ? 0 : 2;
    const double own = hc_outline_columns(&l->partition, 0);
    const double down = l->fused ? hc_outline_columns(&l->partition, l->rings + HC_SWEEPS) : own;
    return l->op.nz * (HC_SWEEPS * down + (HC_SWEEPS + transfers + conjugate_gradients) * own);
}

static void add_round(hc_outline *outline, int n, const char *what, int in_an_iteration,
                      hc_traffic traffic, double overlapped_cells) {
    char name[48];
    snprintf(name, sizeof name, "level %d, %s", n, what);
    hc_outline_add(outline, name, (double)in_an_iteration * outline->iterations, traffic,
                   (hc_kernel_work){HC_SURFACE_WORK, overlapped_cells});
}

// `locals` is the level's partition before agglomeration.
static void add_scatters(hc_outline *outline, int n, const level *l, const level *finer,
                         const hc_partition *locals) {
    const hc_partition *held = &l->partition;
    const int per_node = outline->ranks_per_node;
    if (l->fused || finer)
        add_round(outline, n, "residual", 1,
                  hc_scatter_traffic(locals, held, hc_from_local_shape(l), per_node), 0);
    if (!l->fused) {
        // Five of the six sweeps and the residual need a ring, and so does A z on the finest level.
        const hc_traffic ring = hc_scatter_traffic(held, held, hc_ring_shape(l), per_node);
        add_round(outline, n, "sweeps", 2 * HC_SWEEPS - 1 + !finer, ring,
                  hc_outline_interior(outline, held, 1, HC_OVERLAP_FROM));
        add_round(outline, n, "split cells", l->splits_children, ring, 0);
    }
    if (finer)
        add_round(outline, n, "correction", 1,
                  hc_scatter_traffic(held, locals, hc_to_local_shape(l, finer), per_node), 0);
}

void hc_solver_outline(hc_outline *outline, const hc_solver_shape *shape) {
    hc_ratio ratios[HC_MAX_LEVELS];
    const int count = hc_levels_choose(shape, ratios);
    level *levels = hc_allocate(count, sizeof *levels);
    double work = hc_outline_columns(outline->partition, 0) * shape->nz; // the first residual
    for (int n = 0; n < count; n++) {
        const level *finer = n > 0 ? &levels[n - 1] : NULL;
        hc_partition locals =
            hc_level_lay_out(&levels[n], shape, outline->partition, ratios[n], finer);
        work += outline->iterations * work_of(&levels[n], finer, n == count - 1);
        if (outline->ranks_per_node > 0)
            add_scatters(outline, n, &levels[n], finer, &locals);
        hc_partition_destroy(&locals);
    }
    for (int n = 0; n < count; n++)
        hc_partition_destroy(&levels[n].partition);
    free(levels);

    outline->work[HC_SURFACE_WORK] = work;
    if (outline->partition->px * outline->partition->py > 1) {
        outline->reductions = 1 + 2 * outline->iterations;
        outline->sums = 2 + 3 * outline->iterations;
    }
}
