// The deliberate faults of the state.
#include "verify/state/state.h"

#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/state/kernels.h"

#include <limits.h>
#include <stdlib.h>

static hc_fault own_fault(void) {
    const hc_fault faults[] = {HC_FAULT_LEAK, HC_FAULT_NAN, HC_FAULT_BIT_FLIP};
    for (size_t n = 0; n < sizeof faults / sizeof *faults; n++)
        if (hc_fault_is(faults[n]))
            return faults[n];
    return HC_FAULT_NONE;
}

static bool nearest_with_water(const hc_model *model, int faulty) {
    const int rank = model->domain->rank;
    const int distance =
        model->grid.wet_cells > 0 ? 2 * abs(rank - faulty) + (rank > faulty) : INT_MAX;
    int least = distance;
    hc_allreduce(model->domain->comm, &least, 1, MPI_INT, MPI_MIN);
    return distance == least && least < INT_MAX;
}

static void choose_cell(const hc_grid *grid, uint64_t random, hc_injection *injection) {
    int64_t left = (int64_t)(random % grid->wet_cells), column = 0;
    while (left >= grid->wet_levels[column])
        left -= grid->wet_levels[column++];
    injection->i = (int)(column % grid->own.nx);
    injection->j = (int)(column / grid->own.nx);
    injection->k = (int)left;
}

hc_injection hc_injection_plan(hc_model *model, int64_t last_step, uint64_t seed) {
    int faulty[2] = {own_fault(), own_fault() ? model->domain->rank : 0};
    hc_allreduce(model->domain->comm, faulty, 2, MPI_INT, MPI_MAX);
    const int64_t steps = last_step - model->clock.step;
    if (faulty[0] == HC_FAULT_NONE || steps <= 0)
        return (hc_injection){HC_FAULT_NONE};

    const uint64_t random = hc_hash(hc_hash(seed) + 1);
    const int64_t wait = seed == 0 ? steps > 1 : (int64_t)(hc_hash(random) % steps);
    hc_injection injection = {(hc_fault)faulty[0], model->clock.step + 1 + wait,
                              nearest_with_water(model, faulty[1])};
    const int64_t wet_cells = hc_total_over(model->domain->comm, model->grid.wet_cells);
    if (injection.here) {
        choose_cell(&model->grid, random, &injection);
        // A leak changes half the digits of the total, however small this rank's part of it.
        const double ranks_worth = (double)wet_cells / (double)model->grid.wet_cells;
        injection.loss = fmin(sqrt(HC_EPSILON) * ranks_worth, 0.1);
    }
    return injection;
}

bool hc_inject(const hc_injection *injection, hc_model *model) {
    const bool leak = injection->fault == HC_FAULT_LEAK;
    if (injection->fault == HC_FAULT_NONE || (!leak && model->clock.step != injection->step))
        return false;
    hc_model_settle(model); // the tracers may not be written while their exchange is in flight
    if (!injection->here)
        return true;

    hc_launch launch = hc_grid_launch(&model->grid);
    hc_corrupt_args args = {hc_model_field(model, HC_TEMPERATURE, 0).at,
                            model->grid.mesh.cell.levels, 0, model->grid.mesh.nz,
                            (hc_real)injection->loss};
    if (!leak) {
        launch.tiling.region = hc_region_of((hc_box){injection->i, injection->j, 1, 1});
        args.top = injection->k;
        args.bottom = injection->k + 1;
        args.loss = injection->fault == HC_FAULT_NAN ? NAN : 0;
        args.flip = injection->fault == HC_FAULT_BIT_FLIP;
    }
    hc_corrupt(&launch, &args);
    hc_stream_wait(model->device, HC_STREAM_COMPUTE);
    return true;
}
