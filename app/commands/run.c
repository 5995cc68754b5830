// halocline run: checks the halos, simulates with output and checkpoints, and reports.
#include "app/commands/commands.h"
#include "app/files/files.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "grid/team.h"
#include "verify/roofline/roofline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static HC_TIMER(output_timer, "output", NULL, 510);
static HC_TIMER(checkpoint_timer, "checkpoint", NULL, 520);

enum { STEPS_BETWEEN_PAUSES = 10 }; // at most: how late a signal may be noticed

typedef struct {
    hc_settings settings;
    hc_identity identity;
    hc_results results;
    hc_inputs inputs;
    hc_job job;
    hc_run run;
    hc_output *output; // or NULL
    hc_progress progress;
} simulation;

static bool check_fault_can_act(const hc_job *job, hc_fault fault, hc_error *error) {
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

static void warn_of_changes(const hc_settings *settings, const hc_origin *origin) {
    char *own = hc_settings_text(settings);
    for (hc_change c = {0}; hc_next_change(&c, origin->identity.settings, own,
                                           HC_KEYS_OF_START | HC_KEYS_OF_PHYSICS);) {
        const char *unit = c.key->unit ? c.key->unit : "", *gap = *unit ? " " : "";
        const bool of_file = strcmp(c.key->name, "init.file") == 0; // it still gives the forcing
        if (of_file ? *settings->init.file != '\0' : hc_key_kind(c.key) == HC_KEYS_OF_PHYSICS)
            hc_complain("warning", "%s changes from the checkpoint's %s%s%s to %s%s%s at step %lld",
                        c.key->name, c.before.text, gap, unit, c.after.text, gap, unit,
                        (long long)origin->clock.step);
        else if (!of_file && hc_settings_given(settings, c.key->name))
            hc_complain("warning",
                        "%s = %s has no effect on a restart; the checkpoint's run had %s",
                        c.key->name, c.after.text, c.before.text);
    }
    free(own);
}

static bool start(simulation *s, hc_error *error) {
    hc_settings *settings = &s->settings;
    const hc_origin *origin =
        s->inputs.checkpoint ? hc_checkpoint_origin(s->inputs.checkpoint) : NULL;
    if (!hc_job_start(&s->job, error) ||
        !hc_settings_count_steps(settings, s->job.model->clock, error))
        return false;
    s->run.last_step = settings->steps;
    const long long first = s->job.model->clock.step;
    if (first > settings->steps)
        return hc_fail(error, HC_EXIT_INPUT,
                       "the checkpoint is at step %lld, past time.steps = %lld, which is the step "
                       "number at which to stop; raise it",
                       first, (long long)settings->steps);
    hc_inputs_report(&s->inputs, &s->results);
    hc_json_add(s->results.tree, "{sI}", "first_step", first);
    if (origin) {
        warn_of_changes(settings, origin);
        hc_settings_keep_start(settings, origin->identity.settings);
    }
    s->identity.settings = hc_settings_text(settings);
    hc_report_settings(&s->results, settings);
    hc_print_results(&s->results);

    hc_timer_start(&hc_setup_timer);
    warn_of_instability(s->job.model);
    if (*settings->output.file || *settings->checkpoint.file)
        s->identity.lineage =
            hc_lineage_of(s->job.model, s->identity.settings, settings->verify.inject, origin);
    if (*settings->output.file)
        s->output = hc_output_open(settings->output.file, settings->cf_output, s->job.model,
                                   &s->identity, origin, error);
    s->inputs.files.close(&s->inputs.files); // a new checkpoint may be about to replace one of them
    hc_timer_stop(&hc_setup_timer);
    return s->output || !*settings->output.file;
}

static bool due(int64_t step, int64_t every) {
    return every > 0 && step % every == 0;
}

static int64_t next_pause(const hc_settings *settings, int64_t step) {
    do
        step++;
    while (step < settings->steps && !due(step, STEPS_BETWEEN_PAUSES) &&
           !due(step, settings->output.every) && !due(step, settings->checkpoint.every) &&
           !due(step, settings->report.every));
    return step;
}

// Prints a row of progress and writes a record, as far as each is due.
static bool at_pause(simulation *s, bool last, hc_error *error) {
    const int64_t step = s->job.model->clock.step;
    const bool record =
        s->output && (step == s->progress.first || last || due(step, s->settings.output.every));
    hc_timer_start(&hc_checks_timer);
    int row = last || hc_progress_due(&s->progress, &s->run);
    hc_allreduce(MPI_COMM_WORLD, &row, 1, MPI_INT, MPI_MAX);
    hc_vitals vitals = {0};
    bool ok = !(row || record) || hc_monitor_look(s->run.monitor, &vitals, error);
    hc_timer_stop(&hc_checks_timer);
    if (ok && row)
        hc_progress_show(&s->progress, &s->run, vitals);
    if (ok && record) {
        hc_timer_start(&output_timer);
        ok = hc_output_write(s->output, error);
        hc_timer_stop(&output_timer);
    }
    return ok;
}

static bool write_checkpoint(simulation *s, hc_error *error) {
    hc_timer_start(&checkpoint_timer);
    const bool ok =
        hc_checkpoint_write(s->settings.checkpoint.file, s->job.model, &s->identity, error);
    hc_timer_stop(&checkpoint_timer);
    return ok;
}

// Runs to time.steps, to a signal, or to a checkpoint that would fail its checks.
static bool take_steps(void *context, hc_error *error) {
    simulation *s = context;
    const hc_settings *settings = &s->settings;
    const hc_clock *clock = &s->job.model->clock;
    bool ok = true, last = false;
    for (int64_t pause = clock->step; ok && !last; pause = next_pause(settings, pause)) {
        if (!hc_run_until(&s->run, pause, error))
            return false;
        hc_timer_start(&hc_checks_timer);
        last = pause == settings->steps || !hc_carry_on(error);
        hc_timer_stop(&hc_checks_timer);
        const bool save = !last && *settings->checkpoint.file && pause > s->progress.first &&
                          due(pause, settings->checkpoint.every);
        last = last || (save && !hc_run_passes_so_far(&s->run));
        ok = at_pause(s, last, error) && (!save || last || write_checkpoint(s, error));
    }
    return ok;
}

// Only a state that passes its checks replaces a checkpoint.
static bool simulate(simulation *s, hc_error *error) {
    const hc_settings *settings = &s->settings;
    hc_checks *checks = &s->results.checks;
    hc_model *model = s->job.model;
    hc_run_monitor(&s->run, &settings->verify);
    hc_run_meter(&s->run, s->results.sysfs);
    s->progress = hc_progress_begin(model->clock.step, settings->report.every);
    const bool ok = hc_with_team(model->device, take_steps, s, error);
    if (s->progress.terminal)
        hc_say("\n");
    hc_run_finish(&s->run, checks);
    if (!ok)
        return false;
    hc_check_fault_was_caught(checks, settings->verify.inject,
                              "only a comparison of digests shows it");
    const bool passed = !hc_checks_failure(checks), saved = *settings->checkpoint.file;
    if (passed && !saved && hc_world_get()->stopped_by)
        return hc_fail(error, HC_EXIT_SYSTEM,
                       "%s stopped the run at step %lld; with checkpoint.file it could go on later",
                       hc_world_get()->stopped_by, (long long)model->clock.step);
    if (passed && saved && !write_checkpoint(s, error))
        return false;
    if (!passed && saved)
        hc_complain("note", "step %lld fails a check, so it does not replace checkpoint.file",
                    (long long)model->clock.step);
    hc_json_add(s->results.tree, "{so}", "digest", hc_json_digest(hc_digest(model)));
    return true;
}

// Only a run that passes replaces an earlier output file.
static bool end_output(simulation *s, bool ok, hc_error *error) {
    if (!s->output)
        return ok;
    hc_timer_start(&output_timer);
    if (ok && !hc_checks_failure(&s->results.checks))
        ok = hc_output_finish(s->output, error);
    else
        hc_output_abandon(s->output);
    hc_timer_stop(&output_timer);
    return ok;
}

static bool run_job(simulation *s, hc_error *error) {
    hc_results *results = &s->results;
    hc_model *model = s->job.model;
    s->run = (hc_run){model, s->settings.steps};
    const bool halos_are_right = hc_check_halos(model, &results->checks);
    const bool ok = !halos_are_right || end_output(s, start(s, error) && simulate(s, error), error);
    hc_results_add_usage(results, &s->run);
    const double speed = hc_results_add_speed(results, &s->run);
    hc_results_add_years_per_day(results, &model->settings, speed);
    if (ok && halos_are_right && s->settings.report.roofline)
        hc_results_add_roofline(results, &s->run);
    hc_json_add(results->tree, "{sI so si}", "steps", (json_int_t)model->clock.step, "model_time",
                hc_json_number(model->clock.time), "surface_iterations",
                model->surface->iterations);
    return hc_results_add_checks(results, ok, error);
}

bool hc_run_command(int count, char **arguments, hc_error *error) {
    simulation s = {0};
    if (!hc_settings_load(&s.settings, NULL, count, arguments, error) ||
        !hc_report_open(&s.results, "run", &s.settings, error))
        return false;
    s.job = hc_job_of(&s.settings, &s.inputs);
    const bool ok = hc_job_create(&s.job, MPI_COMM_WORLD, error) &&
                    check_fault_can_act(&s.job, s.settings.verify.inject, error) &&
                    hc_results_add_job(&s.results, &s.job, error) && run_job(&s, error);
    hc_job_destroy(&s.job);
    free(s.identity.settings);
    free(s.identity.lineage);
    return hc_report_close(&s.results, &s.settings, ok, error);
}
