// halocline bench: repeats a problem, and gives a score only if every round was right to the bit.
#include "app/advance.h"
#include "app/bench/summary.h"
#include "app/commands/commands.h"
#include "app/report/console.h"
#include "app/report/roofline.h"
#include "comm/runtime.h"
#include "verify/digest.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_SECONDS = 10, SECONDS_BETWEEN_ROWS = 30 };

typedef struct {
    hc_settings settings;
    hc_problem problem;
    hc_job job;
    hc_rounds rounds;
    hc_report report;
    hc_checks checks;
    double score;
} benchmark;

// With both keys given, both must be reached.
static bool long_enough(const benchmark *b) {
    const hc_settings *settings = &b->settings;
    const bool open = !hc_settings_given(settings, "bench.rounds") &&
                      !hc_settings_given(settings, "bench.duration") && !b->problem.recording;
    return b->rounds.count >= settings->bench.rounds &&
           b->rounds.elapsed >= (open ? DEFAULT_SECONDS : settings->bench.duration);
}

static bool repeat(benchmark *b, hc_error *error) {
    hc_rounds *rounds = &b->rounds;
    double shown = 0;
    do {
        if (!hc_rounds_next(rounds, &b->checks, error))
            return false;
        if (rounds->elapsed >= shown + SECONDS_BETWEEN_ROWS) {
            shown = rounds->elapsed;
            hc_say_item("round", "%lld after %s", (long long)rounds->count,
                        hc_seconds_text(shown).text);
        }
    } while (hc_rounds_sound(rounds) && !hc_checks_failure(&b->checks) && !long_enough(b));
    return true;
}

static void require(hc_checks *checks, const char *name) {
    for (int n = 0; n < checks->count; n++)
        if (strcmp(checks->check[n].name, name) == 0 && checks->check[n].status == HC_CHECK_PASS)
            return;
    if (!hc_checks_failure(checks))
        hc_checks_add(checks, "required checks", false, NAN, NAN, "\"%s\" did not run", name);
}

static void judge(benchmark *b) {
    hc_checks *checks = &b->checks;
    const hc_fault fault = b->settings.verify.inject;
    const double least = b->settings.bench.min_score;
    require(checks, "halos");
    require(checks, "no blow-up");
    if (b->job.domain->ranks > 1)
        require(checks, "messages");
    if (!b->problem.recording)
        require(checks, "reference");
    if (fault != HC_FAULT_NONE && fault != HC_FAULT_SLOW_RANK && !hc_checks_failure(checks))
        hc_checks_add(checks, "injected fault", false, NAN, NAN,
                      "%s had nothing to act on in this run, or no reference could show it",
                      hc_fault_names[fault]);
    if (least > 0 && !hc_checks_failure(checks))
        hc_checks_add(checks, "score", b->score >= least, b->score, least, "%s",
                      b->score >= least ? "it meets bench.min_score"
                                        : "the score is under the floor that bench.min_score sets");
}

static bool measure(benchmark *b, hc_error *error) {
    hc_report *report = &b->report;
    hc_job *job = &b->job;
    hc_report_job(report, job);
    hc_report_provenance(report, job);
    hc_job_check_halos(job, &b->checks); // a round follows even a failure, to find the suspects
    bool ok = hc_rounds_create(&b->rounds, job, &b->problem, error) && repeat(b, error);

    const hc_shape *shape = &b->settings.model.shape;
    const double seconds = hc_seconds_per_step(job);
    b->score = (double)shape->nx * shape->ny * shape->nz / seconds;
    hc_report_set(report, "seconds_per_step", hc_json_number(seconds));
    hc_timer_start(&hc_checks_timer);
    const uint64_t digest = hc_digest(job->model);
    hc_job_check_messages(job, &b->checks);
    hc_timer_stop(&hc_checks_timer);
    if (b->rounds.count > 0)
        hc_rounds_judge(&b->rounds, &b->checks);
    judge(b);

    hc_report_timers(report);
    hc_report_arenas(report, job);
    if (ok && b->settings.report.roofline)
        hc_report_roofline(report, job, seconds);
    hc_error later; // the first failure is the one to tell of
    ok = hc_report_checks(report, &b->checks, false, ok ? error : &later) && ok;
    if (b->rounds.count > 0)
        hc_report_rounds(report, &b->rounds);
    hc_report_digest(report, "digest", digest);
    hc_report_suspects(report, &b->rounds);
    return ok;
}

// Copies that agree only with each other prove nothing, so no machine time is spent on them.
static bool has_reference(benchmark *b, hc_error *error) {
    if (b->problem.expected.has_digest || b->problem.recording)
        return true;
    hc_checks_skip(&b->checks, "reference", "there is none");
    hc_checks_add(&b->checks, "required checks", false, NAN, NAN,
                  "\"reference\" cannot run: make one with bench.copies=1x1 bench.expect=new, and "
                  "give what that prints as bench.expect");
    return hc_report_checks(&b->report, &b->checks, false, error);
}

bool hc_bench_command(int count, char **arguments, hc_error *error) {
    benchmark b = {0};
    if (!hc_settings_load(&b.settings, "bench-eddies", count, arguments, error) ||
        !hc_problem_lay_out(&b.problem, &b.settings, hc_world_get()->ranks, error) ||
        !hc_report_open(&b.report, "bench", &b.settings, error))
        return false;
    hc_report_problem(&b.report, &b.problem);
    const hc_scene scene = hc_problem_scene(&b.problem);
    const bool ok = has_reference(&b, error) &&
                    hc_job_create(&b.job, &b.settings, MPI_COMM_WORLD, &scene, error) &&
                    measure(&b, error);
    if (ok || error->status != HC_EXIT_INPUT)
        hc_report_official(&b.report, &b.problem, &b.rounds, ok);
    hc_rounds_destroy(&b.rounds);
    hc_job_destroy(&b.job);
    hc_checks_destroy(&b.checks);
    return hc_report_close(&b.report, ok, b.score, error);
}
