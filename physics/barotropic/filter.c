// The power-law filter of Shchepetkin and McWilliams (2005), with weights t^2 (1 - t^4) - r t.
#include "physics/barotropic/barotropic.h"

#include "grid/maths.h"
#include "memory/arena.h"

#include <stdlib.h>

enum { FEWEST = 10, MOST = 1000000 }; // substeps in two steps

// Enough substeps to cover two steps at a Courant number of 0.7. Comparing squares needs no root.
static int substeps_in_two_steps(const hc_shape *shape, double dt, double gravity, double depth) {
    const double reach = 2 * dt / 0.7;
    const double squared =
        reach * reach * gravity * depth * hc_shape_inverse_spacing_squared(shape);
    int count = FEWEST;
    while (count < MOST && (double)count * count < squared)
        count++;
    return count;
}

hc_filter hc_filter_create(const hc_shape *shape, double dt, double gravity, double wave_depth,
                           double damping) {
    const int most = substeps_in_two_steps(shape, dt, gravity, wave_depth);
    double *weight = hc_allocate(2 * (size_t)most, sizeof *weight), *mean = weight + most;
    hc_filter filter = {.transport_weight = weight, .mean_weight = mean};
    for (int m = 0; m < most; m++) {
        const double t = 2.0 * (m + 1) / most * (21.0 / 32);
        weight[m] = t * t * (1 - t * t * t * t) - damping * t;
        if (weight[m] > 0)
            filter.count = m + 1;
    }

    // The substep is scaled to put the centroid of the weights at the end of the step. The mean's
    // weights then add up to one.
    double total = 0, moment = 0, later = 0;
    for (int m = 0; m < filter.count; m++) {
        total += weight[m];
        moment += weight[m] * (m + 1);
    }
    filter.fraction = total / moment;
    for (int m = filter.count - 1; m >= 0; m--) {
        weight[m] /= total;
        later += weight[m];
        mean[m] = later * filter.fraction;
    }
    return filter;
}

void hc_filter_destroy(hc_filter *filter) {
    free(filter->transport_weight); // and mean_weight, in the same block
    *filter = (hc_filter){0};
}
