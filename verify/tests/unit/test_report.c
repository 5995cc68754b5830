// The parts of a report that no machine here would reach: many GPUs, and text that is not UTF-8.
#include "app/report/placement.h"
#include "app/report/report.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void every_rank_on_gpu_0_is_counted(void **state) {
    (void)state;
    hc_seat seats[] = {{0, "a", 0, 4, "01:00"},
                       {1, "b", 0, 4, "01:00"},
                       {2, "a", 0, 4, "01:00"},
                       {3, "b", 0, 4, "01:00"}};
    const hc_gpu_census census = hc_count_gpus(seats, 4);
    assert_int_equal(census.gpus, 2);
    assert_int_equal(census.sharing, 2);
}

static void ranks_that_each_see_only_their_own_gpu_do_not_share(void **state) {
    (void)state;
    hc_seat seats[] = {{0, "a", 0, 1, "01:00"}, {1, "a", 0, 1, "41:00"}, {2, "a", -1, 0, ""}};
    const hc_gpu_census census = hc_count_gpus(seats, 3);
    assert_int_equal(census.gpus, 2);
    assert_int_equal(census.sharing, 0);
}

static void stray_bytes_become_replacement_characters(void **state) {
    (void)state;
    json_t *text = hc_json_text("caf\xe9 é\"\xe2\x82");
    assert_string_equal(json_string_value(text), "caf\ufffd é\"\ufffd\ufffd");
    json_decref(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_on_gpu_0_is_counted),
        cmocka_unit_test(ranks_that_each_see_only_their_own_gpu_do_not_share),
        cmocka_unit_test(stray_bytes_become_replacement_characters),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
