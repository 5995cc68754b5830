// The run loop, with its timing and its standard checks.
#include "verify/run.h"

#include "comm/collective.h"
#include "grid/team.h"
#include "verify/halo_check.h"

#include <math.h>

static HC_TIMER(halo_check_timer, "halo check", &hc_setup_timer, 50);
static HC_TIMER(warm_up_timer, "warm-up", NULL, 100);
HC_TIMER(hc_checks_timer, "checks", NULL, 500);

// Called with -1 before a step and +1 after it, this adds what the step used to the totals.
static void add_usage(hc_run *run, int sign) {
    const hc_message_counts *sent = &run->model->domain->counts;
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        run->allocations[space] +=
            sign * hc_arena_usage_of(run->model->device->arena[space]).system_allocations;
    run->messages += sign * sent->messages;
    run->bytes += sign * sent->bytes;
    run->bytes_off_node += sign * sent->bytes_off_node;
}

// A step only queues work on a device, and whoever waits next would be charged for that work. So
// with `wait` the step waits itself. Doing that every time would leave the device idle between
// steps.
static double time_step(hc_run *run, hc_timer *timer, bool wait) {
    hc_model *model = run->model;
    hc_timer_start(timer);
    run->solver_failed = !hc_model_step(model, &run->solver_error);
    if (run->solver_failed || model->clock.step == run->last_step)
        hc_model_settle(model);
    else if (wait) // not settled: the tracers' exchange overlaps with the next step
        for (hc_stream stream = 0; stream < HC_STREAM_COUNT; stream++)
            hc_stream_wait(model->device, stream);
    return hc_timer_stop(timer);
}

static bool take_step(hc_run *run, int64_t pause, hc_error *error) {
    const int64_t step = run->model->clock.step + 1;
    if (run->warm) {
        const bool look = run->monitor && run->look_every > 0 && step % run->look_every == 0;
        const bool untimed_work_follows = look || step == pause;
        run->model->quiet_between_steps = untimed_work_follows;
        add_usage(run, -1);
        run->seconds += time_step(run, &hc_step_timer, untimed_work_follows);
        add_usage(run, 1);
        run->steps++;
        if (run->meter)
            hc_meter_poll(run->meter, hc_now());
    } else {
        time_step(run, &warm_up_timer, true);
        run->warm = true;
        hc_meter_start(run->meter, hc_now());
    }
    if (run->solver_failed)
        *error = run->solver_error;
    return !run->solver_failed;
}

typedef struct {
    hc_run *run;
    int64_t pause;
} steps;

static bool take_steps(void *context, hc_error *error) {
    const steps *s = context;
    hc_run *run = s->run;
    bool ok = true;
    while (ok && run->model->clock.step < s->pause) {
        ok = take_step(run, s->pause, error);
        hc_timer_start(&hc_checks_timer);
        ok = ok && (!run->monitor || hc_monitor_step(run->monitor, error));
        hc_timer_stop(&hc_checks_timer);
    }
    return ok;
}

bool hc_run_until(hc_run *run, int64_t pause, hc_error *error) {
    return hc_with_team(run->model->device, take_steps, &(steps){run, pause}, error);
}

double hc_run_seconds_per_step(const hc_run *run) {
    const double seconds = hc_max_over(run->model->domain->comm, run->seconds);
    return run->steps > 0 ? seconds / (double)run->steps : NAN;
}

bool hc_check_halos(hc_model *model, hc_checks *checks) {
    hc_timer_start(&hc_setup_timer);
    hc_timer_start(&halo_check_timer);
    const hc_halo_verdict verdict = hc_halo_check(model->domain, model->plans, model->plan_count);
    hc_timer_stop(&halo_check_timer);
    hc_timer_stop(&hc_setup_timer);
    return hc_halo_verdict_add(checks, "halos", verdict);
}

void hc_run_monitor(hc_run *run, const hc_check_settings *settings) {
    hc_timer_start(&hc_checks_timer);
    run->look_every = settings->every;
    run->monitor =
        hc_monitor_create(run->model, &(hc_monitor_settings){settings->every, run->last_step,
                                                             (uint64_t)settings->seed});
    hc_timer_stop(&hc_checks_timer);
}

void hc_run_meter(hc_run *run, const char *sysfs) {
    run->meter = hc_meter_open(run->model->domain->comm, sysfs, run->model->device->bus_id);
}

void hc_run_end_monitor(hc_run *run, hc_checks *checks) {
    hc_model_settle(run->model);
    if (!run->monitor)
        return;
    hc_monitor_check(run->monitor, checks);
    hc_monitor_destroy(run->monitor);
    run->monitor = NULL;
}

static void check_solver(const hc_run *run, hc_checks *checks) {
    const hc_surface_settings *settings = &run->model->settings.surface;
    const hc_surface *surface = run->model->surface;
    if (hc_has_substeps(&run->model->settings))
        return;
    if (run->solver_failed)
        hc_checks_add(checks, "solver", false, surface->residual, settings->tolerance, "%s",
                      run->solver_error.text);
    else if (!run->warm || settings->fixed_iterations > 0)
        hc_checks_skip(checks, "solver", "no solve had a tolerance");
    else
        hc_checks_add(checks, "solver", true, surface->residual, settings->tolerance,
                      "%d iterations", surface->iterations);
}

// Covers the stamps on all that the ranks have received so far.
static void check_messages(const hc_model *model, hc_checks *checks) {
    const hc_domain *domain = model->domain;
    for (int n = 0; n < model->plan_count; n++)
        hc_halo_settle(model->plans[n]); // a device's last stamps are counted only now
    int64_t counts[2] = {domain->counts.checked, domain->counts.mismatches};
    hc_allreduce(domain->comm, counts, 2, MPI_INT64_T, MPI_SUM);
    hc_error first;
    hc_fail(&first, HC_EXIT_CHECK, "%s", domain->counts.first_mismatch);
    if (!hc_agree(domain->comm, domain->counts.mismatches == 0, &first))
        hc_checks_add(checks, "messages", false, (double)counts[1], 0, "%s", first.text);
    else if (counts[0] > 0 && domain->ranks > 1)
        hc_checks_add(checks, "messages", true, 0, 0, "%lld stamps", (long long)counts[0]);
    else
        hc_checks_skip(checks, "messages", "none was sent");
}

bool hc_run_passes_so_far(const hc_run *run) {
    hc_checks checks = {0};
    hc_timer_start(&hc_checks_timer);
    hc_model_settle(run->model);
    hc_monitor_check(run->monitor, &checks);
    check_messages(run->model, &checks);
    hc_timer_stop(&hc_checks_timer);
    const bool passes = !hc_checks_failure(&checks) && !hc_monitor_has_injected(run->monitor);
    hc_checks_destroy(&checks);
    return passes;
}

void hc_run_finish(hc_run *run, hc_checks *checks) {
    hc_timer_start(&hc_checks_timer);
    run->power = hc_meter_close(run->meter, hc_now());
    run->meter = NULL;
    hc_run_end_monitor(run, checks);
    check_solver(run, checks);
    check_messages(run->model, checks);
    hc_timer_stop(&hc_checks_timer);
}

void hc_check_fault_was_caught(hc_checks *checks, hc_fault fault, const char *why) {
    const bool costs_only_time = fault == HC_FAULT_SLOW_RANK || fault == HC_FAULT_JITTER;
    if (fault != HC_FAULT_NONE && !costs_only_time && !hc_checks_failure(checks))
        hc_checks_add(checks, "injected fault", false, NAN, NAN,
                      "no check caught %s: it had nothing to act on in this run, or %s",
                      hc_fault_names[fault], why);
}
