// Finds a rank's share of the cores, so that by default a node has no more threads than cores.
#include "comm/runtime/internal.h"

#include "comm/collective.h"
#include "memory/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _OPENMP
#include <omp.h>
#endif

void hc_mark_cores(int *allowed) {
    const cpu_set_t mask = hc_topology_binding();
    for (int core = 0; core < CPU_SETSIZE; core++)
        allowed[core] = CPU_ISSET(core, &mask) != 0;
#ifdef _OPENMP
    // With OMP_PROC_BIND the runtime has already narrowed this thread's mask to its first place.
    for (int place = 0, ids[CPU_SETSIZE]; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int n = 0; n < count; n++)
            allowed[ids[n] % CPU_SETSIZE] = 1;
    }
#endif
}

// Asking for every core yields those that the scheduler or the container grants. This works even
// where the container hides its control group, from which hwloc would read them.
cpu_set_t hc_permitted_cores(void) {
    cpu_set_t before, all = {0};
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof before, &before);
    return all;
}

// A container may see every core of its host and yet be allowed the time of only a few.
static double container_cores(void) {
    const hc_line limit = hc_first_line("/sys/fs/cgroup/cpu.max");
    char *rest;
    const double quota = strtod(limit.text, &rest), period = strtod(rest, NULL);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

// A core that n ranks may use counts 1 / n for each.
void hc_choose_threads(MPI_Comm node, hc_world *world) {
    int allowed[CPU_SETSIZE] = {0}, users[CPU_SETSIZE] = {0};
    hc_topology_load(node, false);
    hc_mark_cores(allowed);
    hc_mark_cores(users);
    hc_allreduce(node, users, CPU_SETSIZE, MPI_INT, MPI_SUM);
    double share = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        share += allowed[core] ? 1.0 / users[core] : 0;
    const int cores = (int)(fmin(share, container_cores() / hc_size_of(node)) + 1e-6);
    world->threads = 1;
#ifdef _OPENMP
    const char *asked = getenv("OMP_NUM_THREADS");
    world->threads =
        asked && strtol(asked, NULL, 10) > 0 ? omp_get_max_threads() : (int)fmax(cores, 1);
#endif
    world->crowded = world->threads > cores;
}
