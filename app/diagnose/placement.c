// The placement probe: cores, GPUs and software of each rank.
#include "app/diagnose/diagnosis.h"

#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/machine/outliers.h"

#include <hdf5.h>
#include <stdlib.h>
#include <sys/utsname.h>

enum { LISTED_RANKS = 4 };
enum { HALOCLINE, MPI_LIBRARY, HDF5_LIBRARY, GPU_DRIVER, KERNEL, PARTS };

static const char *const part_names[PARTS] = {"halocline", "MPI", "HDF5", "GPU driver", "kernel"};

typedef struct {
    char text[PARTS][80];
} versions;

typedef struct {
    char text[256];
} core_list;

// Such as "0-3,8".
static core_list list_cores(const hc_berth *berth) {
    const cpu_set_t *set = &berth->cores[HC_LOGICAL];
    core_list list = {""};
    for (int cpu = 0, used = 0; cpu < CPU_SETSIZE && used < (int)sizeof list - 12; cpu++) {
        const bool goes_on = cpu > 0 && CPU_ISSET(cpu - 1, set);
        if (CPU_ISSET(cpu, set) && !(goes_on && CPU_ISSET(cpu + 1, set)))
            used += snprintf(list.text + used, 12, "%s%d", goes_on ? "-" : used ? "," : "", cpu);
    }
    return list;
}

static versions own_versions(const hc_device *device) {
    json_t *build = hc_json_build();
    const char *commit = json_string_value(json_object_get(build, "commit"));
    const char *mpi = json_string_value(json_object_get(build, "mpi"));
    unsigned major = 0, minor = 0, release = 0;
    struct utsname system = {0};
    H5get_libversion(&major, &minor, &release);
    uname(&system);
    versions own = {0};
    snprintf(own.text[HALOCLINE], sizeof *own.text, "%s", commit ? commit : "");
    snprintf(own.text[MPI_LIBRARY], sizeof *own.text, "%s", mpi ? mpi : "");
    snprintf(own.text[HDF5_LIBRARY], sizeof *own.text, "%u.%u.%u", major, minor, release);
    snprintf(own.text[GPU_DRIVER], sizeof *own.text, "%s", device->driver);
    snprintf(own.text[KERNEL], sizeof *own.text, "%s", system.release);
    json_decref(build);
    return own;
}

static void judge_versions(hc_diagnosis *d, const versions *all, int part) {
    uint64_t *hashes = hc_allocate(2 * (size_t)d->ranks, sizeof *hashes), usual;
    for (int rank = 0; rank < d->ranks; rank++) {
        for (const char *at = all[rank].text[part]; *at; at++)
            hashes[rank] = hc_hash(hashes[rank] + (unsigned char)*at);
        hashes[d->ranks + rank] = hashes[rank];
    }
    if (!hc_commonest(hashes + d->ranks, d->ranks, &usual))
        usual = hashes[0];
    int model = 0;
    while (hashes[model] != usual)
        model++;
    for (int rank = 0; rank < d->ranks; rank++)
        if (hashes[rank] != usual)
            hc_suspect(d, rank, -1, "give the nodes the same image and modules",
                       "its %s is \"%s\", but rank %d has \"%s\"", part_names[part],
                       all[rank].text[part], model, all[model].text[part]);
    free(hashes);
}

static void judge_sharing(hc_diagnosis *d, const hc_berth *berth) {
    static const char bind[] =
        "give each rank a core for each thread, as with mpiexec -bind-to core or srun -c";
    const double slack = 0.999; // for the rounding of the shares
    if (berth->share[HC_LOGICAL] < slack * berth->threads && berth->idle[HC_LOGICAL] > 0)
        hc_suspect(d, berth->rank, -1, bind,
                   "it shares cores while %d idle: bound to %s, it has %.2g for %d thread%s",
                   berth->idle[HC_LOGICAL], list_cores(berth).text, berth->share[HC_LOGICAL],
                   berth->threads, berth->threads == 1 ? "" : "s");
    else if (berth->share[HC_PHYSICAL] < slack && berth->idle[HC_PHYSICAL] > 0)
        hc_suspect(d, berth->rank, -1, bind,
                   "it shares a core's hardware threads with another rank while %d cores idle: it "
                   "is bound to %s",
                   berth->idle[HC_PHYSICAL], list_cores(berth).text);
    if (berth->gpu_users > 1 && berth->idle_gpus > 0)
        hc_suspect(d, berth->rank, -1,
                   "check the job's GPU request and binding, and CUDA_VISIBLE_DEVICES or "
                   "ROCR_VISIBLE_DEVICES",
                   "%d ranks share the GPU at %s while %d of the node's %d idle", berth->gpu_users,
                   berth->bus_id, berth->idle_gpus, berth->gpus);
}

static json_t *describe(const hc_berth *berth, const versions *software) {
    char label[24], gpu[64] = "";
    snprintf(label, sizeof label, "rank %d", berth->rank);
    if (berth->gpu >= 0)
        snprintf(gpu, sizeof gpu, ", GPU %d at %s", berth->gpu, berth->bus_id);
    if (berth->rank < LISTED_RANKS)
        hc_say_item(label, "%s, cores %s, NUMA node %d%s", berth->host, list_cores(berth).text,
                    berth->numa, gpu);
    json_t *parts = json_object();
    for (int part = 0; part < PARTS; part++)
        json_object_set_new(parts, part_names[part], hc_json_text(software->text[part]));
    return json_pack("{si so ss si si si so so}", "rank", berth->rank, "host",
                     hc_json_text(berth->host), "cores", list_cores(berth).text, "threads",
                     berth->threads, "numa", berth->numa, "gpu", berth->gpu, "bus_id",
                     hc_json_text(berth->bus_id), "versions", parts);
}

// A rank that is alone on its node, with a thread for each core, has no use for binding.
static bool is_unbound(const hc_berth *berth) {
    const cpu_set_t *cores = &berth->cores[HC_LOGICAL];
    return CPU_EQUAL(cores, &berth->permitted[HC_LOGICAL]) && CPU_COUNT(cores) > berth->threads;
}

const char *hc_probe_placement(hc_diagnosis *d) {
    const versions own = own_versions(d->device);
    versions *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (!all)
        return NULL;
    json_t *list = json_array();
    int unbound = 0;
    for (int rank = 0; rank < d->ranks; rank++) {
        json_array_append_new(list, describe(&d->berths[rank], &all[rank]));
        judge_sharing(d, &d->berths[rank]);
        unbound += is_unbound(&d->berths[rank]);
    }
    json_object_set_new(d->figures, "ranks", list);
    for (int part = 0; part < PARTS; part++)
        judge_versions(d, all, part);
    if (unbound > 0)
        hc_advise(d,
                  "%d of %d ranks are unbound, and may wander from their caches and memory. Try "
                  "mpiexec -bind-to core, or srun --cpu-bind=cores.",
                  unbound, d->ranks);
    if (d->crowded)
        hc_advise(d,
                  "Threads outnumber their cores, so the times below say little of the machine.");
    free(all);
    return NULL;
}
