// Sets the probes up, and runs them within their budget.
#include "verify/diagnose/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = 12, SIDE = 192, GPU_SCALE = 8, MOST_RANKS_FOR_ALL_PAIRS = 512 };

// Those that may crash come last, after the others have printed their results.
static const struct {
    const char *name;
    hc_probe *run;
    double weight;   // in the budget
    bool on_request; // it runs only if a key asks for it
} probes[PROBES] = {
    {"placement", hc_probe_placement, 0.1},
    {"ranks", hc_probe_ranks, 8},
    {"memory", hc_probe_memory, 2},
    {"noise", hc_probe_noise, 1},
    {"links", hc_probe_links, 3},
    {"network", hc_probe_network, 4},
    {"baseline", hc_probe_baseline, 0.01, .on_request = true},
    {"overlap", hc_probe_overlap, 0.5},
    {"registration", hc_probe_registration, 0.5},
    {"collectives", hc_probe_collectives, 0.5},
    {"gpu_aware", hc_probe_gpu_aware, 0.5},
    {"methods", hc_probe_methods, 4, .on_request = true},
};

bool hc_choose_probes(const hc_diagnose_settings *settings, unsigned *chosen, hc_error *error) {
    static const char gaps[] = ", \t";
    if (settings->pairs == HC_PAIRS_ALL && hc_world_get()->ranks > MOST_RANKS_FOR_ALL_PAIRS)
        return hc_fail(error, HC_EXIT_INPUT,
                       "diagnose.pairs = all takes at most %d ranks; launch one rank a node, or "
                       "take the machine in parts",
                       MOST_RANKS_FOR_ALL_PAIRS);
    const char *only = settings->only + strspn(settings->only, gaps);
    *chosen = 0;
    for (int n = 0; n < PROBES; n++)
        if (probes[n].run == hc_probe_baseline ? *settings->baseline != '\0'
                                               : !*only && !probes[n].on_request)
            *chosen |= 1U << n;
    for (; *only; only += strspn(only, gaps)) {
        const size_t length = strcspn(only, gaps);
        int n = 0;
        while (n < PROBES &&
               !(strlen(probes[n].name) == length && strncmp(only, probes[n].name, length) == 0))
            n++;
        if (n == PROBES)
            return hc_fail(
                error, HC_EXIT_INPUT,
                "diagnose.only has \"%.*s\", but the probes are placement, ranks, memory, noise, "
                "links, network, overlap, registration, collectives, gpu_aware and methods",
                (int)length, only);
        *chosen |= 1U << n;
        only += length;
    }
    return true;
}

static bool create_patch(hc_diagnosis *d, hc_error *error) {
    const bool ok = hc_job_create(&d->patch, MPI_COMM_SELF, error);
    d->device = d->patch.device;
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

// The built-in patch would leave most of a GPU idle.
static bool fit_patch_to_gpu(hc_diagnosis *d, hc_error *error) {
    hc_shape *shape = d->grows_on_gpu;
    if (hc_worst(hc_device_is_real_gpu(d->device)) == 0 || !shape || shape->nx > SIDE ||
        shape->ny > SIDE)
        return true;
    hc_job_destroy(&d->patch);
    shape->nx *= GPU_SCALE;
    shape->ny *= GPU_SCALE;
    return create_patch(d, error);
}

// About SIDE by SIDE cells a rank, and room for a cut into strips if the count is prime.
static bool create_domain(hc_diagnosis *d, hc_error *error) {
    const int halo = 3, side = hc_imax((int)(SIDE * sqrt(d->ranks)), halo * d->ranks);
    const hc_shape shape = {.nx = side, .ny = side, .nz = 1, .periodic = HC_PERIODIC_XY};
    hc_partition partition;
    if (hc_partition_create(&partition, &shape, d->ranks, halo, &(hc_partition_request){0}, error))
        d->domain =
            hc_domain_create(MPI_COMM_WORLD, d->device, partition, &d->patch.settings->comm, error);
    return d->domain != NULL;
}

bool hc_diagnosis_begin(hc_diagnosis *d, hc_error *error) {
    d->rank = hc_world_get()->rank;
    d->ranks = hc_world_get()->ranks;
    if (!create_patch(d, error) || !fit_patch_to_gpu(d, error) || !create_domain(d, error))
        return false;
    d->census = hc_census_take(d->domain);
    d->against_ranks = json_array();
    d->guilty = hc_allocate(d->rank == 0 ? (size_t)d->ranks : 1, sizeof *d->guilty);
    d->drained = hc_allocate(d->rank == 0 ? (size_t)d->ranks : 1, sizeof *d->drained);
    hc_choose_pairs(d);
    hc_results_add_machine(d->results, d->domain);
    hc_json_add(d->results->tree, "{s[] s[] s[] s[] s{}}", "suspects", "drain", "unexplained",
                "advice", "probes");
    for (int rank = 0; d->rank == 0 && rank < d->ranks; rank++)
        hc_json_append(d->results->tree, "hosts", "o", hc_json_text(d->census->rank[rank].host));
    d->results->show(d->results);
    d->began = hc_awake_time();
    return true;
}

const char *hc_diagnosis_next(const hc_diagnosis *d) {
    return d->chosen ? probes[__builtin_ctz(d->chosen)].name : NULL;
}

// Each probe gets its share of the time that is left. None may keep a rank waiting to its deadline.
void hc_diagnosis_probe(hc_diagnosis *d) {
    const int next = __builtin_ctz(d->chosen);
    double weights = 0;
    for (int n = next; n < PROBES; n++)
        weights += d->chosen >> n & 1 ? probes[n].weight : 0;
    const double left = 0.9 * d->settings->budget - hc_worst(hc_awake_time() - d->began);
    d->seconds = fmin(fmax(left * probes[next].weight / weights, 0.01), d->timeout);
    d->chosen &= ~(1U << next);
    d->probe = probes[next].name;
    d->findings = 0;
    d->figures = json_object();
    hc_json_add(json_object_get(d->results->tree, "probes"), "{so}", d->probe, d->figures);
    const char *why_not = probes[next].run(d);
    if (why_not && d->findings == 0)
        hc_json_add(d->figures, "{ss}", "not_run", why_not);
    if (d->rank == 0)
        hc_draw_verdict(d);
}

static int count_of_probe(const json_t *object, const char *list, const char *probe) {
    int count = 0;
    HC_EACH_ITEM (item, n, object, list)
        count += hc_json_says(item, "probe", probe);
    return count;
}

// A later probe can change who is to blame for a slow pair, so the findings are counted at the end.
static void add_check(hc_results *results, const char *probe, const json_t *figures) {
    int named = 0;
    HC_EACH_ITEM (suspect, n, results->tree, "suspects")
        named += count_of_probe(suspect, "findings", probe);
    const int findings = named + count_of_probe(results->tree, "unexplained", probe);
    if (json_object_get(figures, "not_run"))
        hc_checks_skip(&results->checks, probe, hc_json_get_text(figures, "not_run"));
    else
        hc_checks_add(&results->checks, probe, findings == 0, findings, 0, "%s",
                      named      ? "see the suspects"
                      : findings ? "nothing shows who"
                                 : "");
}

bool hc_diagnosis_end(hc_diagnosis *d, bool ok, hc_error *error) {
    if (ok) {
        const char *probe;
        json_t *figures;
        hc_json_add(d->results->tree, "{sf}", "seconds", hc_awake_time() - d->began);
        json_object_foreach (json_object_get(d->results->tree, "probes"), probe, figures)
            add_check(d->results, probe, figures);
        const bool complete = !hc_world_get()->stopped_by; // which may also cut a probe short
        for (; d->chosen; d->chosen &= d->chosen - 1)
            hc_checks_skip(&d->results->checks, hc_diagnosis_next(d), "a signal came first");
        ok = hc_agree(MPI_COMM_WORLD, hc_results_add_checks(d->results, true, error), error) &&
             complete;
    }
    for (int n = 0; n < d->pair_count; n++)
        json_decref(d->pairs[n].faults);
    free(d->pairs);
    free(d->partner);
    free(d->guilty);
    free(d->drained);
    json_decref(d->against_ranks);
    hc_domain_destroy(d->domain);
    hc_job_destroy(&d->patch);
    return ok;
}
