// halocline run: checks the halos, simulates, checks conservation, and reports.
#include "app/commands/commands.h"
#include "app/report/console.h"
#include "app/report/report.h"
#include "app/report/roofline.h"
#include "app/simulate.h"
#include "comm/collective.h"
#include "physics/stability.h"
#include "verify/digest.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    hc_job job;
    hc_report report;
    hc_checks checks;
    hc_output *output;
    char *settings_text;
    bool finished; // it has a final state
} run_state;

static bool check_fault_can_act(const hc_job *job, hc_error *error) {
    const hc_fault fault = job->settings->verify.inject;
    if (fault == HC_FAULT_SKIP_SYNC && job->device->settings.backend == HC_BACKEND_CPU)
        return hc_fail(error, HC_EXIT_INPUT,
                       "the fault skip_sync cannot act on the CPU, where no work is queued; add "
                       "device.backend=emulated");
    if ((fault == HC_FAULT_SKIP_SYNC || fault == HC_FAULT_LOCAL_WRAP) && job->domain->ranks == 1)
        return hc_fail(error, HC_EXIT_INPUT,
                       "the fault %s cannot act without messages; use two ranks or more",
                       hc_fault_names[fault]);
    return true;
}

// A run with a deliberate error in it never passes, even if the error slips through.
static void check_fault_was_caught(run_state *run) {
    const hc_fault fault = run->job.settings->verify.inject;
    if (fault != HC_FAULT_NONE && fault != HC_FAULT_SLOW_RANK && !hc_checks_failure(&run->checks))
        hc_checks_add(&run->checks, "injected fault", false, NAN, NAN,
                      "no check caught %s: it had nothing to act on in this run, or only a "
                      "comparison of digests shows it",
                      hc_fault_names[fault]);
}

// Two digits, rounded down.
static double round_down(double seconds) {
    const double unit = pow(10, floor(log10(seconds)) - 1);
    return floor(seconds / unit) * unit;
}

static void warn_of_instability(hc_model *model) {
    const hc_stability stability = hc_stability_of(model);
    for (int n = 0; n < HC_STABILITY_NUMBERS; n++) {
        const hc_stability_number *number = &stability.number[n];
        if (number->value > number->limit)
            hc_complain("warning",
                        "time.dt = %g s may be unstable: the %s number is %.3g, over its limit of "
                        "%g; time.dt = %g would do",
                        model->settings.dt, number->name, number->value, number->limit,
                        round_down(stability.safe_dt));
    }
    if (stability.inverted)
        hc_complain("warning",
                    "dense water lies on light at cell i=%d j=%d k=%d, which a hydrostatic model "
                    "cannot overturn; closure.vertical=richardson with closure.convective_mixing "
                    "would mix it",
                    stability.i, stability.j, stability.k);
}

// A dataset with a misspelt name is passed over, and only this list shows it.
static void announce_initial_file(const hc_job *job) {
    char names[400];
    hc_initial_list(job->initial, names, sizeof names);
    hc_say_item("start", "from %s, which gives %s", job->settings->init.file, names);
}

static bool announce_start(run_state *run, const hc_origin *origin, hc_error *error) {
    const hc_settings *settings = run->job.settings;
    const int64_t first = run->job.model->clock.step, steps = settings->steps - first;
    if (steps < 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "the checkpoint is at step %lld, past time.steps = %lld, which is the step "
                       "number at which to stop; raise it",
                       (long long)first, (long long)settings->steps);
    if (origin)
        hc_say_item("restart", "from step %lld of %s", (long long)first, settings->init.restart);
    else if (*settings->init.file)
        announce_initial_file(&run->job);
    hc_say_item("time", "%lld steps of %g s, or %s", (long long)steps, settings->model.dt,
                hc_seconds_text((double)steps * settings->model.dt).text);
    if (origin && origin->dt != settings->model.dt)
        hc_complain("warning", "time.dt changes from the checkpoint's %g s to %g s at step %lld",
                    origin->dt, settings->model.dt, (long long)first);
    hc_report_set(&run->report, "first_step", json_integer(first));
    return true;
}

static bool start(run_state *run, hc_error *error) {
    hc_job *job = &run->job;
    const hc_origin *origin = job->checkpoint ? hc_checkpoint_origin(job->checkpoint) : NULL;
    if (!hc_job_start(job, error) || !announce_start(run, origin, error))
        return false;
    hc_timer_start(&hc_setup_timer);
    warn_of_instability(job->model);
    const char *path = job->settings->output.file;
    if (*path)
        run->output = hc_output_open(path, job->model, run->settings_text, origin, error);
    hc_job_close_files(job);
    hc_timer_stop(&hc_setup_timer);
    return run->output || !*path;
}

static void check_solver(run_state *run, bool ok, const hc_error *error) {
    const hc_surface_settings *settings = &run->job.settings->model.surface;
    const hc_surface *surface = run->job.model->surface;
    if (settings->method != HC_SURFACE_IMPLICIT)
        return;
    if (!run->job.warm || settings->fixed_iterations > 0)
        hc_checks_skip(&run->checks, "solver", "no solve had a tolerance");
    else if (!ok && !(surface->residual <= settings->tolerance))
        hc_checks_add(&run->checks, "solver", false, surface->residual, settings->tolerance, "%s",
                      error->text);
    else
        hc_checks_add(&run->checks, "solver", true, surface->residual, settings->tolerance,
                      "%d iterations", surface->iterations);
}

static bool simulate(run_state *run, hc_error *error) {
    hc_job *job = &run->job;
    const hc_settings *settings = job->settings;
    const hc_monitor_settings watch = {settings->verify.every, settings->steps,
                                       (uint64_t)settings->verify.seed};
    hc_timer_start(&hc_checks_timer);
    hc_monitor *monitor = hc_monitor_create(job->model, &watch);
    hc_timer_stop(&hc_checks_timer);

    run->finished = hc_simulate(job, monitor, run->output, run->settings_text, error);

    hc_timer_start(&hc_checks_timer);
    hc_model_settle(job->model);
    hc_monitor_finish(monitor, &run->checks);
    hc_monitor_destroy(monitor);
    check_solver(run, run->finished, error);
    hc_job_check_messages(job, &run->checks);
    if (run->finished)
        check_fault_was_caught(run);
    hc_timer_stop(&hc_checks_timer);
    return run->finished;
}

// Only a run that passes replaces an earlier output file.
static bool end_output(run_state *run, bool ok, hc_error *error) {
    if (!run->output)
        return ok;
    hc_timer_start(&hc_output_timer);
    if (ok && !hc_checks_failure(&run->checks))
        ok = hc_output_finish(run->output, error);
    else
        hc_output_abandon(run->output);
    hc_timer_stop(&hc_output_timer);
    return ok;
}

// Returns the figure of merit, or NaN.
static double report_result(run_state *run) {
    const hc_settings *settings = run->job.settings;
    const hc_shape *shape = &settings->model.shape;
    const hc_clock *clock = &run->job.model->clock;
    const double seconds = hc_seconds_per_step(&run->job);
    hc_report *report = &run->report;
    hc_report_set(report, "steps", json_integer(clock->step));
    hc_report_set(report, "model_time", hc_json_number(clock->time));
    hc_report_set(report, "seconds_per_step", hc_json_number(seconds));
    hc_report_set(report, "surface_iterations", json_integer(run->job.model->surface->iterations));
    if (!run->finished)
        return NAN;
    hc_report_set(report, "stopped_by_signal", json_boolean(clock->step < settings->steps));
    if (clock->step < settings->steps)
        hc_say("stopped by a signal at step %lld; init.restart continues from the checkpoint\n",
               (long long)clock->step);
    hc_report_digest(report, "digest", hc_digest(run->job.model));
    return (double)shape->nx * shape->ny * shape->nz / seconds;
}

static bool run_job(run_state *run, double *merit, hc_error *error) {
    hc_report_job(&run->report, &run->job);
    bool ok =
        !hc_job_check_halos(&run->job, &run->checks) || (start(run, error) && simulate(run, error));
    ok = end_output(run, ok, error);
    if (!ok && error->status == HC_EXIT_INPUT)
        return false;
    hc_report_timers(&run->report);
    hc_report_arenas(&run->report, &run->job);
    if (ok && run->finished && run->job.settings->report.roofline)
        hc_report_roofline(&run->report, &run->job, hc_seconds_per_step(&run->job));
    hc_error later; // the first failure is the one to tell of
    ok = hc_report_checks(&run->report, &run->checks, false, ok ? error : &later) && ok;
    *merit = report_result(run);
    return ok;
}

bool hc_run_command(int count, char **arguments, hc_error *error) {
    hc_catch_stop_signals();
    hc_settings settings;
    run_state run = {0};
    if (!hc_settings_load(&settings, NULL, count, arguments, error) ||
        !hc_report_open(&run.report, "run", &settings, error))
        return false;
    run.settings_text = hc_settings_text(&settings);
    double merit = NAN;
    const bool ok = hc_job_create(&run.job, &settings, MPI_COMM_WORLD, NULL, error) &&
                    check_fault_can_act(&run.job, error) && run_job(&run, &merit, error);
    hc_job_destroy(&run.job);
    hc_checks_destroy(&run.checks);
    free(run.settings_text);
    return hc_report_close(&run.report, ok, merit, error);
}
