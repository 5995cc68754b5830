// halocline diagnose: probes the machine, and ends in a list of suspects.
#include "app/commands/commands.h"
#include "app/diagnose/diagnosis.h"
#include "comm/collective.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PROBES = 7, SIDE = 192, GPU_SCALE = 8 };

// The one that may crash comes last, when the others have had their say.
static const struct {
    const char *name;
    hc_probe *run;
    double weight; // in the budget
} probes[PROBES] = {
    {"placement", hc_probe_placement, 0.1},
    {"ranks", hc_probe_ranks, 4},
    {"links", hc_probe_links, 4},
    {"overlap", hc_probe_overlap, 1},
    {"registration", hc_probe_registration, 1},
    {"collectives", hc_probe_collectives, 1},
    {"gpu_aware", hc_probe_gpu_aware, 0.5},
};

static bool choose_probes(const char *only, bool *chosen, hc_error *error) {
    static const char gaps[] = ", \t";
    only += strspn(only, gaps);
    for (int n = 0; n < PROBES; n++)
        chosen[n] = !*only;
    for (; *only; only += strspn(only, gaps)) {
        const size_t length = strcspn(only, gaps);
        int n = 0;
        while (n < PROBES &&
               !(strlen(probes[n].name) == length && strncmp(only, probes[n].name, length) == 0))
            n++;
        if (n == PROBES)
            return hc_fail(
                error, HC_EXIT_INPUT,
                "diagnose.only has \"%.*s\", but the probes are placement, ranks, links, "
                "gpu_aware, overlap, registration and collectives",
                (int)length, only);
        chosen[n] = true;
        only += length;
    }
    return true;
}

static bool create_patch(hc_diagnosis *d, hc_error *error) {
    const bool ok = hc_job_create(&d->patch, &d->settings, MPI_COMM_SELF, NULL, error);
    d->device = d->patch.device;
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

// The built-in patch would leave most of a GPU idle.
static bool fit_patch_to_gpu(hc_diagnosis *d, hc_error *error) {
    hc_settings *settings = &d->settings;
    if (hc_worst(d->device->settings.backend == HC_BACKEND_GPU) == 0 ||
        strcmp(settings->deck, "diagnose") != 0 || settings->model.shape.nx > SIDE ||
        settings->model.shape.ny > SIDE)
        return true;
    hc_job_destroy(&d->patch);
    settings->model.shape.nx *= GPU_SCALE;
    settings->model.shape.ny *= GPU_SCALE;
    return create_patch(d, error);
}

// About SIDE by SIDE cells a rank, and room for a cut into strips if the count is prime.
static bool create_domain(hc_diagnosis *d, hc_error *error) {
    const int halo = 3, side = hc_imax((int)(SIDE * sqrt(d->ranks)), halo * d->ranks);
    const hc_shape shape = {.nx = side, .ny = side, .nz = 1, .periodic = HC_PERIODIC_XY};
    hc_partition partition;
    if (hc_partition_create(&partition, &shape, d->ranks, halo, &(hc_partition_request){0}, error))
        d->domain =
            hc_domain_create(MPI_COMM_WORLD, d->device, partition, &d->settings.comm, error);
    return d->domain != NULL;
}

static void survey_berths(hc_diagnosis *d) {
    const hc_berth own = hc_own_berth(d->device, d->settings.diagnose.sysfs);
    bool crowded = hc_world_get()->crowded;
    d->berths = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    if (d->berths) {
        d->suspects = hc_allocate((size_t)d->ranks, sizeof(json_t *));
        hc_compare_berths(d->berths, d->ranks);
        for (int rank = 0; rank < d->ranks; rank++)
            crowded |= d->berths[rank].share[HC_LOGICAL] < 0.999 * d->berths[rank].threads;
    }
    d->crowded = hc_worst(crowded) > 0;
}

// Each probe gets its share of the time that is left. None may keep a rank waiting to its deadline.
static void run_probes(hc_diagnosis *d, const bool *chosen) {
    const double start = hc_now();
    json_t *figures = json_object();
    hc_report_set(&d->report, "advice", json_array());
    for (int n = 0; n < PROBES; n++) {
        if (!chosen[n])
            continue;
        double weights = 0;
        for (int later = n; later < PROBES; later++)
            weights += chosen[later] ? probes[later].weight : 0;
        const double left = 0.9 * d->settings.diagnose.budget - hc_worst(hc_now() - start);
        d->seconds = fmin(fmax(left * probes[n].weight / weights, 0.01), d->settings.timeout);
        d->probe = probes[n].name;
        d->findings = 0;
        d->figures = json_object();
        json_object_set_new(figures, d->probe, d->figures);
        hc_say("\nProbe: %s\n", d->probe);
        const char *excuse = probes[n].run(d);
        if (excuse) {
            hc_say_item("not run", "%s", excuse);
            hc_checks_skip(&d->checks, d->probe, excuse);
        } else {
            hc_checks_add(&d->checks, d->probe, d->findings == 0, d->findings, 0, "%s",
                          d->findings ? "see the suspects" : "");
        }
    }
    hc_report_set(&d->report, "probes", figures);
    hc_report_set(&d->report, "seconds", hc_json_number(hc_now() - start));
}

static bool diagnose(hc_diagnosis *d, const bool *chosen, hc_error *error) {
    if (!create_patch(d, error) || !fit_patch_to_gpu(d, error) || !create_domain(d, error))
        return false;
    hc_report_machine(&d->report, d->domain);
    survey_berths(d);
    run_probes(d, chosen);
    const bool ok = hc_report_checks(&d->report, &d->checks, false, error);
    hc_list_suspects(d);
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

bool hc_diagnose_command(int count, char **arguments, hc_error *error) {
    hc_diagnosis d = {.rank = hc_world_get()->rank, .ranks = hc_world_get()->ranks};
    bool chosen[PROBES];
    if (!hc_settings_load(&d.settings, "diagnose", count, arguments, error) ||
        !choose_probes(d.settings.diagnose.only, chosen, error))
        return false;
    if (d.settings.steps == 0)
        return hc_fail(error, HC_EXIT_INPUT, "time.steps is 0, but the patch must take a step");
    if (!hc_report_open(&d.report, "diagnose", &d.settings, error))
        return false;
    const bool ok = diagnose(&d, chosen, error);
    free(d.berths);
    free(d.suspects);
    hc_domain_destroy(d.domain);
    hc_job_destroy(&d.patch);
    hc_checks_destroy(&d.checks);
    return hc_report_close(&d.report, ok, 0, error);
}
