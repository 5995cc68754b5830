// The verify stage, in order: the deck's model, the runs that must equal it, the known answers and
// the self-test.
#include "verify/stage.h"

#include "verify/answers/answers.h"
#include "verify/stage/self_test.h"
#include "verify/stage/trial.h"

#include <limits.h>
#include <string.h>

// Runs `other` to the step at which `first` ended, and checks that they have one digest.
static bool compare(const hc_stage *stage, const hc_trial *first, const char *name, hc_trial other,
                    const char *why_not, hc_checks *checks, hc_error *error) {
    if (!first->outcome.finished || first->steps == 0)
        why_not = first->steps ? "the first run did not finish" : "no step was taken";
    if (why_not) {
        hc_checks_skip(checks, name, why_not);
        return true;
    }
    other.steps = first->steps - (other.recipe.resumed ? first->save_after : 0);
    other.ranks = other.ranks ? other.ranks : first->outcome.ranks;
    hc_checks own = {0};
    const bool ok = hc_trial_run(stage, &other, &own, error);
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

static bool compare_all(const hc_stage *stage, const hc_trial *first, hc_checks *checks,
                        hc_error *error) {
    const int ranks = first->outcome.ranks, fewer = hc_imax(1, ranks - 1);
    const hc_backend backend = first->outcome.backend;
    const char *no_restart = !stage->workshop.save ? "the working directory cannot be written to"
                             : first->steps < 2    ? "it takes two steps"
                                                   : NULL;
    return compare(stage, first, "another partition", (hc_trial){.ranks = fewer},
                   ranks == 1 ? "it takes two ranks" : NULL, checks, error) &&
           compare(stage, first, "other tiles and overlap", (hc_trial){.recipe.rearranged = true},
                   NULL, checks, error) &&
           compare(stage, first,
                   backend == HC_BACKEND_EMULATED ? "emulated against CPU" : "GPU against CPU",
                   (hc_trial){.recipe.backend = HC_BACKEND_CPU},
                   backend == HC_BACKEND_CPU ? "no GPU is in use" : NULL, checks, error) &&
           compare(stage, first, "restart", (hc_trial){.recipe.resumed = true, .ranks = fewer},
                   no_restart, checks, error);
}

static bool check_deck(const hc_stage *stage, hc_checks *checks, uint64_t *digest,
                       hc_error *error) {
    hc_trial first = {.ranks = INT_MAX,
                      .halos = HC_HALOS_OF_EVERY_TYPE,
                      .steps = stage->steps,
                      .save_after = stage->workshop.save ? stage->steps / 2 : 0,
                      .fault = stage->fault,
                      .faulty_rank = stage->faulty_rank,
                      .seed = stage->seed};
    if (!hc_trial_run(stage, &first, checks, error))
        return false;
    // Few decks have a uniform tracer, so one of the known answers brings its own.
    const hc_check *last = &checks->check[checks->count - 1];
    if (last->status == HC_CHECK_NOT_RUN && strcmp(last->name, "uniform tracer") == 0)
        checks->count--;
    *digest = first.outcome.digest;
    if (!compare_all(stage, &first, checks, error))
        return false;
    if (stage->fault != HC_FAULT_NONE && !hc_checks_failure(checks))
        hc_checks_add(checks, "injected fault", false, 1, 0,
                      "no check caught %s. It changes no result on this back end and number of "
                      "ranks",
                      hc_fault_names[stage->fault]);
    return true;
}

bool hc_stage_run(const hc_stage *stage, hc_checks *checks, uint64_t *digest, hc_error *error) {
    hc_fault_set(HC_FAULT_NONE);
    if (!check_deck(stage, checks, digest, error))
        return false;
    return stage->fault != HC_FAULT_NONE ||
           (hc_check_answers(stage, checks, error) && hc_self_test(stage, checks, error));
}
