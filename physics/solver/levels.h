// The shape of a multigrid: how many levels there are, and which rank holds what of each.
//
// Sizes and ratios come from the global grid alone, so the partition changes no bit. It decides
// only where the cells live. A rank whose box of a level is empty takes no part in that level.
#pragma once

#include "physics/surface.h"

enum { HC_MAX_LEVELS = 64 }; // each halves an axis, and an int has 31 bits

// Fine cells to a coarse cell along each axis: 1 or 2.
typedef struct {
    int x, y;
} hc_ratio;

// Returns the count of levels. Level n + 1 is level n coarsened by ratios[n].
int hc_levels_choose(const hc_surface_problem *problem, hc_ratio ratios[HC_MAX_LEVELS]);

// Each coarse cell goes to the rank that has its first child. An odd axis ends in an only child.
hc_partition hc_levels_coarsen(const hc_partition *fine, hc_ratio ratio);

// The same cells, with narrow subdomains handed to a neighbour to the west or south.
hc_partition hc_levels_gather(const hc_partition *spread);

// The index of the coarse cell that holds fine cell `index` of `count`. Both may lie beyond the
// ends of the axis, which is then taken to repeat.
int hc_levels_parent(int index, int count, int ratio);

enum { HC_GATHER_BELOW = 8 }; // cells: a narrower subdomain would be mostly halo
