// halocline suite: runs every problem of a tender in one launch, and writes one report.
#include "app/commands/commands.h"
#include "app/report/report.h"
#include "app/tender/tender.h"
#include "comm/collective.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    const hc_tender *tender;
    hc_settings own; // of the command
    hc_settings settings[HC_FROZEN_PROBLEMS];
    hc_problem problem[HC_FROZEN_PROBLEMS];
    hc_results results;
} suite;

static bool check_precision(const hc_tender *tender, hc_error *error) {
    return strcmp(hc_tender_precision(tender), HC_PRECISION) == 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%.400s, line %d: the precision is %s, and this binary's is %s; build with "
                   "-DHALOCLINE_PRECISION=%s",
                   tender->file, tender->line.precision, hc_tender_precision(tender), HC_PRECISION,
                   hc_tender_precision(tender));
}

static bool check_partition(const hc_job_settings *job, hc_error *error) {
    hc_partition partition;
    const bool ok = hc_partition_create(&partition, &job->model.shape, hc_world_get()->ranks,
                                        hc_model_halo(&job->model), &job->partition, error);
    hc_partition_destroy(&partition);
    return ok;
}

static bool name_problem(const char *name, hc_error *error) {
    const hc_error cause = *error;
    return hc_fail(error, cause.status, "%s: %.900s", name, cause.text);
}

// All problems are laid out first, so that a mistake in the last costs no machine time.
static bool prepare(suite *s, int count, char **arguments, hc_error *error) {
    const hc_tender *tender = s->tender;
    bool ok = check_precision(tender, error) &&
              hc_tender_command_settings(tender, count, arguments, &s->own, error);
    for (int n = 0; ok && n < tender->count; n++)
        ok = hc_tender_settings(tender, n, count, arguments, &s->settings[n], error);
    if (!hc_agree(MPI_COMM_WORLD, ok, error))
        return false;
    for (int n = 0; n < tender->count; n++)
        if (!hc_settings_apply(&s->settings[n], error) ||
            !hc_settings_fit_problem(&s->settings[n], &s->problem[n], error) ||
            !check_partition(&s->settings[n].job, error))
            return name_problem(tender->problem[n].frozen->name, error);
    if (hc_world_get()->nodes < tender->nodes)
        hc_complain("warning", "the tender asks for %d nodes, and this job has %d", tender->nodes,
                    hc_world_get()->nodes);
    // The report is what the vendor hands in, so there always is one, and it replaces no other.
    if (!hc_settings_given(&s->own, "report.file"))
        strftime(s->own.report.file, sizeof s->own.report.file, "suite-%Y%m%d-%H%M%S.json",
                 gmtime(&(time_t){time(NULL)}));
    return true;
}

// Adds the problem's report to the suite's, unless its input is refused.
static bool play(suite *s, int n, hc_error *error) {
    const hc_settings *settings = &s->settings[n];
    hc_results results;
    hc_say("\n");
    hc_world_set_timeout(settings->timeout);
    if (!hc_report_open(&results, "bench", settings, error))
        return false;
    json_t *report = json_incref(results.tree), *tree = s->results.tree;
    const bool played = hc_play_benchmark(settings, &s->problem[n], &results, error);
    const bool ok = hc_report_close(&results, settings, played, error);
    if (ok || error->status != HC_EXIT_INPUT)
        hc_json_append(tree, "problems", "O", report);
    for (const char *const *field =
             (const char *const[]){"machine", "backend", "gpus", "date", NULL};
         *field; field++)
        if (!json_object_get(tree, *field) && json_object_get(report, *field))
            json_object_set(tree, *field, json_object_get(report, *field));
    if (json_object_get(report, "machine")) // the audit wants one, even if an adapter went down
        json_object_set(report, "machine", json_object_get(tree, "machine"));
    json_decref(report);
    hc_timers_clear();
    return ok;
}

// A failed problem does not stop the others, since the vendor has waited for these nodes. The
// error is that of the first failure, unless something stops the suite.
static bool play_all(suite *s, hc_error *error) {
    bool ok = true;
    for (int n = 0; n < s->tender->count; n++) {
        hc_error failure;
        if (!play(s, n, &failure)) {
            const bool stop = hc_world_get()->stopped_by || failure.status == HC_EXIT_INPUT;
            if (ok || stop) {
                *error = failure;
                ok = name_problem(s->problem[n].name, error);
            }
            if (stop)
                break;
        }
        hc_report_refresh(&s->results, &s->own, "the suite has not finished");
    }
    return ok;
}

// The vendor learns now what an audit would object to, apart from a wrong blind answer.
static void conclude(suite *s, bool ok) {
    json_t *tree = s->results.tree;
    const json_t *terms = json_object_get(tree, "tender");
    bool official = ok;
    HC_EACH_ITEM (problem, n, tree, "problems")
        official &= hc_json_is(problem, "official");
    hc_json_add(tree, "{so sb ss}", "score", hc_json_number(hc_suite_score(tree, terms)),
                "official", official, "verdict", ok ? "pass" : "fail");
    json_t *rehearsal = hc_judge_submission(s->tender, terms, tree);
    json_object_set(tree, "objections", json_object_get(rehearsal, "reasons"));
    json_decref(rehearsal);
}

bool hc_suite_command(int count, char **arguments, hc_error *error) {
    hc_tender *tender = hc_tender_load(count, arguments, error);
    suite *s = hc_allocate(1, sizeof *s);
    s->tender = tender;
    bool ok = tender && prepare(s, count - 1, arguments + 1, error) &&
              hc_report_open(&s->results, "suite", &s->own, error);
    if (ok) {
        hc_json_add(s->results.tree, "{so sn sb sb s[]}", "tender", hc_json_tender(tender), "score",
                    "official", false, "interim", false, "problems");
        hc_say_item("report", "%s", *s->own.report.file ? s->own.report.file : "none");
        s->results.show(&s->results);
        ok = play_all(s, error);
        conclude(s, ok);
        ok = hc_report_close(&s->results, &s->own, ok, error);
    }
    free(s);
    free(tender);
    return ok;
}
