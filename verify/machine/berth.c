// Asks the system where this rank runs, and sets the ranks of each node side by side.
#include "verify/machine/berth.h"

#include "comm/runtime/cores.h"
#include "grid/maths.h"
#include "verify/machine/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static uint64_t kernel_identity(const char *host) {
    char boot[64];
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "r");
    uint64_t hash = 0;
    for (const char *at = file && fgets(boot, sizeof boot, file) ? boot : host; *at; at++)
        hash = hc_hash(hash + (unsigned char)*at);
    if (file)
        fclose(file);
    return hash;
}

// Asking for every core yields those that the scheduler or the container grants.
static cpu_set_t permitted_cores(void) {
    cpu_set_t before, all;
    CPU_ZERO(&all);
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof before, &before);
    return all;
}

hc_berth hc_own_berth(const hc_device *device, const char *sysfs) {
    const hc_world *world = hc_world_get();
    unsigned numa = 0;
    syscall(SYS_getcpu, NULL, &numa, NULL);
    hc_berth berth = {.rank = world->rank,
                      .node = world->node,
                      .numa = (int)numa,
                      .threads = world->threads,
                      .kernel = kernel_identity(world->host),
                      .permitted = {permitted_cores()},
                      .gpu = device->gpu};
    memcpy(berth.host, world->host, sizeof berth.host);
    memcpy(berth.bus_id, device->bus_id, sizeof berth.bus_id);
    if (device->gpu >= 0) // a launcher may have hidden the others from the runtime
        berth.gpus = (int)fmax(device->gpus, hc_sysfs_count_alike(sysfs, device->bus_id));

    int allowed[CPU_SETSIZE] = {0};
    hc_mark_cores(allowed);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &berth.permitted[HC_LOGICAL]))
            continue;
        const int core = hc_sysfs_core_of(sysfs, cpu);
        CPU_SET(core, &berth.permitted[HC_PHYSICAL]);
        if (allowed[cpu]) {
            CPU_SET(cpu, &berth.cores[HC_LOGICAL]);
            CPU_SET(core, &berth.cores[HC_PHYSICAL]);
        }
    }
    return berth;
}

static void share_cores(hc_berth *mates, int count, int kind) {
    for (int core = 0; core < CPU_SETSIZE; core++) {
        int users = 0, permitted = 0;
        for (const hc_berth *berth = mates; berth < mates + count; berth++) {
            users += CPU_ISSET(core, &berth->cores[kind]) != 0;
            permitted += CPU_ISSET(core, &berth->permitted[kind]) != 0;
        }
        for (hc_berth *berth = mates; permitted && berth < mates + count; berth++) {
            berth->share[kind] += CPU_ISSET(core, &berth->cores[kind]) ? 1.0F / users : 0;
            berth->idle[kind] += users == 0;
        }
    }
}

static void share_gpus(hc_berth *mates, int count) {
    double in_use = 0;
    for (hc_berth *berth = mates; berth < mates + count; berth++) {
        for (const hc_berth *other = mates; berth->gpu >= 0 && other < mates + count; other++)
            berth->gpu_users += strcmp(berth->bus_id, other->bus_id) == 0;
        in_use += berth->gpu_users ? 1.0 / berth->gpu_users : 0;
    }
    for (hc_berth *berth = mates; berth < mates + count; berth++)
        berth->idle_gpus = (int)fmax(0, berth->gpus - round(in_use));
}

static int by_rank(const void *first, const void *second) {
    return ((const hc_berth *)first)->rank - ((const hc_berth *)second)->rank;
}

static int by_kernel(const void *first, const void *second) {
    const hc_berth *a = first, *b = second;
    return (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

void hc_compare_berths(hc_berth *berths, int count) {
    qsort(berths, (size_t)count, sizeof *berths, by_kernel);
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && berths[end].kernel == berths[first].kernel)
            end++;
        for (int kind = 0; kind < HC_CORE_KINDS; kind++)
            share_cores(berths + first, end - first, kind);
        share_gpus(berths + first, end - first);
    }
    qsort(berths, (size_t)count, sizeof *berths, by_rank);
}

bool hc_berth_is_private(const hc_berth *berth) {
    const int cores = CPU_COUNT(&berth->cores[HC_LOGICAL]);
    return berth->share[HC_LOGICAL] >= cores && cores >= berth->threads && berth->gpu_users <= 1;
}
