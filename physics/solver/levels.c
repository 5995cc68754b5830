// Chooses the multigrid's levels, and shares each among the ranks.
#include "physics/solver/multigrid.h"

#include <math.h>

// Of a level: its cells, and their sizes in m.
typedef struct {
    int nx, ny;
    double least_dx, greatest_dx, dy;
} spacing;

static spacing finest_spacing(const hc_shape *shape) {
    spacing s = {shape->nx, shape->ny, INFINITY, 0, hc_shape_dy(shape)};
    for (int j = 0; j < (shape->geometry == HC_SPHERE ? shape->ny : 1); j++) {
        s.least_dx = fmin(s.least_dx, hc_shape_dx(shape, j + 0.5));
        s.greatest_dx = fmax(s.greatest_dx, hc_shape_dx(shape, j + 0.5));
    }
    return s;
}

// Once a source is felt only about a cell away, smoothing is enough. So the count of levels follows
// the step and the depth, and does not grow with the job.
static bool smoothing_is_enough(double reach_squared, spacing s) {
    const double per_size_squared =
        (s.nx > 1 ? 1 / (s.least_dx * s.least_dx) : 0) + (s.ny > 1 ? 1 / (s.dy * s.dy) : 0);
    return reach_squared * per_size_squared < 3;
}

// The smoother leaves errors smooth only along the axis where cells are short and so tightly
// coupled. That axis alone is coarsened until cells are square, in the mean over latitudes.
static hc_ratio ratio_for(spacing s) {
    const double aspect_squared = s.least_dx * s.greatest_dx / (s.dy * s.dy);
    const bool x = s.nx > 1 && (aspect_squared < 2 || s.ny == 1);
    const bool y = s.ny > 1 && (aspect_squared > 0.5 || s.nx == 1);
    return (hc_ratio){x ? 2 : 1, y ? 2 : 1};
}

int hc_levels_choose(const hc_solver_shape *shape, hc_ratio ratios[HC_MAX_LEVELS]) {
    const int wanted = shape->settings->surface.levels;
    spacing s = finest_spacing(&shape->settings->shape);
    for (int count = 1;; count++) {
        if ((s.nx == 1 && s.ny == 1) ||
            (wanted ? count >= wanted : smoothing_is_enough(shape->reach_squared, s))) {
            ratios[count - 1] = (hc_ratio){1, 1};
            return count;
        }
        const hc_ratio r = ratios[count - 1] = ratio_for(s);
        s = (spacing){hc_pieces(s.nx, r.x), hc_pieces(s.ny, r.y), s.least_dx * r.x,
                      s.greatest_dx * r.x, s.dy * r.y};
    }
}

static int *coarse_starts(const int *fine, int parts, int ratio) {
    int *start = hc_allocate(parts + 1, sizeof *start);
    for (int n = 0; n <= parts; n++)
        start[n] = hc_pieces(fine[n], ratio);
    return start;
}

hc_partition hc_levels_coarsen(const hc_partition *fine, hc_ratio ratio) {
    hc_partition coarse = *fine;
    coarse.nx = hc_pieces(fine->nx, ratio.x);
    coarse.ny = hc_pieces(fine->ny, ratio.y);
    coarse.x_start = coarse_starts(fine->x_start, fine->px, ratio.x);
    coarse.y_start = coarse_starts(fine->y_start, fine->py, ratio.y);
    return coarse;
}

static bool has_odd_cut(const int *start, int parts) {
    for (int n = 1; n < parts; n++)
        if (start[n] % 2 && start[n] < start[parts])
            return true;
    return false;
}

bool hc_levels_split_children(const hc_partition *fine, hc_ratio ratio) {
    return (ratio.x == 2 && has_odd_cut(fine->x_start, fine->px)) ||
           (ratio.y == 2 && has_odd_cut(fine->y_start, fine->py));
}

// A part becomes empty if it is too narrow, or if the parts before it are too narrow together.
static int *agglomerated_starts(const int *spread, int parts) {
    int *start = hc_allocate(parts + 1, sizeof *start);
    start[parts] = spread[parts];
    for (int n = parts - 1; n > 0; n--) {
        const bool stays = spread[n] < spread[n + 1] && spread[n] >= HC_AGGLOMERATE_BELOW &&
                           start[n + 1] - spread[n] >= HC_AGGLOMERATE_BELOW;
        start[n] = stays ? spread[n] : start[n + 1];
    }
    return start;
}

hc_partition hc_levels_agglomerate(const hc_partition *spread) {
    hc_partition agglomerated = *spread;
    agglomerated.x_start = agglomerated_starts(spread->x_start, spread->px);
    agglomerated.y_start = agglomerated_starts(spread->y_start, spread->py);
    return agglomerated;
}

int hc_levels_parent(int index, int count, int ratio) {
    const int inside = hc_wrap(index, count), laps = (index - inside) / count;
    return laps * hc_pieces(count, ratio) + inside / ratio;
}

// In a slice, an operator from the grid has no couplings across the axis of one cell. So that axis
// needs no halo, which would be twice as large as the slice.
static hc_partition finest_partition(const hc_solver_shape *shape, const hc_partition *model) {
    hc_partition copy = hc_levels_coarsen(model, (hc_ratio){1, 1});
    if (shape->from_grid)
        copy.periodic &= (copy.nx > 1 ? HC_PERIODIC_X : 0) | (copy.ny > 1 ? HC_PERIODIC_Y : 0);
    return copy;
}

hc_partition hc_level_lay_out(hc_multigrid *l, const hc_solver_shape *shape,
                              const hc_partition *model, hc_ratio ratio,
                              const hc_multigrid *finer) {
    const hc_partition locals =
        finer ? hc_levels_coarsen(&finer->partition, finer->ratio) : finest_partition(shape, model);
    l->partition =
        finer ? hc_levels_agglomerate(&locals) : hc_levels_coarsen(&locals, (hc_ratio){1, 1});
    l->ratio = ratio;
    l->splits_children = hc_levels_split_children(&l->partition, ratio);
    l->fused = shape->fused;
    l->rings = shape->fused && !finer;
    l->op.nz = shape->nz;
    return locals;
}

hc_scatter_shape hc_from_local_shape(const hc_multigrid *l) {
    return (hc_scatter_shape){.levels = l->op.nz,
                              .width = l->fused ? 2 * HC_SWEEPS + l->rings : 0,
                              .in_place = !l->buffer.at};
}

hc_scatter_shape hc_to_local_shape(const hc_multigrid *l, const hc_multigrid *finer) {
    return (hc_scatter_shape){.levels = l->op.nz,
                              .width = l->fused ? HC_SWEEPS + finer->rings : 1,
                              .sides_only = !l->fused && !finer->splits_children,
                              .in_place = !l->buffer.at};
}

hc_scatter_shape hc_ring_shape(const hc_multigrid *l) {
    const bool hidden = hc_box_cells(l->interior) > 0;
    return (hc_scatter_shape){.levels = l->op.nz,
                              .width = 1,
                              .sides_only = !l->splits_children,
                              .in_place = true,
                              .stream = hidden ? HC_STREAM_HALO : HC_STREAM_COMPUTE};
}
