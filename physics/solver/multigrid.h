// The preconditioner: one multigrid V-cycle, which is a symmetric positive definite operator.
//
// "Level" has two meanings here. The multigrid's levels are ever coarser in x and y. Each of them
// has all of the operator's nz vertical levels.
#pragma once

#include "comm/scatter.h"
#include "physics/solver/solver.h"

enum {
    HC_MAX_LEVELS = 64,       // each halves an axis, and an int has 31 bits
    HC_AGGLOMERATE_BELOW = 8, // cells: a narrower subdomain would be mostly halo
    HC_OVERLAP_FROM = 16,     // cells: a narrower subdomain is nearly all edge
};

// Fine cells to a coarse cell along each axis: 1 or 2.
typedef struct {
    int x, y;
} hc_ratio;

// The arrays of a level. One whose operator is from the grid has only the first four.
enum {
    HC_PER_PIVOT,
    HC_LEVEL_RHS,
    HC_SMOOTHED,
    HC_SOLUTION,
    HC_TOP,
    HC_WEST,
    HC_SOUTH,
    HC_RESIDUAL
};

// A multigrid is a list of levels, which starts with the finest.
typedef struct hc_multigrid {
    hc_device *device;
    hc_timer *timer;
    hc_partition partition;
    hc_box place, own; // in the level's global indices, and in local ones
    hc_field arrays;
    hc_operator op;
    hc_active_map active; // the grid's, for an operator from the grid

    // A fused level sets so many rings of the solution. Any other exchanges one ring before each
    // kernel that reads one, behind the interior unless that is empty.
    bool fused;
    int rings;
    hc_scatter *ring;
    hc_box interior;

    // Restriction and prolongation work on `local`, the cells whose first child is on this rank. If
    // agglomeration changed this rank's cells, those are in `buffer`, and otherwise in `arrays`.
    hc_box local;
    hc_field buffer;
    hc_scatter *from_local, *to_local; // to the level's own cells and any wide halo, and back

    struct hc_multigrid *coarser; // NULL on the coarsest level
    hc_ratio ratio;
    bool splits_children; // some coarse cell has children on two ranks
    hc_field parents;     // two rows: indices in the coarser level's `local`, by column and by row
} hc_multigrid;

static inline hc_real *hc_level_array(const hc_multigrid *l, int n) {
    return hc_field_member(&l->arrays, n, NULL).at;
}

static inline const hc_layout *hc_local_layout(const hc_multigrid *l) {
    return l->buffer.at ? &l->buffer.layout : &l->arrays.layout;
}

// multigrid.c builds the levels. Creating is collective.

hc_multigrid *hc_multigrid_create(const hc_solver_problem *problem);
void hc_multigrid_destroy(hc_multigrid *finest);
double hc_multigrid_bytes(const hc_solver_shape *shape, hc_box box);

// The finest level's operator, and its arrays that serve as r, z and Az.
hc_cg_vectors hc_multigrid_vectors(const hc_multigrid *l);

// v_cycle.c runs them. All but the first of these are collective.

// A launch on a level's own cells and `rings` more. Beyond a wall every result is 0.
hc_launch hc_multigrid_launch(const hc_multigrid *l, int rings, int arrays_moved, int flops);

// Queues an approximate solution of A z = r on the compute stream. It reads the own cells of r,
// which must be 0 on land, and overwrites Az.
void hc_multigrid_cycle(const hc_multigrid *l);

// A kernel that reads one ring of an array, on the level's own cells.
typedef struct {
    hc_launch launch;
    void (*kernel)(const hc_launch *launch, const void *args);
    const void *args;
} hc_stencil_work;

// Runs the kernel, and sees to the ring of x.
void hc_multigrid_with_ring(const hc_multigrid *l, hc_real *x, hc_stencil_work work);

// Sets the coarser level's array `to` from an array of this level. Values in cells add up. So do
// the couplings along a coarse face, which are then divided by its longer spacing.
void hc_multigrid_restrict(const hc_multigrid *l, const hc_real *from, int to);

// levels.c has the shape of the levels. It comes from the global grid alone, so the partition
// changes no bit. A rank whose box of a level is empty takes no part in that level.

// Returns the count of levels. Level n + 1 is level n coarsened by ratios[n], and the last is 1.
int hc_levels_choose(const hc_solver_shape *shape, hc_ratio ratios[HC_MAX_LEVELS]);

// Each coarse cell goes to the rank that has its first child, the first fine cell in it. The last
// coarse cell of an odd axis has only one child along that axis.
hc_partition hc_levels_coarsen(const hc_partition *fine, hc_ratio ratio);

// Whether a cut runs between the children of a coarse cell.
bool hc_levels_split_children(const hc_partition *fine, hc_ratio ratio);

// The same cells, with narrow subdomains handed to a neighbour to the west or south.
hc_partition hc_levels_agglomerate(const hc_partition *spread);

// The index of the coarse cell that holds fine cell `index` of `count`. Both may lie beyond the
// ends of the axis, which is then taken to repeat.
int hc_levels_parent(int index, int count, int ratio);

// Sets all that is the same on every rank, in a level that is to be coarsened by `ratio`. The
// finest level has no `finer`, and takes the partition of the model. Returns the level's partition
// before agglomeration, for the caller to destroy.
hc_partition hc_level_lay_out(hc_multigrid *l, const hc_solver_shape *shape,
                              const hc_partition *model, hc_ratio ratio, const hc_multigrid *finer);

// What the three scatters of such a level fill.
hc_scatter_shape hc_from_local_shape(const hc_multigrid *l);
hc_scatter_shape hc_to_local_shape(const hc_multigrid *l, const hc_multigrid *finer);
hc_scatter_shape hc_ring_shape(const hc_multigrid *l);
