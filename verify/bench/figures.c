// What a benchmark reports beside its score: the spread of its rounds, its traffic, and its
// setting.
#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/bench/bench.h"

#include <math.h>
#include <stdio.h>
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

json_t *hc_json_date(void) {
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&(time_t){time(NULL)}));
    return json_string(date);
}

void hc_results_add_provenance(hc_results *results) {
    const hc_census *census = hc_census_take(NULL);
    struct utsname system;
    uname(&system);
    hc_json_add(results->tree, "{so so so}", "date", hc_json_date(), "kernel",
                hc_json_text(system.release), "environment", environment());
    for (const hc_rank_info *r = census->rank; r && r < census->rank + census->ranks; r++)
        hc_json_append(results->tree, "binding", "{si so ss si so*}", "rank", r->rank, "host",
                       hc_json_text(r->host), "cores", r->core_list, "threads", r->threads,
                       "driver", *r->driver ? hc_json_text(r->driver) : NULL);
}

static void add_spread(json_t *tree, const hc_bench *bench) {
    const double mean = bench->sum / (double)bench->rounds;
    const double deviation = sqrt(fmax(0, bench->squares / (double)bench->rounds - mean * mean));
    hc_json_add(tree, "{sI sf sf s{sf sf sf sf}}", "rounds", (json_int_t)bench->rounds, "duration",
                bench->elapsed, "suspended_seconds", bench->suspended, "round_seconds", "min",
                bench->least, "mean", mean, "max", bench->most, "deviation", deviation);
    hc_json_add(tree, "{sf}", "untimed_seconds", bench->elapsed + bench->suspended - bench->sum);
    for (const hc_slow_step *s = bench->slowest;
         s < bench->slowest + HC_SLOWEST_STEPS && s->step > 0; s++)
        hc_json_append(tree, "slowest_steps", "{sf sI sI}", "seconds", s->seconds, "round",
                       (json_int_t)s->round, "step", (json_int_t)s->step);
}

static void add_traffic(json_t *tree, const hc_run *run) {
    json_int_t sent[] = {run->messages, run->bytes, run->bytes_off_node};
    double seconds[] = {hc_halo_wait_timer.total.seconds + hc_reduce_timer.total.seconds,
                        run->seconds};
    hc_allreduce(MPI_COMM_WORLD, sent, 3, MPI_LONG_LONG, MPI_SUM);
    hc_allreduce(MPI_COMM_WORLD, seconds, 2, MPI_DOUBLE, MPI_SUM);
    hc_json_add(tree, "{sI sI sI so}", "messages_sent", sent[0], "bytes_sent", sent[1],
                "bytes_off_node", sent[2], "wait_share", hc_json_number(seconds[0] / seconds[1]));
}

// The arenas are in the tree already.
static void add_memory_share(json_t *tree, const hc_job *job) {
    const hc_rank_memory memory = hc_job_rank_memory(job);
    const json_t *arenas = json_object_get(tree, "arenas");
    const double peak =
        hc_json_get(json_object_get(arenas, memory.on_device ? "device" : "host"), "peak") +
        hc_json_get(json_object_get(arenas, "comm"), "peak");
    hc_json_add(tree, "{sI sf}", "rank_memory", (json_int_t)memory.bytes, "memory_share",
                peak / memory.bytes);
}

void hc_bench_add_rates(const hc_bench *bench, double cell_steps_per_second) {
    hc_json_add(bench->results->tree, "{so}", "measured_cell_steps_per_second",
                hc_json_number(cell_steps_per_second));
    hc_results_add_years_per_day(bench->results, &bench->job.settings->model,
                                 cell_steps_per_second);
}

uint64_t hc_digest_checksum(uint64_t digest, uint64_t patch_digest) {
    return hc_hash(hc_hash(digest) + patch_digest);
}

void hc_bench_add_figures(const hc_bench *bench, bool passed) {
    const hc_problem *problem = bench->problem;
    json_t *tree = bench->results->tree;
    add_spread(tree, bench);
    add_traffic(tree, &bench->run);
    add_memory_share(tree, &bench->job);
    if (problem->recording && !passed) // someone would take its digest for a reference
        hc_json_add(tree, "{sn sn sb}", "patch_digest", "patch_trail", "makes_reference", false);
    else
        hc_json_add(tree, "{so so sb}", "patch_digest", hc_json_digest(bench->first.digest),
                    "patch_trail", hc_json_digest(bench->first.trail), "makes_reference",
                    problem->recording);
}
