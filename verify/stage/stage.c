// The verify stage, in order: the deck's model, the runs that must equal it, a small
// nonhydrostatic sea, the known answers and the self-test.
#include "verify/stage/stage.h"

#include "verify/answers/answers.h"

#include <limits.h>

// Checks that `other` ends with the digest of `first`, unless there is a reason `why_not`.
static bool compare(hc_checks *checks, const hc_trial *first, const char *name, hc_trial other,
                    const char *why_not, hc_error *error) {
    if (!first->outcome.finished || first->steps == 0)
        why_not = first->steps ? "the first run did not finish" : "no step was taken";
    if (why_not) {
        hc_checks_skip(checks, name, why_not);
        return true;
    }
    hc_checks own = {0};
    const bool ok = hc_trial_run(&other, &own, error);
    const hc_trial_outcome *a = &first->outcome, *b = &other.outcome;
    const hc_check *failure = hc_checks_failure(&own);
    if (ok && failure)
        hc_checks_add(checks, name, false, 1, 0, "%s: %s", failure->name, failure->detail);
    else if (ok)
        hc_checks_add(checks, name, a->digest == b->digest, a->digest != b->digest, 0,
                      "digest %016llx on %d x %d (%s), %016llx on %d x %d (%s)",
                      (unsigned long long)a->digest, a->px, a->py, hc_backend_name(a->backend),
                      (unsigned long long)b->digest, b->px, b->py, hc_backend_name(b->backend));
    hc_checks_destroy(&own);
    return ok;
}

static hc_trial on_fewer_ranks(hc_trial trial) {
    trial.ranks = hc_imax(1, trial.ranks - 1);
    return trial;
}

// Changes every setting that should change no bit, but the partition.
static hc_trial rearranged(hc_trial trial) {
    hc_job_settings *settings = &trial.settings;
    settings->device.tile_x = settings->device.tile_x == 24 ? 40 : 24;
    settings->device.tile_y = settings->device.tile_y == 3 ? 5 : 3;
    settings->device.poison = true;
    settings->device.schedule =
        settings->device.schedule == HC_SCHEDULE_LAZY ? HC_SCHEDULE_EAGER : HC_SCHEDULE_LAZY;
    settings->comm.overlap = !settings->comm.overlap;
    settings->model.shape.active_cells = !settings->model.shape.active_cells;
    settings->model.surface.exchange_every = settings->model.surface.exchange_every == 2 ? 3 : 2;
    return trial;
}

static hc_trial on_the_cpu(hc_trial trial) {
    trial.settings.device.backend = HC_BACKEND_CPU;
    return trial;
}

static hc_trial resumed(hc_trial trial, const hc_trial *first) {
    trial.files = first->saved;
    trial.steps -= first->save_after;
    return trial;
}

static bool compare_all(const hc_trial *first, hc_error *error) {
    const hc_trial same = {first->settings,       first->scene,
                           first->files,          .ranks = first->outcome.ranks,
                           .steps = first->steps, .verify = {.every = first->verify.every}};
    hc_checks *checks = &first->results->checks;
    const hc_backend backend = first->outcome.backend;
    const char *no_restart = !first->saved      ? "the working directory cannot be written to"
                             : first->steps < 2 ? "it takes two steps"
                                                : NULL;
    return compare(checks, first, "another partition", on_fewer_ranks(same),
                   same.ranks == 1 ? "it takes two ranks" : NULL, error) &&
           compare(checks, first, "other tiles and overlap", rearranged(same), NULL, error) &&
           compare(checks, first,
                   backend == HC_BACKEND_EMULATED ? "emulated against CPU" : "GPU against CPU",
                   on_the_cpu(same), backend == HC_BACKEND_CPU ? "no GPU is in use" : NULL,
                   error) &&
           compare(checks, first, "restart", resumed(on_fewer_ranks(same), first), no_restart,
                   error);
}

static bool check_deck(const hc_verification *v, hc_error *error) {
    hc_checks *checks = &v->results->checks;
    hc_trial first = {*v->deck.settings,
                      v->deck.scene,
                      v->deck.files,
                      .ranks = INT_MAX,
                      .halos = HC_HALOS_OF_EVERY_TYPE,
                      .steps = v->steps,
                      .save_after = v->saved ? v->steps / 2 : 0,
                      .saved = v->saved,
                      .verify = v->verify,
                      .results = v->results};
    if (!hc_trial_run(&first, checks, error))
        return false;
    hc_checks_drop_if_not_run(checks, "uniform tracer"); // a known answer brings its own
    hc_checks_drop_if_not_run(checks, "messages");       // one rank has none to check
    if (!compare_all(&first, error))
        return false;
    if (first.outcome.finished)
        hc_json_add(v->results->tree, "{so}", "digest", hc_json_digest(first.outcome.digest));
    if (v->verify.inject != HC_FAULT_NONE && !hc_checks_failure(checks))
        hc_checks_add(checks, "injected fault", false, 1, 0,
                      "no check caught %s. It changes no result on this back end and number of "
                      "ranks",
                      hc_fault_names[v->verify.inject]);
    return true;
}

// Whatever the deck's model, this takes the pressure solver's exchanges and sums across ranks. One
// second run changes the partition, the tiles and the back end at once.
static bool check_nonhydrostatic_sea(const hc_verification *v, hc_error *error) {
    enum { RANKS = 8, STEPS = 3 };
    const hc_setup sea = hc_nonhydrostatic_setup(hc_stirred_sea.setup(1), 1e-3);
    const hc_moment start = {0, sea.model.dt};
    hc_trial first = {.settings = hc_settings_for_case(v->deck.settings, &sea),
                      .scene = {hc_stirred_sea.value, &start},
                      .ranks = RANKS,
                      .halos = HC_HALOS_OF_THE_MODEL,
                      .steps = STEPS,
                      .verify = {.every = v->verify.every}};
    hc_checks own = {0}, *checks = &v->results->checks;
    const bool ok = hc_trial_run(&first, &own, error);
    const hc_check *failure = hc_checks_failure(&own);
    if (ok && failure)
        hc_checks_add(checks, "nonhydrostatic run", false, 1, 0, "%s: %s", failure->name,
                      failure->detail);
    else if (ok)
        hc_checks_add(checks, "nonhydrostatic run", true, 0, 0, "halos, budgets, solver");
    hc_checks_destroy(&own);
    first.ranks = first.outcome.ranks;
    return ok && compare(checks, &first, "nonhydrostatic bits",
                         on_the_cpu(rearranged(on_fewer_ranks(first))), NULL, error);
}

bool hc_verify(const hc_verification *v, hc_error *error) {
    hc_fault_set(HC_FAULT_NONE);
    const bool ok =
        check_deck(v, error) && (v->verify.inject != HC_FAULT_NONE ||
                                 (check_nonhydrostatic_sea(v, error) &&
                                  hc_check_answers(v->deck.settings, &v->results->checks, error) &&
                                  hc_self_test(v, error)));
    if (!ok && !hc_world_get()->stopped_by)
        return false;
    hc_json_add(v->results->tree, "{si}", "steps", v->steps);
    return hc_results_add_checks(v->results, true, error) && ok;
}
