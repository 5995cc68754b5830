// Times halo exchanges of a doubly periodic grid on the CPU, cut in y and then in x.
//
//     mpiexec -n 2 halo_speed
#include "comm/halo.h"
#include "comm/runtime.h"

#include <math.h>
#include <stdio.h>

enum { REPEATS = 20, EXCHANGES = 50 };

typedef struct {
    int cells, levels, width;
} problem;

// Seconds for one exchange, in the best of the repeats.
static double time_exchange(hc_domain *domain, problem p) {
    const hc_layout layout = hc_layout_of(domain->place.nx, domain->place.ny, p.width);
    hc_field field = hc_field_create(domain->device, "field", layout, p.levels, 1);
    hc_halo *plan = hc_halo_create(domain, &(hc_halo_group){"field", p.width, 1, {&field}});
    hc_halo_warm(&plan, 1);
    double best = INFINITY;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        const double start = hc_now();
        for (int n = 0; n < EXCHANGES; n++)
            hc_halo_exchange(plan);
        best = fmin(best, (hc_now() - start) / EXCHANGES);
    }
    hc_halo_destroy(plan);
    hc_field_destroy(domain->device, &field);
    return best;
}

static void measure(hc_device *device, problem p, int px) {
    const hc_shape shape = {.nx = p.cells, .ny = p.cells, .periodic = HC_PERIODIC_XY};
    const int ranks = hc_world_get()->ranks;
    hc_error error;
    hc_partition partition;
    if (!hc_partition_create(&partition, &shape, ranks, p.width, &(hc_partition_request){.px = px},
                             &error))
        hc_fatal(error.status, "%s", error.text);
    hc_domain *domain =
        hc_domain_create(MPI_COMM_WORLD, device, partition, &(hc_comm_settings){0}, &error);
    const double seconds = time_exchange(domain, p);
    if (domain->rank == 0)
        printf("%3d x %3d x %2d, width %2d, on %d x %d ranks: %8.2f us\n", p.cells, p.cells,
               p.levels, p.width, px, ranks / px, 1e6 * seconds);
    hc_domain_destroy(domain);
}

int main(void) {
    static const problem problems[] = {{256, 64, 3}, {256, 3, 12}, {32, 1, 1}};
    hc_error error;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = HC_BACKEND_CPU;
    hc_device *device = hc_device_open(&settings, &error);
    if (!device || !hc_world_start(&error))
        hc_fatal(error.status, "%s", error.text);
    for (size_t n = 0; n < sizeof problems / sizeof *problems; n++) {
        measure(device, problems[n], 1);
        if (hc_world_get()->ranks > 1)
            measure(device, problems[n], hc_world_get()->ranks);
    }
    hc_device_close(device);
    hc_world_stop();
    return 0;
}
