// Timers, and the trace that they feed.
#include "memory/timer.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static HC_TIMER(kernel_timer, "kernel", &hc_step_timer, 205);
static HC_TIMER(pack_timer, "halo pack", &hc_step_timer, 206);

static void time_kernel(void) {
    hc_timer_start(&kernel_timer);
    assert_string_equal(hc_current_phase(), "kernel");
    for (const double end = hc_now() + 1e-3; hc_now() < end;)
        continue;
    hc_timer_stop(&kernel_timer);
    hc_timer_add_work(&kernel_timer, 8, 3);
}

static void parts_count_once_and_only_within_a_step(void **state) {
    (void)state;
    time_kernel();
    const double start = hc_now();
    hc_timer_start(&hc_step_timer);
    hc_timer_start(&kernel_timer);
    time_kernel();
    time_kernel();
    hc_timer_stop(&kernel_timer);
    hc_timer_start(NULL);
    assert_string_equal(hc_current_phase(), "step");
    hc_timer_stop(NULL);
    hc_timer_stop(&hc_step_timer);
    const hc_timer_total part = kernel_timer.total;
    assert_true(part.calls == 1 && part.bytes == 16 && part.flops == 6);
    assert_true(part.seconds >= 1.99e-3 && part.seconds <= hc_now() - start);
    assert_string_equal(hc_current_phase(), "untimed");
}

static void timers_are_listed_by_row(void **state) {
    (void)state;
    assert_ptr_equal(hc_first_timer(), &hc_setup_timer);
    assert_ptr_equal(hc_step_timer.next, &kernel_timer);
    assert_ptr_equal(kernel_timer.next, &pack_timer);
}

static void the_trace_is_bounded_and_shows_work_when_it_runs(void **state) {
    (void)state;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = HC_BACKEND_EMULATED;
    hc_error error;
    hc_device *device = hc_device_open(&settings, &error);
    char from = 1, to = 0;
    hc_trace_start(3);
    hc_timer_start(&hc_step_timer);
    hc_timer_start(&pack_timer);
    hc_device_copy(device, HC_STREAM_HALO, &to, &from, 1);
    hc_timer_stop(&pack_timer);
    for (int n = 0; n < 5; n++)
        hc_trace_message(HC_ROW_SEND, "a name of far more than thirty-one letters", 4, 800, 1);
    hc_timer_stop(&hc_step_timer);
    hc_device_close(device);

    const hc_trace trace = hc_trace_stop();
    const hc_span *work = &trace.span[0], *launch = &trace.span[1], *message = &trace.span[2];
    assert_true(trace.count == 3 && trace.dropped == 5);
    assert_true(work->row == HC_ROW_STREAM + HC_STREAM_HALO && launch->row == HC_ROW_HOST);
    assert_string_equal(work->name, "halo pack");
    assert_true(launch->end <= work->start && work->start <= work->end);
    assert_true(message->peer == 4 && message->bytes == 800 && strlen(message->name) == 31);
    free(trace.span);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_count_once_and_only_within_a_step),
        cmocka_unit_test(timers_are_listed_by_row),
        cmocka_unit_test(the_trace_is_bounded_and_shows_work_when_it_runs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
