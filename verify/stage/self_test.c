// The self-test. It leaves out hang, slow_rank, stuck_bit and jitter, which change no result.
#include "verify/answers/answers.h"
#include "verify/stage/stage.h"

#include <stdio.h>

// With seed 0 the bit flips after the second step, so no later rounding can erase it.
enum { RANKS = 4, STEPS = 2 };

typedef struct {
    hc_fault fault;
    const char *expected_check; // the check that must fail, or NULL if the digest must change
    bool needs_messages;
    hc_backend backend;
} fault_case;

static const fault_case fault_cases[] = {
    {HC_FAULT_HALO_SWAP, "halos"},
    {HC_FAULT_HALO_CORNER, "halos"},
    {HC_FAULT_HALO_STALE, "halos"},
    {HC_FAULT_LOCAL_WRAP, "halos", true},
    {HC_FAULT_SKIP_SYNC, "halos", true, HC_BACKEND_EMULATED}, // a GPU might win the race
    {HC_FAULT_LEAK, "heat"},
    {HC_FAULT_NAN, "no blow-up"},
    {HC_FAULT_BIT_FLIP, NULL},
};

static bool run_fault_case(const hc_trial *healthy, const fault_case *one, hc_checks *checks,
                           hc_error *error) {
    char name[sizeof checks->check->name];
    snprintf(name, sizeof name, "self-test: %s", hc_fault_names[one->fault]);
    if (one->needs_messages && healthy->outcome.ranks == 1) {
        hc_checks_skip(checks, name, "it takes two ranks");
        return true;
    }
    hc_trial trial = *healthy;
    trial.verify.inject = one->fault;
    if (one->backend != HC_BACKEND_AUTO) {
        trial.settings.device.backend = one->backend;
        trial.settings.device.schedule = HC_SCHEDULE_LAZY;
        trial.settings.device.time_kernels = false;
    }
    hc_checks own = {0};
    const bool ok = hc_trial_run(&trial, &own, error);
    const hc_check *check = one->expected_check ? hc_checks_find(&own, one->expected_check) : NULL;
    const bool caught = one->expected_check ? check && check->status == HC_CHECK_FAIL
                                            : trial.outcome.digest != healthy->outcome.digest;
    if (ok)
        hc_checks_add(checks, name, caught, !caught, 0, "%s by: %s", caught ? "caught" : "missed",
                      one->expected_check ? one->expected_check : "the digest");
    hc_checks_destroy(&own);
    return ok;
}

bool hc_self_test(const hc_verification *verification, hc_error *error) {
    hc_checks *checks = &verification->results->checks;
    const hc_setup sea = hc_stirred_sea.setup(1);
    const hc_moment start = {0, sea.model.dt};
    hc_trial healthy = {.settings = hc_settings_for_case(verification->deck.settings, &sea),
                        .scene = {hc_stirred_sea.value, &start},
                        .ranks = RANKS,
                        .halos = HC_HALOS_OF_THE_MODEL,
                        .steps = STEPS,
                        .verify = {.inject_rank = RANKS - 1, .every = verification->verify.every}};
    hc_checks own = {0};
    bool ok = hc_trial_run(&healthy, &own, error);
    const hc_check *false_alarm = hc_checks_failure(&own);
    if (ok)
        hc_checks_add(checks, "self-test: no fault", !false_alarm, false_alarm != NULL, 0, "%s",
                      false_alarm ? false_alarm->detail : "no false alarm");
    hc_checks_destroy(&own);
    for (size_t n = 0; ok && n < sizeof fault_cases / sizeof *fault_cases; n++)
        ok = run_fault_case(&healthy, &fault_cases[n], checks, error);
    return ok;
}
