// halocline bench: repeats a problem, and gives a score only if every round was right to the bit.
#include "app/commands/commands.h"
#include "app/report/report.h"

enum { SECONDS_BETWEEN_ROWS = 30 };

bool hc_play_benchmark(const hc_settings *settings, const hc_problem *problem, hc_results *results,
                       hc_error *error) {
    hc_bench bench = {.problem = problem,
                      .job = {&settings->job, hc_problem_scene(problem)},
                      .verify = settings->verify,
                      .roofline = settings->report.roofline,
                      .results = results};
    bool ok = hc_bench_begin(&bench, error);
    double shown = 0;
    while (ok && hc_bench_goes_on(&bench)) {
        ok = hc_bench_round(&bench, error);
        if (bench.elapsed >= shown + SECONDS_BETWEEN_ROWS) {
            shown = bench.elapsed;
            hc_say_item("round", "%lld after %s", (long long)bench.rounds,
                        hc_seconds_text(shown).text);
        }
    }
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
