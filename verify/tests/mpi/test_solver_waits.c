// The host waits for the device only where the implicit solver has a message or a decision.
// ranks: 1 2
#include "comm/runtime.h"
#include "memory/backend.h"
#include "physics/surface.h"
#include "verify/tests/support/model.h"
#include "verify/tests/support/world.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum { LEVELS = 3, HALO_EXCHANGES = 4 };

static int waits;

static void count_stream_wait(hc_device *device, hc_stream stream) {
    waits++;
    hc_emulated_driver.wait_for_stream(device, stream);
}

static void count_event_wait(void *event) {
    waits++;
    hc_emulated_driver.wait_for_event(event);
}

// Counts the waits of a second step, and returns its iterations.
static int take_counted_step(const char *keys) {
    hc_test_job *test = hc_test_job_create(
        MPI_COMM_WORLD,
        "device.backend=emulated grid.nx=32 grid.ny=64 grid.nz=2 free_surface.solver=implicit "
        "free_surface.levels=%d %s",
        LEVELS, keys);
    hc_model *model = test->job.model;
    hc_driver counting = hc_emulated_driver;
    counting.wait_for_stream = count_stream_wait;
    counting.wait_for_event = count_event_wait;
    hc_error error;
    assert_true(hc_model_step(model, &error));
    model->device->calls = &counting;
    waits = 0;
    assert_true(hc_model_step(model, &error));
    model->device->calls = &hc_emulated_driver;
    const int iterations = model->surface->iterations;
    hc_test_job_destroy(test);
    return iterations;
}

// Every scatter, reduction and halo exchange has messages. A poll may spare a halo its wait.
static void assert_one_wait_for_each_message(int iterations) {
    const int in_solver = 1 + iterations * (2 * LEVELS - 1 + 2);
    assert_in_range(waits, in_solver, in_solver + HALO_EXCHANGES);
}

static void with_fixed_iterations(void **state) {
    (void)state;
    assert_int_equal(take_counted_step("free_surface.fixed_iterations=8"), 8);
    if (hc_world_get()->ranks == 1)
        assert_int_equal(waits, 2);
    else
        assert_one_wait_for_each_message(8);
}

static void with_a_tolerance(void **state) {
    (void)state;
    const int iterations = take_counted_step("free_surface.tolerance=1e-4");
    assert_true(iterations > 1);
    if (hc_world_get()->ranks == 1)
        assert_int_equal(waits, 1 + iterations);
    else
        assert_one_wait_for_each_message(iterations);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(with_fixed_iterations),
                                       cmocka_unit_test(with_a_tolerance)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_set_status(failed ? HC_EXIT_CHECK : HC_EXIT_PASS);
    hc_world_stop();
    return failed;
}
