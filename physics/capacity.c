// Linux promises memory that it does not have, and kills the process that touches it. Asking first
// gives a message instead.
#include "comm/collective.h"
#include "comm/runtime.h"
#include "memory/text.h"
#include "physics/job.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static double limit_in(const char *path) {
    const double limit = strtod(hc_first_line(path).text, NULL);
    return limit > 0 ? limit : INFINITY;
}

static double node_memory(void) {
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(installed, fmin(limit_in("/sys/fs/cgroup/memory.max"),
                                limit_in("/sys/fs/cgroup/memory/memory.limit_in_bytes")));
}

double hc_job_bytes(const hc_job_settings *settings, hc_box box, int narrowest, bool on_device) {
    const hc_model_needs needs = hc_model_needs_of(&settings->model, box, narrowest, on_device);
    return needs.bytes + (settings->keeps_start ? needs.state_bytes : 0);
}

bool hc_check_capacity(MPI_Comm comm, const hc_job_settings *settings,
                       const hc_partition *partition, hc_device *device, hc_error *error) {
    const int rank = hc_rank_in(comm), ranks = hc_size_of(comm);
    const hc_backend backend = device->settings.backend;
    double need = hc_job_bytes(settings, hc_partition_box(partition, rank),
                               hc_partition_narrowest(partition), backend != HC_BACKEND_CPU);
    const double allowed = (double)settings->memory_limit;
    const bool within =
        allowed == 0 || need <= allowed ||
        hc_fail(error, HC_EXIT_SYSTEM,
                "not enough memory: the fields of rank %d need %s, and plan.memory is %s; "
                "`halocline plan` gives the fewest nodes that fit",
                rank, hc_bytes_text(need).text, hc_bytes_text(allowed).text);
    if (!hc_agree(comm, within, error))
        return false;
    hc_device_expect(device, ranks, (size_t)fmin(need, 1e18));
    need = backend == HC_BACKEND_GPU ? 0 : need;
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
