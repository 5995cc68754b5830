// Choosing and refusing partitions, and the messages that they imply.
#include "comm/halo.h"
#include "grid/partition.h"

#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { HALO = 3 };

static hc_partition make(int nx, int ny, int ranks, hc_partition_request request) {
    const hc_shape shape = {.nx = nx, .ny = ny, .periodic = HC_PERIODIC_X};
    hc_partition partition;
    hc_error error;
    if (!hc_partition_create(&partition, &shape, ranks, HALO, &request, &error))
        fail_msg("%s", error.text);
    return partition;
}

// The remedy in the message is tried too.
static void assert_refused(int nx, int ny, int ranks, hc_partition_request request,
                           const char *cause) {
    const hc_shape shape = {.nx = nx, .ny = ny};
    hc_partition partition;
    hc_error error;
    assert_false(hc_partition_create(&partition, &shape, ranks, HALO, &request, &error));
    assert_int_equal(error.status, HC_EXIT_INPUT);
    if (!strstr(error.text, cause))
        fail_msg("no '%s' in: %s", cause, error.text);
    const char *remedy = strstr(error.text, "\nOn ");
    const int fewer = (int)strtol(remedy + 4, NULL, 10);
    assert_in_range(fewer, 1, ranks);
    request = (hc_partition_request){.px = (int)strtol(strstr(remedy, "px=") + 3, NULL, 10),
                                     .py = (int)strtol(strstr(remedy, "py=") + 3, NULL, 10)};
    partition = make(nx, ny, fewer, request);
    hc_partition_destroy(&partition);
}

static void every_cell_has_one_owner(void **state) {
    (void)state;
    for (int ranks = 1; ranks <= 16; ranks++) {
        hc_partition partition = make(53, 41, ranks, (hc_partition_request){0});
        char owners[41][53] = {{0}};
        for (int rank = 0; rank < ranks; rank++) {
            const hc_box box = hc_partition_box(&partition, rank);
            for (int n = 0; n < box.nx * box.ny; n++)
                owners[box.y + n / box.nx][box.x + n % box.nx]++;
        }
        for (int n = 0; n < 41 * 53; n++)
            assert_int_equal(owners[n / 53][n % 53], 1);
        assert_true(hc_partition_narrowest(&partition) >= HALO);
        hc_partition_destroy(&partition);
    }
}

static void cuts_in_y_are_favoured_within_reason(void **state) {
    (void)state;
    const int cases[][4] = {{256, 256, 4, 1}, {4096, 4096, 64, 4}, {128, 1, 7, 7}, {1, 64, 4, 1}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        hc_partition p = make(cases[n][0], cases[n][1], cases[n][2], (hc_partition_request){0});
        assert_int_equal(p.px, cases[n][3]);
        hc_partition_destroy(&p);
    }
}

static void given_widths_and_neighbours(void **state) {
    (void)state;
    hc_partition p = make(31, 9, 6, (hc_partition_request){.x = {3, {5, 17, 9}}});
    const hc_box box = hc_partition_box(&p, 4), expected = {5, 5, 17, 4};
    assert_memory_equal(&box, &expected, sizeof box);
    assert_int_equal(hc_partition_narrowest(&p), 4);
    assert_int_equal(hc_partition_neighbour(&p, 0, -1, 1), 5);
    assert_int_equal(hc_partition_neighbour(&p, 0, 0, -1), -1);
    assert_int_equal(hc_partition_neighbour(&p, 5, 1, 1), -1);
    hc_partition_destroy(&p);
}

static void impossible_requests_are_refused_with_a_remedy(void **state) {
    (void)state;
    typedef hc_partition_request request;
    assert_refused(17, 13, 6, (request){.px = 2, .py = 2}, "needs 4 ranks, but the job has 6");
    assert_refused(17, 13, 6, (request){.py = 4}, "does not divide 6");
    assert_refused(17, 13, 6, (request){.py = 6}, "2 wide");
    assert_refused(17, 13, 7, (request){0}, "On 6 ranks");
    assert_refused(2, 2, 100000, (request){0}, "On 1 rank,");
    assert_refused(17, 13, 2, (request){.px = INT_MAX, .py = INT_MAX}, "the job has 2");
    assert_refused(17, 13, 2, (request){.x = {2, {5, 11}}}, "add up to 16");
    assert_refused(17, 13, 2, (request){.y = {2, {1, 12}}}, "1 wide");
    assert_refused(17, 13, 3, (request){.px = 3, .x = {2, {5, 12}}}, "has 2 widths");
}

static void message_sizes_are_exact_on_a_huge_grid(void **state) {
    (void)state;
    hc_partition p = make(65536, 65536, 2, (hc_partition_request){0});
    hc_field bundle = {.levels = 64, .members = 100, .type = HC_FLOAT64};
    const hc_halo_group group = {"tracers", HALO, 1, {&bundle}};
    const hc_halo_traffic traffic = hc_halo_traffic_of(&p, 0, &group);
    const int64_t stamp = 16, column = 64 * 100 * 8;
    assert_int_equal(traffic.messages, 3);
    assert_int_equal(traffic.largest, stamp + column * HALO * 65536);
    assert_int_equal(traffic.bytes, 3 * stamp + column * HALO * (65536 + 2 * HALO));
    hc_partition_destroy(&p);

    p = make(65536, 65536, 100000, (hc_partition_request){0});
    assert_in_range(p.py / p.px, 2, 7);
    hc_partition_destroy(&p);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cell_has_one_owner),
        cmocka_unit_test(cuts_in_y_are_favoured_within_reason),
        cmocka_unit_test(given_widths_and_neighbours),
        cmocka_unit_test(impossible_requests_are_refused_with_a_remedy),
        cmocka_unit_test(message_sizes_are_exact_on_a_huge_grid)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
