// halocline bench: repeats a problem, and gives a score only if every round was right to the bit.
#include "app/commands/commands.h"
#include "app/report/report.h"

#include <math.h>

typedef struct {
    const hc_settings *settings;
    const hc_results *results;
    hc_watch watch;
} watcher;

static void show_progress(void *context) {
    watcher *w = context;
    hc_report_refresh(w->results, w->settings, "the benchmark has not finished");
    hc_print_latest(w->results->tree, &w->watch);
}

bool hc_play_benchmark(const hc_settings *settings, const hc_problem *problem, hc_results *results,
                       hc_error *error) {
    const double duration = problem->settings.duration > 0 ? problem->settings.duration : INFINITY;
    hc_bench bench = {.problem = problem,
                      .job = {&settings->job, hc_problem_scene(problem)},
                      .verify = settings->verify,
                      .roofline = settings->report.roofline,
                      .results = results,
                      .watcher = show_progress,
                      .watcher_context = &(watcher){settings, results},
                      .watch_every = fmin(fmax(duration / 12, 2), 10)};
    bool ok = hc_bench_begin(&bench, error);
    while (ok && hc_bench_goes_on(&bench))
        ok = hc_bench_round(&bench, error);
    return hc_bench_end(&bench, ok, error);
}

bool hc_bench_command(int count, char **arguments, hc_error *error) {
    hc_settings settings;
    hc_problem problem;
    hc_results results;
    if (!hc_settings_load(&settings, "bench-eddies", count, arguments, error) ||
        !hc_settings_fit_problem(&settings, &problem, error) ||
        !hc_report_open(&results, "bench", &settings, error))
        return false;
    const bool ok = hc_play_benchmark(&settings, &problem, &results, error);
    return hc_report_close(&results, &settings, ok, error);
}
