// The preconditioner: one multigrid V-cycle, which is a symmetric positive definite operator.
#pragma once

#include "physics/solver/kernels.h"
#include "physics/surface.h"

enum {
    HC_MULTIGRID_HALO = 2 * HC_SWEEPS + 1, // for the sweeps down and up, and a ring for the caller
    HC_MAX_LEVELS = 64,                    // each halves an axis, and an int has 31 bits
    HC_AGGLOMERATE_BELOW = 8,              // cells: a narrower subdomain would be mostly halo
};

typedef struct hc_multigrid hc_multigrid;

// Builds the operator from the mesh, with the equation divided by dy squared. Collective.
hc_multigrid *hc_multigrid_create(const hc_surface_problem *problem);
void hc_multigrid_destroy(hc_multigrid *finest);

// The finest level's operator, r and z, which the multigrid owns. Their halo is HC_MULTIGRID_HALO.
hc_cg_vectors hc_multigrid_vectors(const hc_multigrid *l);

// Queues an approximate solution of A z = r on the compute stream. It reads the own cells of r,
// which must be 0 on land, and sets those of z and one ring more. Collective.
void hc_multigrid_cycle(const hc_multigrid *l);

// An upper estimate of what a rank with nx by ny cells holds.
size_t hc_multigrid_bytes(int nx, int ny);

// The rest is the shape of the levels. It comes from the global grid alone, so the partition
// changes no bit. A rank whose box of a level is empty takes no part in that level.

// Fine cells to a coarse cell along each axis: 1 or 2.
typedef struct {
    int x, y;
} hc_ratio;

// Returns the count of levels. Level n + 1 is level n coarsened by ratios[n].
int hc_levels_choose(const hc_surface_problem *problem, hc_ratio ratios[HC_MAX_LEVELS]);

// Each coarse cell goes to the rank that has its first child, the first fine cell in it. The last
// coarse cell of an odd axis has only one child along that axis.
hc_partition hc_levels_coarsen(const hc_partition *fine, hc_ratio ratio);

// The same cells, with narrow subdomains handed to a neighbour to the west or south.
hc_partition hc_levels_agglomerate(const hc_partition *spread);

// The index of the coarse cell that holds fine cell `index` of `count`. Both may lie beyond the
// ends of the axis, which is then taken to repeat.
int hc_levels_parent(int index, int count, int ratio);
