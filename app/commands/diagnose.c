// halocline diagnose: probes the machine, and ends in a list of suspects.
#include "app/commands/commands.h"
#include "app/files/files.h"
#include "app/report/report.h"

#include <hdf5.h>
#include <string.h>

// Figures of another patch, or of other hardware in the same host, would accuse it wrongly.
static bool check_baseline(const json_t *baseline, const char *path, const json_t *now,
                           hc_error *error) {
    return hc_diagnoses_are_alike(baseline, now, error) ||
           hc_fail(error, HC_EXIT_INPUT, "diagnose.baseline: in %.400s %.300s; run both alike",
                   path, error->text);
}

static bool read_baseline(const char *path, json_t **baseline, hc_error *error) {
    const bool reads = *path && hc_world_get()->rank == 0;
    *baseline = reads ? hc_report_read(path, error) : NULL;
    return hc_agree(MPI_COMM_WORLD,
                    !reads || (*baseline && hc_report_has_hosts(path, *baseline, error)), error);
}

static bool run_probes(hc_diagnosis *d, const hc_settings *settings, hc_error *error) {
    const json_t *tree = d->results->tree;
    if (!hc_diagnosis_begin(d, error))
        return false;
    hc_report_settings(d->results, settings); // the patch may have grown
    if (!hc_agree(MPI_COMM_WORLD,
                  !d->baseline ||
                      check_baseline(d->baseline, settings->diagnose.baseline, tree, error),
                  error))
        return false;
    while (hc_carry_on(error) && hc_diagnosis_next(d)) {
        char why[80];
        snprintf(why, sizeof why, "the probe %s has not finished", hc_diagnosis_next(d));
        hc_report_refresh(d->results, settings, why);
        hc_say("\nProbe: %s\n", hc_diagnosis_next(d));
        hc_diagnosis_probe(d);
        hc_print_probe(tree, d->probe);
    }
    return true;
}

bool hc_diagnose_command(int count, char **arguments, hc_error *error) {
    hc_settings settings;
    hc_results results;
    hc_inputs inputs;
    unsigned chosen;
    json_t *baseline;
    if (!hc_settings_load(&settings, "diagnose", count, arguments, error) ||
        !hc_choose_probes(&settings.diagnose, &chosen, error))
        return false;
    if (settings.steps == 0)
        return hc_fail(error, HC_EXIT_INPUT, "time.steps is 0, but the patch must take a step");
    if (!read_baseline(settings.diagnose.baseline, &baseline, error) ||
        !hc_report_open(&results, "diagnose", &settings, error)) {
        json_decref(baseline);
        return false;
    }
    const bool built_in = strcmp(settings.deck, "diagnose") == 0;
    hc_diagnosis d = {.settings = &settings.diagnose,
                      .chosen = chosen,
                      .patch = hc_job_of(&settings, &inputs),
                      .patch_steps = settings.steps,
                      .grows_on_gpu = built_in ? &settings.job.model.shape : NULL,
                      .timeout = settings.timeout,
                      .seed = (uint64_t)settings.verify.seed,
                      .baseline = baseline,
                      .results = &results};
    unsigned major = 0, minor = 0, release = 0;
    H5get_libversion(&major, &minor, &release);
    snprintf(d.hdf5_version, sizeof d.hdf5_version, "%u.%u.%u", major, minor, release);
    const bool ok = hc_diagnosis_end(&d, run_probes(&d, &settings, error), error);
    json_decref(baseline);
    return hc_report_close(&results, &settings, ok, error);
}
