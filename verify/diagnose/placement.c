// The placement probe: cores, GPUs and software of each rank.
#include "verify/diagnose/probes.h"

#include "grid/maths.h"

#include <stdlib.h>
#include <sys/utsname.h>

// Of the software. The launch chooses the first parts, and the host's system image has the rest.
enum { PARTS = 5, FIRST_OF_SYSTEM = 3 };

static const char *const part_names[PARTS] = {"halocline", "MPI", "HDF5", "GPU driver", "kernel"};

typedef struct {
    char text[PARTS][80];
} versions;

static versions own_versions(const hc_diagnosis *d) {
    const json_t *build = json_object_get(d->results->tree, "build");
    struct utsname system = {0};
    uname(&system);
    const char *const text[PARTS] = {hc_json_get_text(build, "commit"),
                                     hc_json_get_text(build, "mpi"), d->hdf5_version,
                                     d->device->driver, system.release};
    versions own = {0};
    for (int part = 0; part < PARTS; part++)
        snprintf(own.text[part], sizeof *own.text, "%s", text[part]);
    return own;
}

static void judge_versions(hc_diagnosis *d, const versions *all, int part) {
    uint64_t *hashes = hc_allocate(2 * (size_t)d->ranks, sizeof *hashes), usual;
    for (int rank = 0; rank < d->ranks; rank++) {
        for (const char *at = all[rank].text[part]; *at; at++)
            hashes[rank] = hc_hash(hashes[rank] + (unsigned char)*at);
        hashes[d->ranks + rank] = hashes[rank];
    }
    const bool agreed = hc_commonest(hashes + d->ranks, d->ranks, &usual);
    int model = 0, odd = 0;
    for (int rank = 0; rank < d->ranks; rank++)
        odd += hashes[rank] != usual;
    while (hashes[model] != usual)
        model++;
    for (int rank = 0; rank < d->ranks; rank++) {
        if (hashes[rank] == usual)
            continue;
        if (!agreed) {
            hc_unexplained(d,
                           "The ranks differ in their %s, and no version is the most common: rank "
                           "%d has \"%s\", and rank %d has \"%s\".",
                           part_names[part], model, all[model].text[part], rank,
                           all[rank].text[part]);
            break;
        }
        hc_suspect(d, rank, -1, "give the nodes the same image and modules",
                   "its %s is \"%s\", but rank %d has \"%s\"", part_names[part],
                   all[rank].text[part], model, all[model].text[part]);
        if (part >= FIRST_OF_SYSTEM && hc_is_outvoted(d, rank, odd))
            hc_drain(d, rank);
    }
    free(hashes);
}

static void judge_sharing(hc_diagnosis *d, const hc_rank_info *info) {
    static const char bind[] =
        "give each rank a core for each thread, as with mpiexec --bind-to core or srun -c";
    const double slack = 0.999; // for the rounding of the shares
    if (info->share[HC_LOGICAL] < slack * info->threads && info->idle[HC_LOGICAL] > 0)
        hc_suspect(d, info->rank, -1, bind,
                   "it shares cores while %d idle: bound to %s, it has %.2g for %d thread%s",
                   info->idle[HC_LOGICAL], info->core_list, info->share[HC_LOGICAL], info->threads,
                   info->threads == 1 ? "" : "s");
    else if (info->share[HC_PHYSICAL] < slack && info->idle[HC_PHYSICAL] > 0)
        hc_suspect(d, info->rank, -1, bind,
                   "it shares a core's hardware threads with another rank while %d cores idle: it "
                   "is bound to %s",
                   info->idle[HC_PHYSICAL], info->core_list);
    if (info->gpu_users > 1 && info->idle_gpus > 0)
        hc_suspect(d, info->rank, -1,
                   "check the job's GPU request and binding, and CUDA_VISIBLE_DEVICES or "
                   "ROCR_VISIBLE_DEVICES",
                   "%d ranks share the GPU at %s while %d of the node's %d idle", info->gpu_users,
                   info->bus_id, info->idle_gpus, info->node_gpus);
}

// A node may have no better place for a rank, so most of this is advice.
static void judge_distances(hc_diagnosis *d) {
    const hc_rank_info *first[2] = {NULL, NULL};
    int far[2] = {0, 0}; // from the GPU, and from the adapter
    for (const hc_rank_info *info = d->census->rank; info < d->census->rank + d->ranks; info++) {
        const bool misbound = info->far_from_gpu && info->may_be_near_gpu && info->gpu_users == 1;
        if (misbound)
            hc_suspect(d, info->rank, -1, "bind each rank to cores of its GPU's NUMA node",
                       "it is far from its GPU: its cores %s are on NUMA node %d, and the GPU at "
                       "%s is on NUMA node %d",
                       info->core_list, info->numa, info->bus_id, info->gpu_numa);
        else if (info->far_from_gpu && far[0]++ == 0)
            first[0] = info;
        if (!misbound && info->far_from_adapter && hc_world_get()->nodes > 1 && far[1]++ == 0)
            first[1] = info;
    }
    for (int n = 0; n < 2; n++)
        if (first[n])
            hc_advise(d,
                      "%d of %d ranks are far from their %s, such as rank %d, on cores %s of %s, "
                      "from %s. Bind them nearer if the node has room.",
                      far[n], d->ranks, n == 0 ? "GPU" : "adapter", first[n]->rank,
                      first[n]->core_list, first[n]->host,
                      n == 0 ? first[n]->bus_id : first[n]->adapter);
}

static json_t *describe(const hc_rank_info *info, const versions *software) {
    json_t *parts = json_object();
    for (int part = 0; part < PARTS; part++)
        json_object_set_new(parts, part_names[part], hc_json_text(software->text[part]));
    return json_pack("{si so ss si si si so si so sb sb so}", "rank", info->rank, "host",
                     hc_json_text(info->host), "cores", info->core_list, "threads", info->threads,
                     "numa", info->numa, "gpu", info->gpu, "bus_id", hc_json_text(info->bus_id),
                     "gpu_numa", info->gpu_numa, "adapter", hc_json_text(info->adapter),
                     "far_from_gpu", info->far_from_gpu, "far_from_adapter", info->far_from_adapter,
                     "versions", parts);
}

// A rank that is alone on its node, with a thread for each core, has no use for binding.
static bool is_unbound(const hc_rank_info *info) {
    const cpu_set_t *cores = &info->cores[HC_LOGICAL];
    return CPU_EQUAL(cores, &info->permitted[HC_LOGICAL]) && CPU_COUNT(cores) > info->threads;
}

const char *hc_probe_placement(hc_diagnosis *d) {
    const versions own = own_versions(d);
    versions *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (!all)
        return NULL;
    json_t *list = json_array();
    int unbound = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        json_array_append_new(list, describe(&d->census->rank[rank], &all[rank]));
        judge_sharing(d, &d->census->rank[rank]);
        unbound += is_unbound(&d->census->rank[rank]);
    }
    json_object_set_new(d->figures, "ranks", list);
    judge_distances(d);
    for (int part = 0; part < PARTS; part++)
        judge_versions(d, all, part);
    if (unbound > 0)
        hc_advise(d,
                  "%d of %d ranks are unbound, and may wander from their caches and memory. Try "
                  "mpiexec --bind-to core, or srun --cpu-bind=cores.",
                  unbound, d->ranks);
    if (d->census->crowded)
        hc_advise(d,
                  "Threads outnumber their cores, so the times below say little of the machine.");
    free(all);
    return NULL;
}
