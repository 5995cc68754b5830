// No halo method leaks in 40,000 steps: neither the heap nor the resident memory grows.
// ranks: 2
#include "comm/runtime.h"
#include "verify/tests/support/model.h"
#include "verify/tests/support/world.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

// A leak of the least block in each step would be 1.3 MB.
enum { STEPS = 40000, WARM_UP = 1000, SLACK = 1 << 19 };

static long resident_bytes(void) {
    const hc_line pages = hc_first_line("/proc/self/statm");
    return strtol(strchr(pages.text, ' '), NULL, 10) * sysconf(_SC_PAGESIZE);
}

static long heap_bytes(void) {
    return (long)(mallinfo2().uordblks + mallinfo2().hblkhd);
}

static void nothing_leaks(void **state) {
    (void)state;
    for (hc_halo_method method = 0; method < HC_METHOD_COUNT; method++) {
        hc_test_job *test = hc_test_job_create(
            MPI_COMM_WORLD,
            "grid.nx=4 grid.ny=16 grid.nz=1 grid.periodic=x partition.px=1 time.dt=10 "
            "device.backend=cpu comm.method=%s",
            hc_halo_method_name(method));
        hc_test_job_step(test, WARM_UP);
        const long heap = heap_bytes(), resident = resident_bytes();
        hc_test_job_step(test, STEPS);
        print_message("%s: the heap grew by %ld bytes, and resident memory by %ld\n",
                      hc_halo_method_name(method), heap_bytes() - heap,
                      resident_bytes() - resident);
        assert_true(heap_bytes() < heap + SLACK && resident_bytes() < resident + SLACK);
        assert_true(test->job.domain->counts.checked >= 4 * STEPS);
        assert_int_equal(test->job.domain->counts.mismatches, 0);
        hc_test_job_destroy(test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nothing_leaks)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_set_status(failed ? HC_EXIT_CHECK : HC_EXIT_PASS);
    hc_world_stop();
    return failed;
}
