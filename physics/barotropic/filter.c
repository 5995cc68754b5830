// The power-law filter of Shchepetkin and McWilliams (2005).
#include "physics/barotropic/filter.h"

#include "grid/maths.h"
#include "memory/arena.h"

#include <stdlib.h>

enum { FEWEST = 10, MOST = 1000000 }; // substeps in two steps

// Enough to cross two steps at a Courant number of 0.7. Comparing squares needs no root.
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
    hc_filter filter = {0, 0, hc_allocate(most, sizeof(double)), hc_allocate(most, sizeof(double))};
    for (int m = 0; m < most; m++) {
        const double t = 2.0 * (m + 1) / most * (21.0 / 32);
        filter.flow[m] = t * t * (1 - t * t * t * t) - damping * t;
        if (filter.flow[m] > 0)
            filter.count = m + 1;
    }

    // The substep is scaled to put the centroid of the weights at the end of the step. The mean's
    // weights then add up to one.
    double total = 0, moment = 0, later = 0;
    for (int m = 0; m < filter.count; m++) {
        total += filter.flow[m];
        moment += filter.flow[m] * (m + 1);
    }
    filter.fraction = total / moment;
    for (int m = filter.count - 1; m >= 0; m--) {
        filter.flow[m] /= total;
        later += filter.flow[m];
        filter.mean[m] = later * filter.fraction;
    }
    return filter;
}

void hc_filter_destroy(hc_filter *filter) {
    free(filter->flow);
    free(filter->mean);
    *filter = (hc_filter){0};
}
