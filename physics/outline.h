// The outline of a time step: its work, its rounds of messages and its global sums, counted without
// MPI and without fields. hc_model_outline fills one in, and `plan` puts times to it.
#pragma once

#include "comm/traffic.h"
#include "physics/settings.h"

// The kernels of a step, in groups that each have a cost of their own.
typedef enum {
    HC_MOMENTUM_WORK,
    HC_MIXING_WORK, // the vertical viscosity, with its closure
    HC_W_WORK,
    HC_CORRECTION_WORK,
    HC_TRACER_WORK,
    HC_SURFACE_WORK, // the substeps, or the solver
    HC_OTHER_WORK,   // such as copying halos
    HC_WORK_KINDS
} hc_work_kind;

typedef struct {
    hc_work_kind kind;
    double cells; // a cell counts once for each pass over it
} hc_kernel_work;

// Messages that travel together, and must all arrive before the step goes on.
typedef struct {
    char name[48];
    double times;           // in a step
    hc_traffic traffic;     // each time
    hc_kernel_work overlap; // what runs meanwhile
} hc_round;

enum { HC_OUTLINE_ROUNDS = 256 }; // four for each of at most 49 levels, and the exchanges

typedef struct {
    // The caller sets these.
    const hc_model_settings *settings;
    const hc_partition *partition;
    hc_backend backend;
    int ranks_per_node; // or 0 to count the work alone
    int iterations;     // of each solve

    double work[HC_WORK_KINDS]; // on the largest subdomain, as in hc_kernel_work
    int rounds;
    hc_round round[HC_OUTLINE_ROUNDS];
    int reductions, sums; // calls of MPI, and the exact sums in all of them
} hc_outline;

typedef struct {
    const char *name;
    int width, levels; // of its halo; of all its fields together
} hc_exchange_size;

// The columns of the largest subdomain, with so many rings wherever no wall stops them.
double hc_outline_columns(const hc_partition *partition, int rings);

// The cells of the largest subdomain that a kernel can work on before a halo of this width has
// arrived. A subdomain narrower than `least` along a cut axis has none.
double hc_outline_interior(const hc_outline *outline, const hc_partition *partition, int halo,
                           int least);

// The work of one kind on the model's whole subdomain, or on its interior.
hc_kernel_work hc_outline_on_all(const hc_outline *outline, hc_work_kind kind);
hc_kernel_work hc_outline_on_interior(const hc_outline *outline, hc_work_kind kind);

// Each of these adds a round, unless it has no message or never happens.
void hc_outline_add(hc_outline *outline, const char *name, double times, hc_traffic traffic,
                    hc_kernel_work overlap);
void hc_outline_exchange(hc_outline *outline, hc_exchange_size size, double times,
                         hc_kernel_work overlap);

// Adds an exchange to the latest round.
void hc_outline_also_exchange(hc_outline *outline, hc_exchange_size size);
