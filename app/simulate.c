// What happens in the pauses between steps, and when the next pause is.
#include "app/simulate.h"

#include "app/report/progress.h"
#include "comm/collective.h"

#include <signal.h>

enum { STEPS_BETWEEN_PAUSES = 10 }; // at most: how late a signal may be noticed

HC_TIMER(hc_output_timer, "output", NULL, 510);
static HC_TIMER(checkpoint_timer, "checkpoint", NULL, 520);

static volatile sig_atomic_t signalled;

static void note_signal(int number) {
    signalled = number;
}

void hc_catch_stop_signals(void) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGUSR1, &action, NULL);
}

typedef struct {
    hc_job *job;
    hc_monitor *monitor;
    hc_output *output;
    const char *settings;
    hc_progress progress;
    int signal; // that ended it, or 0
} simulation;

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

static bool write_files(simulation *run, bool record, bool checkpoint, hc_error *error) {
    bool ok = true;
    if (record) {
        hc_timer_start(&hc_output_timer);
        ok = hc_output_write(run->output, error);
        hc_timer_stop(&hc_output_timer);
    }
    if (ok && checkpoint) {
        hc_timer_start(&checkpoint_timer);
        ok = hc_checkpoint_write(run->job->settings->checkpoint.file, run->job->model,
                                 run->settings, error);
        hc_timer_stop(&checkpoint_timer);
    }
    return ok;
}

// The state is looked at before it is written, so that a blow-up never replaces a good checkpoint.
static bool pause_at(simulation *run, const hc_clock *clock, hc_error *error) {
    const hc_settings *settings = run->job->settings;
    const int64_t step = clock->step;
    hc_timer_start(&hc_checks_timer);
    int wishes[2] = {signalled, hc_progress_due(&run->progress, step)};
    hc_allreduce(run->job->domain->comm, wishes, 2, MPI_INT, MPI_MAX);
    run->signal = step < settings->steps ? wishes[0] : 0;

    const bool first = step == run->progress.first, last = step == settings->steps || run->signal;
    const bool row = wishes[1] || last;
    const bool record = run->output && (first || last || due(step, settings->output.every));
    const bool checkpoint =
        *settings->checkpoint.file && (last || (!first && due(step, settings->checkpoint.every)));
    hc_vitals vitals = {0};
    const bool ok = !(row || record || checkpoint) || hc_monitor_look(run->monitor, &vitals, error);
    hc_timer_stop(&hc_checks_timer);
    if (ok && row)
        hc_progress_show(&run->progress, clock, vitals);
    return ok && write_files(run, record, checkpoint, error);
}

bool hc_simulate(hc_job *job, hc_monitor *monitor, hc_output *output, const char *settings,
                 hc_error *error) {
    const hc_clock *clock = &job->model->clock;
    const int64_t last = job->settings->steps;
    simulation run = {job, monitor, output, settings,
                      hc_progress_begin(clock->step, last, job->settings->report.every)};
    bool ok = pause_at(&run, clock, error);
    while (ok && !run.signal && clock->step < last)
        ok = hc_advance(job, monitor, next_pause(job->settings, clock->step), error) &&
             pause_at(&run, clock, error);
    hc_progress_end(&run.progress);
    if (ok && run.signal && !*job->settings->checkpoint.file)
        return hc_fail(error, HC_EXIT_SYSTEM,
                       "%s stopped the run at step %lld; with checkpoint.file it could go on later",
                       run.signal == SIGTERM ? "SIGTERM" : "SIGUSR1", (long long)clock->step);
    return ok;
}
