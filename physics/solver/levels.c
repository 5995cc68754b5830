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
