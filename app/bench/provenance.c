// What a reader needs to repeat a run: where the ranks sat, and how the libraries were set.
#include "app/bench/summary.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static const char *const settings_prefixes[] = {
    "MPICH_", "MPIR_CVAR_", "OMPI_MCA_",      "I_MPI_",
    "MV2_",   "MVP_",       "UCX_",           "UCC_",
    "FI_",    "PSM",        "CUDA_",          "HIP_",
    "HSA_",   "ROCR_",      "GOMP_",          "OMP_",
    "KMP_",   "LD_PRELOAD", "SLURM_CPU_BIND", "SLURM_DISTRIBUTION"};

// Launchers pass a job's keys in variables with the same prefixes, and a report gets published.
static const char *const private_words[] = {"KEY", "TOKEN", "SECRET", "PASS", "_URI", "transports"};

static bool is_setting(const char *name) {
    bool wanted = false;
    for (size_t n = 0; n < sizeof settings_prefixes / sizeof *settings_prefixes; n++)
        wanted |= strncmp(name, settings_prefixes[n], strlen(settings_prefixes[n])) == 0;
    for (size_t n = 0; n < sizeof private_words / sizeof *private_words; n++)
        wanted &= !strcasestr(name, private_words[n]);
    return wanted;
}

static json_t *environment(void) {
    json_t *all = json_object();
    for (char **entry = environ; *entry; entry++) {
        const char *sign = strchr(*entry, '=');
        char name[128];
        snprintf(name, sizeof name, "%.*s", sign ? (int)(sign - *entry) : 0, *entry);
        if (sign && is_setting(name))
            json_object_set_new(all, name, hc_json_text(sign + 1));
    }
    return all;
}

// Such as "0-3,8".
static void list_cores(char *text, size_t size) {
    cpu_set_t set;
    const bool known = sched_getaffinity(0, sizeof set, &set) == 0;
    for (int core = 0; known && core < CPU_SETSIZE; core++) {
        const size_t used = strlen(text);
        if (!CPU_ISSET(core, &set))
            continue;
        if (core == 0 || !CPU_ISSET(core - 1, &set))
            snprintf(text + used, size - used, used ? ",%d" : "%d", core);
        else if (!CPU_ISSET(core + 1, &set))
            snprintf(text + used, size - used, "-%d", core);
    }
}

void hc_report_provenance(hc_report *report, const hc_job *job) {
    struct {
        char host[HC_HOST_SIZE], cores[64], driver[sizeof job->device->driver];
    } own = {""}, *all;
    memcpy(own.host, hc_world_get()->host, sizeof own.host);
    memcpy(own.driver, job->device->driver, sizeof own.driver);
    list_cores(own.cores, sizeof own.cores);
    all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (!all)
        return;
    json_t *binding = json_array();
    for (int rank = 0; rank < hc_world_get()->ranks; rank++)
        json_array_append_new(
            binding, json_pack("{si so ss so*}", "rank", rank, "host", hc_json_text(all[rank].host),
                               "cores", all[rank].cores, "driver",
                               *all[rank].driver ? hc_json_text(all[rank].driver) : NULL));
    free(all);
    struct utsname system;
    uname(&system);
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    json_object_update_new(report->json, json_pack("{ss so so so}", "date", date, "kernel",
                                                   hc_json_text(system.release), "environment",
                                                   environment(), "binding", binding));
}
