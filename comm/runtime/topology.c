// Finds a rank's cores, and what is near them. Only one rank of a node has hwloc search the system.
// It sends the others what it found, because the search is slow when many ranks do it at once.
#include "comm/runtime/internal.h"

#include "comm/collective.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#ifdef _OPENMP
#include <omp.h>
#endif

static hwloc_topology_t topology; // NULL if unknown

// Reads the XML, or searches the system if that is NULL. Returns NULL on failure.
static hwloc_topology_t load(const char *xml, bool with_devices) {
    hwloc_topology_t loaded;
    if (hwloc_topology_init(&loaded) != 0)
        return NULL;
#if HWLOC_API_VERSION >= 0x20100
    // These parts of hwloc visit every core or start a GPU's runtime, and add nothing that we use.
    static const char *const slow[] = {"x86", "cuda", "nvml", "rsmi", "levelzero", "opencl", "gl"};
    for (size_t n = 0; n < sizeof slow / sizeof *slow; n++)
        hwloc_topology_set_components(loaded, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, slow[n]);
#endif
    // The other ranks may be allowed cores that this one is not, so keep the whole system.
    hwloc_topology_set_flags(loaded,
                             HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM | HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    hwloc_topology_set_cache_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_NONE);
    if (with_devices)
        hwloc_topology_set_io_types_filter(loaded, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if ((!xml || hwloc_topology_set_xmlbuffer(loaded, xml, (int)strlen(xml) + 1) == 0) &&
        hwloc_topology_load(loaded) == 0)
        return loaded;
    hwloc_topology_destroy(loaded);
    return NULL;
}

void hc_topology_import(const char *xml) {
    if (topology)
        hwloc_topology_destroy(topology);
    topology = *xml ? load(xml, true) : NULL;
}

void hc_topology_load(MPI_Comm node, bool with_devices) {
    hwloc_topology_t found = hc_rank_in(node) == 0 ? load(NULL, with_devices) : NULL;
    char *exported = NULL;
    int bytes = 0;
    if (found && hwloc_topology_export_xmlbuffer(found, &exported, &bytes, 0) != 0)
        bytes = 0;
    hc_broadcast(node, &bytes, sizeof bytes, 0);
    char *xml = hc_allocate((size_t)bytes + 1, 1);
    if (exported) {
        memcpy(xml, exported, (size_t)bytes);
        hwloc_free_xmlbuffer(found, exported);
    }
    hc_broadcast(node, xml, bytes, 0);
    hc_topology_import(xml);
    free(xml);
    if (found)
        hwloc_topology_destroy(found);
}

static cpu_set_t cpus_of_this_thread(void) {
    cpu_set_t cpus = {0};
    hwloc_bitmap_t bound = hwloc_bitmap_alloc();
    if (topology && hwloc_get_cpubind(topology, bound, HWLOC_CPUBIND_THREAD) == 0)
        hwloc_cpuset_to_glibc_sched_affinity(topology, bound, &cpus, sizeof cpus);
    else
        sched_getaffinity(0, sizeof cpus, &cpus);
    hwloc_bitmap_free(bound);
    return cpus;
}

cpu_set_t hc_topology_binding(__attribute__((unused)) int threads) {
    cpu_set_t cpus = {0};
#pragma omp parallel num_threads(threads) if (threads > 1)
#pragma omp critical
    {
        const cpu_set_t own = cpus_of_this_thread();
        CPU_OR(&cpus, &cpus, &own);
    }
    return cpus;
}

cpu_set_t hc_topology_places(void) {
    cpu_set_t cpus = cpus_of_this_thread();
#ifdef _OPENMP
    // With OMP_PROC_BIND the runtime has already narrowed this thread's mask to its first place.
    // Without it the places bind nothing, although LLVM's runtime still lists one.
    const int places = omp_get_proc_bind() == omp_proc_bind_false ? 0 : omp_get_num_places();
    for (int place = 0, ids[CPU_SETSIZE]; place < places; place++) {
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            continue;
        omp_get_place_proc_ids(place, ids);
        for (int n = 0; n < count; n++)
            CPU_SET(ids[n] % CPU_SETSIZE, &cpus);
    }
#endif
    return cpus;
}

int hc_topology_core_of(int cpu) {
    hwloc_obj_t thread = topology ? hwloc_get_pu_obj_by_os_index(topology, cpu) : NULL;
    if (!thread || thread->parent->type != HWLOC_OBJ_CORE)
        return cpu;
    return hwloc_bitmap_first(thread->parent->cpuset);
}

// Asking for every core yields those that the scheduler or the container grants. This works even
// where the container hides its control group, from which hwloc would read them.
static cpu_set_t permitted_cpus(void) {
    cpu_set_t before, all = {0};
    if (sched_getaffinity(0, sizeof before, &before) != 0)
        return all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    sched_getaffinity(0, sizeof all, &all);
    sched_setaffinity(0, sizeof before, &before);
    return all;
}

static void find_cores(hc_rank_info *own) {
    own->permitted[HC_LOGICAL] = permitted_cpus();
    const cpu_set_t bound = hc_topology_binding(hc_this_world.threads);
    hwloc_bitmap_t list = hwloc_bitmap_alloc();
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &own->permitted[HC_LOGICAL]))
            continue;
        const int core = hc_topology_core_of(cpu);
        CPU_SET(core, &own->permitted[HC_PHYSICAL]);
        if (CPU_ISSET(cpu, &bound)) {
            CPU_SET(cpu, &own->cores[HC_LOGICAL]);
            CPU_SET(core, &own->cores[HC_PHYSICAL]);
            hwloc_bitmap_set(list, cpu);
        }
    }
    hwloc_bitmap_list_snprintf(own->core_list, sizeof own->core_list, list);
    hwloc_bitmap_free(list);
}

static int count_same_model(hwloc_obj_t gpu) {
    int count = 0;
    for (hwloc_obj_t other = NULL; (other = hwloc_get_next_pcidev(topology, other));)
        count += other->attr->pcidev.vendor_id == gpu->attr->pcidev.vendor_id &&
                 other->attr->pcidev.device_id == gpu->attr->pcidev.device_id;
    return count;
}

// Climbs from `place` through PCI switches and packages, until one has such an adapter below it.
static hwloc_obj_t nearest_adapter(hwloc_obj_t place, hwloc_obj_osdev_type_t type) {
    for (; place; place = place->parent)
        for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));)
            for (hwloc_obj_t above = device; above; above = above->parent)
                if (above == place && device->attr->osdev.type == type)
                    return device;
    return NULL;
}

// Whether any of these cpus is among those nearest to a device. True if that is unknown.
static bool is_near(hwloc_obj_t device, const cpu_set_t *cpus) {
    hwloc_obj_t place = device ? hwloc_get_non_io_ancestor_obj(topology, device) : NULL;
    bool near = !place || hwloc_bitmap_iszero(place->cpuset);
    for (int cpu = 0; !near && cpu < CPU_SETSIZE; cpu++)
        near = CPU_ISSET(cpu, cpus) && hwloc_bitmap_isset(place->cpuset, cpu);
    return near;
}

void hc_topology_locate(hc_rank_info *info, int cpu) {
    hwloc_obj_t thread = topology ? hwloc_get_pu_obj_by_os_index(topology, cpu) : NULL;
    hwloc_obj_t gpu = topology ? hwloc_get_pcidev_by_busidstring(topology, info->bus_id) : NULL;
    find_cores(info);
    info->numa = thread ? hwloc_bitmap_first(thread->nodeset) : -1;
    hwloc_obj_t near_gpu = gpu ? hwloc_get_non_io_ancestor_obj(topology, gpu) : NULL;
    info->gpu_numa = near_gpu ? hwloc_bitmap_first(near_gpu->nodeset) : -1;
    const int installed = gpu ? count_same_model(gpu) : 0; // a launcher may hide some from a rank
    info->node_gpus = installed > info->visible_gpus ? installed : info->visible_gpus;

    // Where a node has InfiniBand, MPI prefers it to any Ethernet.
    hwloc_obj_t adapter = nearest_adapter(gpu ? gpu : thread, HWLOC_OBJ_OSDEV_OPENFABRICS);
    if (!adapter)
        adapter = nearest_adapter(gpu ? gpu : thread, HWLOC_OBJ_OSDEV_NETWORK);
    snprintf(info->adapter, sizeof info->adapter, "%s", adapter ? adapter->name : "");
    info->far_from_gpu = !is_near(gpu, &info->cores[HC_LOGICAL]);
    info->may_be_near_gpu = is_near(gpu, &info->permitted[HC_LOGICAL]);
    info->far_from_adapter = !is_near(adapter, &info->cores[HC_LOGICAL]);
}
