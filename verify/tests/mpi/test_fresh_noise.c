// With fresh noise a later round has no reference, so its copies must catch each other's faults.
// ranks: 3
#include "app/report/report.h"
#include "verify/tests/support/world.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

// Changes one temperature of the state that every round starts from. So the replay is wrong again,
// as it is after a fault that depends on the data.
static void spoil_start(const hc_bench *bench) {
    const hc_model_settings *settings = &bench->job.model->settings;
    hc_real *at = bench->start.at;
    for (hc_variable v = {0};
         hc_next_variable(&v, settings, HC_PROGNOSTIC) && v.id != HC_TEMPERATURE;)
        at += hc_field_levels(v.id, settings) * bench->start.layout.plane;
    at[16 * bench->start.layout.pitch + 16] *= 1 + 4 * HC_EPSILON;
}

static void a_lasting_fault_is_outvoted(void **state) {
    (void)state;
    char *arguments[] = {"bench.size=tiny", "bench.fresh_noise=on", "device.backend=cpu"};
    static hc_settings settings;
    hc_problem problem;
    hc_results results;
    hc_error error;
    assert_true(hc_settings_load(&settings, "bench-eddies", 3, arguments, &error) &&
                hc_settings_fit_problem(&settings, &problem, &error) &&
                hc_report_open(&results, "bench", &settings, &error));
    hc_bench bench = {&problem, {&settings.job, hc_problem_scene(&problem)}, .results = &results};
    assert_true(hc_bench_begin(&bench, &error));
    uint64_t digests[3];
    for (int round = 0; round < 3; round++) {
        assert_true(hc_bench_round(&bench, &error) && hc_bench_goes_on(&bench));
        digests[round] = hc_digest(bench.job.model);
    }
    assert_true(digests[0] != digests[1] && digests[1] != digests[2]);

    if (hc_world_get()->rank == 1)
        spoil_start(&bench);
    assert_true(hc_bench_round(&bench, &error) && !hc_bench_goes_on(&bench));
    assert_false(hc_bench_end(&bench, true, &error));
    assert_int_equal(hc_checks_find(&results.checks, "reference")->status, HC_CHECK_PASS);
    assert_int_equal(hc_checks_find(&results.checks, "trail")->status, HC_CHECK_FAIL);
    if (hc_world_get()->rank == 0)
        assert_true(hc_number_at(results.tree, "suspects/0/rank") == 1 &&
                    !hc_json_at(results.tree, "suspects/1"));
    hc_report_close(&results, &settings, false, &error);
}

int main(void) {
    hc_test_world_start();
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_lasting_fault_is_outvoted)};
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed;
}
