// The preconditioner: one multigrid V-cycle, which is a symmetric positive definite operator.
#pragma once

#include "physics/solver/operator.h"
#include "physics/surface.h"

// Rings of halo on every level: three sweeps down and three up, and one that is left to the caller.
enum { HC_MULTIGRID_HALO = 7 };

// The finest level, over the rank's own cells. The multigrid owns the fields.
typedef struct {
    hc_layout layout;
    hc_operator op;
    hc_real *rhs;            // the caller sets the own cells, to 0 on land
    const hc_real *solution; // a cycle sets the own cells and one ring more
} hc_multigrid_top;

typedef struct hc_multigrid hc_multigrid;

// Builds the operator from the mesh, with the equation divided by dy squared. Collective.
hc_multigrid *hc_multigrid_create(const hc_surface_problem *problem);
void hc_multigrid_destroy(hc_multigrid *multigrid);
hc_multigrid_top hc_multigrid_top_of(const hc_multigrid *multigrid);

// Queues an approximate solution of A solution = rhs on the compute stream. Collective.
void hc_multigrid_cycle(hc_multigrid *multigrid);

// An upper estimate of what a rank with nx by ny cells holds.
size_t hc_multigrid_bytes(int nx, int ny);
