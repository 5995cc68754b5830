// The self-test. It leaves out hang and slow_rank, which change no result.
#include "verify/stage/self_test.h"

#include "verify/answers/answers.h"
#include "verify/stage/trial.h"

#include <stdio.h>
#include <string.h>

// With seed 0 the bit flips after the second step, so no later rounding can erase it.
enum { RANKS = 4, STEPS = 2 };

typedef struct {
    hc_fault fault;
    const char *catcher; // the check that must fail, or NULL if the digest must change
    bool needs_messages;
    hc_backend backend;
} lesson;

static const lesson lessons[] = {
    {HC_FAULT_HALO_SWAP, "halos"},
    {HC_FAULT_HALO_CORNER, "halos"},
    {HC_FAULT_HALO_STALE, "halos"},
    {HC_FAULT_LOCAL_WRAP, "halos", true},
    {HC_FAULT_SKIP_SYNC, "halos", true, HC_BACKEND_EMULATED}, // a GPU might win the race
    {HC_FAULT_LEAK, "heat"},
    {HC_FAULT_NAN, "no blow-up"},
    {HC_FAULT_BIT_FLIP, NULL},
};

static bool has_failed(const hc_checks *checks, const char *name) {
    for (int n = 0; n < checks->count; n++)
        if (checks->check[n].status == HC_CHECK_FAIL && strcmp(checks->check[n].name, name) == 0)
            return true;
    return false;
}

static bool teach(const hc_stage *stage, const hc_trial *healthy, const lesson *one,
                  hc_checks *checks, hc_error *error) {
    char name[sizeof checks->check->name];
    snprintf(name, sizeof name, "self-test: %s", hc_fault_names[one->fault]);
    if (one->needs_messages && healthy->outcome.ranks == 1) {
        hc_checks_skip(checks, name, "it takes two ranks");
        return true;
    }
    hc_trial trial = *healthy;
    trial.fault = one->fault;
    trial.recipe.backend = one->backend;
    hc_checks own = {0};
    const bool ok = hc_trial_run(stage, &trial, &own, error);
    const bool caught = one->catcher ? has_failed(&own, one->catcher)
                                     : trial.outcome.digest != healthy->outcome.digest;
    if (ok)
        hc_checks_add(checks, name, caught, !caught, 0, "%s by: %s", caught ? "caught" : "missed",
                      one->catcher ? one->catcher : "the digest");
    hc_checks_destroy(&own);
    return ok;
}

bool hc_self_test(const hc_stage *stage, hc_checks *checks, hc_error *error) {
    const hc_setup sea = hc_stirred_sea.setup(1);
    const hc_moment start = {0, sea.model.dt};
    const hc_scene scene = {hc_stirred_sea.value, &start};
    hc_trial healthy = {.recipe = {.settings = &sea.model, .scene = &scene},
                        .ranks = RANKS,
                        .halos = HC_HALOS_OF_THE_MODEL,
                        .steps = STEPS,
                        .faulty_rank = RANKS - 1};
    hc_checks own = {0};
    bool ok = hc_trial_run(stage, &healthy, &own, error);
    const hc_check *alarm = hc_checks_failure(&own);
    if (ok)
        hc_checks_add(checks, "self-test: no fault", !alarm, alarm != NULL, 0, "%s",
                      alarm ? alarm->detail : "no false alarm");
    hc_checks_destroy(&own);
    for (size_t n = 0; ok && n < sizeof lessons / sizeof *lessons; n++)
        ok = teach(stage, &healthy, &lessons[n], checks, error);
    return ok;
}
