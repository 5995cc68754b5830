// Stepping, with every second booked to the right timer.
#include "app/advance.h"

#include "comm/collective.h"

#include <math.h>

static HC_TIMER(warm_up_timer, "warm-up", NULL, 100);
HC_TIMER(hc_checks_timer, "checks", NULL, 500);

static void count_allocations(hc_job *job, int sign) {
    for (int space = 0; job->warm && space < HC_SPACE_COUNT; space++)
        job->step_allocations[space] +=
            sign * hc_arena_usage_of(job->device->arena[space]).system_allocations;
}

// A step only queues work on a device. Whoever waits next would be charged for it, so with `drain`
// the step waits itself. Doing that every time would leave the device idle between steps.
static bool timed_step(hc_job *job, bool drain, hc_error *error) {
    hc_timer *timer = job->warm ? &hc_step_timer : &warm_up_timer;
    count_allocations(job, -1);
    hc_timer_start(timer);
    const bool ok = hc_model_step(job->model, error);
    if (!ok || job->model->clock.step == job->settings->steps)
        hc_model_settle(job->model);
    else if (drain || !job->warm)
        hc_stream_wait(job->device, HC_STREAM_COMPUTE);
    hc_timer_stop(timer);
    count_allocations(job, 1);
    job->warm = true;
    return ok;
}

bool hc_advance(hc_job *job, hc_monitor *monitor, int64_t until, hc_error *error) {
    bool ok = true;
    for (int64_t step = job->model->clock.step + 1; ok && step <= until; step++) {
        const bool look = monitor && step % job->settings->verify.every == 0;
        ok = timed_step(job, look || step == until, error);
        hc_timer_start(&hc_checks_timer);
        ok = ok && (!monitor || hc_monitor_step(monitor, error)) &&
             (!look || hc_monitor_look(monitor, NULL, error));
        hc_timer_stop(&hc_checks_timer);
    }
    return ok;
}

double hc_seconds_per_step(const hc_job *job) {
    hc_timer_total steps = hc_step_timer.total;
    hc_allreduce(job->domain->comm, &steps.seconds, 1, MPI_DOUBLE, MPI_MAX);
    return steps.calls > 0 ? steps.seconds / (double)steps.calls : NAN;
}
