// Linux promises memory that it does not have, and kills the process that touches it. Asking first
// gives a message instead.
#include "app/capacity.h"

#include "app/report/console.h"
#include "comm/collective.h"
#include "comm/world.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double limit_in(const char *path) {
    char text[32] = "";
    FILE *file = fopen(path, "r");
    if (!file)
        return INFINITY;
    const double limit = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    fclose(file);
    return limit > 0 ? limit : INFINITY;
}

static double node_memory(void) {
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(installed, fmin(limit_in("/sys/fs/cgroup/memory.max"),
                                limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
}

bool hc_check_capacity(MPI_Comm comm, const hc_model_settings *settings,
                       const hc_partition *partition, hc_device *device, hc_error *error) {
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const hc_box box = hc_partition_box(partition, rank);
    const hc_backend backend = device->settings.backend;

    // The tracers alone, counted in reals: past this the exact count might overflow.
    double need = (double)hc_box_cells(box) * settings->shape.nz * sizeof(hc_real) *
                  (HC_FIRST_PASSIVE + settings->physics.passive);
    if (need < 1e17) {
        const size_t bytes = hc_model_bytes(
            settings, box.nx, box.ny, hc_partition_narrowest(partition), backend != HC_BACKEND_CPU);
        hc_device_expect(device, ranks, bytes);
        need = backend == HC_BACKEND_GPU ? 0 : (double)bytes;
    }
    hc_allreduce(comm, &need, 1, MPI_DOUBLE, MPI_SUM);

    const hc_world *world = hc_world_get();
    const double memory = node_memory(), here = need / ranks * hc_imin(world->node_ranks, ranks);
    const double nodes = ceil(need / memory);
    const bool fits =
        here <= memory ||
        hc_fail(error, HC_EXIT_SYSTEM,
                "not enough memory: the fields need %s of the host arena on %s, which has %s. Use "
                "fewer cells, or at least %.0f such nodes (%.0f ranks at %d a node)",
                hc_bytes_text(here).text, world->host, hc_bytes_text(memory).text, nodes,
                nodes * world->node_ranks, world->node_ranks);
    return hc_agree(comm, fits, error);
}
