// Each rank describes itself, and rank 0 compares the ranks that share hardware.
#include "comm/collective.h"
#include "comm/runtime/internal.h"
#include "grid/maths.h"
#include "memory/text.h"

#include <stdlib.h>

enum { PATHS = HC_PATH_DIRECT + 1, KINDS = (HC_BACKEND_EMULATED + 1) * PATHS, LISTED_HOSTS = 6 };

static uint64_t read_boot_id(const char *host) {
    const hc_line id = hc_first_line("/proc/sys/kernel/random/boot_id");
    uint64_t hash = 0;
    for (const char *at = *id.text ? id.text : host; *at; at++)
        hash = hc_hash(hash + (unsigned char)*at);
    return hash;
}

static hc_rank_info describe_self(const hc_domain *domain) {
    const hc_world *world = hc_world_get();
    const hc_device *device = domain ? domain->device : &(hc_device){.gpu = -1};
    hc_rank_info own = {.rank = world->rank,
                        .node = world->node,
                        .threads = world->threads,
                        .boot_id = read_boot_id(world->host),
                        .backend = device->settings.backend,
                        .path = domain ? domain->path : HC_PATH_HOST,
                        .gpu = device->gpu,
                        .visible_gpus = device->gpus};
    memcpy(own.host, world->host, sizeof own.host);
    memcpy(own.bus_id, device->bus_id, sizeof own.bus_id);
    memcpy(own.driver, device->driver, sizeof own.driver);

    // The search for devices is slow, and a job on the CPUs of one node uses none.
    if (hc_total_over(MPI_COMM_WORLD, own.gpu >= 0) > 0 || world->nodes > 1) {
        MPI_Comm node = hc_split_by_node(MPI_COMM_WORLD);
        hc_topology_load(node, true);
        hc_comm_free(&node);
    }
    hc_topology_locate(&own, sched_getcpu());
    return own;
}

static void share_cores(hc_rank_info *first, const hc_rank_info *end, int kind) {
    for (int core = 0; core < CPU_SETSIZE; core++) {
        int users = 0, permitted = 0;
        for (const hc_rank_info *info = first; info < end; info++) {
            users += CPU_ISSET(core, &info->cores[kind]) != 0;
            permitted += CPU_ISSET(core, &info->permitted[kind]) != 0;
        }
        for (hc_rank_info *info = first; permitted && info < end; info++) {
            info->share[kind] += CPU_ISSET(core, &info->cores[kind]) ? 1.0F / users : 0;
            info->idle[kind] += users == 0;
        }
    }
}

// Returns how many GPUs these ranks use.
static int share_gpus(hc_rank_info *first, const hc_rank_info *end) {
    double in_use = 0;
    for (hc_rank_info *info = first; info < end; info++) {
        for (const hc_rank_info *other = first; info->gpu >= 0 && other < end; other++)
            info->gpu_users +=
                *info->bus_id ? strcmp(info->bus_id, other->bus_id) == 0 : info->gpu == other->gpu;
        in_use += info->gpu_users ? 1.0 / info->gpu_users : 0;
    }
    for (hc_rank_info *info = first; info < end; info++)
        info->idle_gpus = (int)fmax(0, info->node_gpus - round(in_use));
    return (int)round(in_use);
}

static int by_rank(const void *first, const void *second) {
    return ((const hc_rank_info *)first)->rank - ((const hc_rank_info *)second)->rank;
}

static int by_boot_id(const void *first, const void *second) {
    const hc_rank_info *a = first, *b = second;
    return (a->boot_id > b->boot_id) - (a->boot_id < b->boot_id);
}

void hc_census_compare(hc_census *census) {
    hc_rank_info *all = census->rank, *const after_all = all + census->ranks;
    qsort(all, (size_t)census->ranks, sizeof *all, by_boot_id);
    for (hc_rank_info *first = all, *end = all; first < after_all; first = end) {
        while (end < after_all && end->boot_id == first->boot_id)
            end++;
        share_cores(first, end, HC_LOGICAL);
        share_cores(first, end, HC_PHYSICAL);
        census->gpus += share_gpus(first, end);
    }
    qsort(all, (size_t)census->ranks, sizeof *all, by_rank);
    census->gpu_sharers = -census->gpus;
    for (const hc_rank_info *info = all; info < after_all; info++) {
        census->gpu_sharers += info->gpu >= 0;
        census->crowded |= info->share[HC_LOGICAL] < 0.999 * info->threads; // shares are rounded
    }
}

const hc_census *hc_census_take(const hc_domain *domain) {
    static hc_census census;
    if (census.ranks > 0)
        return &census;
    census.own = describe_self(domain);
    census.ranks = hc_world_get()->ranks;
    census.rank = hc_gather(MPI_COMM_WORLD, &census.own, sizeof census.own);
    if (census.rank)
        hc_census_compare(&census);
    census.crowded = hc_total_over(MPI_COMM_WORLD, census.crowded || hc_world_get()->crowded) > 0;
    return &census;
}

static int kind_of(const hc_rank_info *info) {
    return (int)(info->backend * PATHS + info->path);
}

static void list_hosts(const hc_census *census, int kind, int count, hc_error *error) {
    hc_append(error->text, sizeof error->text, "; %d with %s and %s halos, on", count,
              hc_backend_name(kind / PATHS), hc_halo_path_name(kind % PATHS));
    const char *last = "";
    for (int rank = 0, listed = 0; rank < census->ranks && listed <= LISTED_HOSTS; rank++) {
        if (kind_of(&census->rank[rank]) != kind || strcmp(census->rank[rank].host, last) == 0)
            continue;
        last = census->rank[rank].host;
        if (listed++ < LISTED_HOSTS)
            hc_append(error->text, sizeof error->text, " %s (rank %d)", last, rank);
        else
            hc_append(error->text, sizeof error->text, " and more");
    }
}

bool hc_check_same_backend(const hc_census *census, hc_error *error) {
    int count[KINDS] = {0};
    bool same = true;
    for (int rank = 0; census->rank && rank < census->ranks; rank++)
        if (census->rank[rank].backend != HC_BACKEND_AUTO) { // else it takes no part in the job
            count[kind_of(&census->rank[rank])]++;
            same &= kind_of(&census->rank[rank]) == kind_of(census->rank);
        }
    if (!same)
        hc_fail(error, HC_EXIT_SYSTEM,
                "the ranks differ in back end or halo path, so check the odd hosts' GPUs and MPI, "
                "or leave them out");
    for (int kind = 0; !same && kind < KINDS; kind++)
        if (count[kind] > 0)
            list_hosts(census, kind, count[kind], error);
    return hc_agree(MPI_COMM_WORLD, same, error);
}

bool hc_rank_shares_nothing(const hc_rank_info *rank) {
    const int cores = CPU_COUNT(&rank->cores[HC_LOGICAL]);
    return rank->share[HC_LOGICAL] >= cores && cores >= rank->threads && rank->gpu_users <= 1;
}
