// The beginning and the end of a benchmark: its problem, its verdict, and the run rules.
#include "verify/bench/bench.h"

#include "comm/collective.h"
#include "verify/roofline/roofline.h"

#include <math.h>
#include <stdlib.h>

static void add_problem(json_t *tree, const hc_problem *problem) {
    const hc_shape *patch = &problem->patch.shape;
    hc_json_add(tree, "{so si ss s[ii] s[iii] sI}", "problem", hc_json_text(problem->name),
                "revision", problem->revision, "size", problem->size, "copies", problem->across,
                problem->up, "patch", patch->nx, patch->ny, patch->nz, "steps",
                (json_int_t)problem->steps);
    hc_json_add(tree, "{sb sb sb}", "blind", problem->blind, "official", false, "interim", false);
}

// Copies that agree only with each other prove nothing without an audit. So no machine time is
// spent on them, unless the user asks for that.
static bool has_reference(hc_bench *bench, hc_error *error) {
    hc_checks *checks = &bench->results->checks;
    if (bench->problem->expected.has_digest || bench->problem->recording || bench->problem->blind)
        return true;
    hc_checks_skip(checks, "reference", "there is none");
    hc_checks_add(checks, "required checks", false, NAN, NAN,
                  "\"reference\" cannot run: make one with bench.copies=1x1 bench.expect=new, and "
                  "give what that prints as bench.expect. Or run with bench.expect=blind");
    return hc_results_add_checks(bench->results, true, error);
}

// A stacked problem measures the network only if each rank's neighbours are on other nodes. The
// other problems are fastest in the launcher's order, so one launch could not suit both.
static bool create_job(hc_bench *bench, hc_error *error) {
    if (!bench->problem->stacked)
        return hc_job_create(&bench->job, MPI_COMM_WORLD, error);
    MPI_Comm dealt = hc_deal_over_nodes();
    const bool ok = hc_job_create(&bench->job, dealt, error);
    hc_comm_free(&dealt);
    return ok;
}

bool hc_bench_begin(hc_bench *bench, hc_error *error) {
    hc_results *results = bench->results;
    add_problem(results->tree, bench->problem);
    hc_bench_add_rates(bench, NAN);
    results->show(results);
    if (!has_reference(bench, error) || !create_job(bench, error) ||
        !hc_results_add_job(results, &bench->job, error))
        return false;
    hc_results_add_provenance(results);
    bench->run = (hc_run){bench->job.model, bench->problem->steps};
    hc_run_meter(&bench->run, results->sysfs);
    hc_check_halos(bench->job.model,
                   &results->checks); // even if it fails, a round finds the suspects
    return hc_bench_prepare_rounds(bench, error);
}

static void require(hc_checks *checks, const char *name) {
    const hc_check *check = hc_checks_find(checks, name);
    if ((!check || check->status != HC_CHECK_PASS) && !hc_checks_failure(checks))
        hc_checks_add(checks, "required checks", false, NAN, NAN, "\"%s\" did not run", name);
}

static void judge_complete_run(hc_bench *bench, bool ok, double score) {
    hc_checks *checks = &bench->results->checks;
    const double least = bench->problem->settings.min_score;
    require(checks, "halos");
    require(checks, "no blow-up");
    if (bench->job.domain->ranks > 1)
        require(checks, "messages");
    if (!bench->problem->recording && !bench->problem->blind)
        require(checks, "reference");
    hc_check_fault_was_caught(checks, bench->verify.inject, "no reference could show it");
    if (!ok || hc_checks_failure(checks))
        return;
    hc_bench_add_rates(bench, score);
    if (least > 0)
        hc_checks_add(checks, "score", score >= least, score, least, "%s",
                      score >= least ? "it meets bench.min_score"
                                     : "the score is under the floor that bench.min_score sets");
}

static bool judge(hc_bench *bench, bool ok, hc_error *error) {
    hc_results *results = bench->results;
    hc_checks *checks = &results->checks;
    const bool stopped = hc_world_get()->stopped_by;
    const double score = hc_results_add_speed(results, &bench->run);
    hc_run_finish(&bench->run, checks);
    hc_checks_drop_if_not_run(checks, "solver"); // a benchmark's solves never have a tolerance
    const uint64_t digest = hc_digest(bench->job.model);
    hc_results_add_usage(results, &bench->run);
    if (ok && bench->roofline)
        hc_results_add_roofline(results, &bench->run);
    hc_series_report(&bench->series, bench->job.model, results->tree);
    if (bench->rounds > 0)
        hc_bench_judge_rounds(bench);
    if (!stopped)
        judge_complete_run(bench, ok, score);
    ok = hc_results_add_checks(results, ok || stopped, error) && ok; // a failed check comes first
    if (bench->rounds > 0)
        hc_bench_add_figures(bench, ok);
    if (ok || !(stopped || bench->problem->recording))
        hc_json_add(results->tree, "{so so}", "digest", hc_json_digest(digest), "digest_checksum",
                    hc_json_digest(hc_digest_checksum(digest, bench->first.digest)));
    return ok;
}

// Whether each rank holds one copy, and spans the grid from west to east.
static bool is_stacked(const hc_problem *problem, const hc_domain *domain) {
    return domain && domain->partition.px == 1 && domain->ranks == problem->up &&
           hc_partition_narrowest(&domain->partition) == problem->patch.shape.ny;
}

// Adds whether the run rules held, as far as the program can tell, and if not, why.
static void apply_run_rules(const hc_bench *bench, bool passed) {
    const hc_problem *problem = bench->problem;
    const hc_job_settings *settings = bench->job.settings;
    const struct {
        bool broken;
        const char *reason;
    } rules[] = {
        {!passed, hc_world_get()->stopped_by ? "a signal stopped the run" : HC_FAILED_REASON},
        {problem->revision == 0, "the settings are not those of a frozen problem"},
        {!problem->expected.has_digest,
         problem->blind ? HC_BLIND_REASON : "there was no reference to compare with"},
        {problem->overruled, "bench.expect contradicts the built-in reference"},
        {problem->settings.fresh_noise, "rounds with fresh noise have no reference"},
        {bench->elapsed < HC_OFFICIAL_SECONDS, HC_SHORT_REASON},
        {bench->verify.inject != HC_FAULT_NONE, "a fault was injected"},
        {settings->device.backend == HC_BACKEND_EMULATED, "the device was emulated"},
        {hc_gpu_is_stand_in(), "the GPU's runtime was a stand-in"},
        {hc_link_is_simulated(&settings->comm), "the link was simulated"},
        {problem->stacked && !is_stacked(problem, bench->job.domain),
         "this problem needs two ranks or more, with one copy each, stacked in y"},
    };
    json_t *reasons = json_array();
    for (size_t n = 0; n < sizeof rules / sizeof *rules; n++)
        if (rules[n].broken)
            json_array_append_new(reasons, json_string(rules[n].reason));
    hc_json_add(bench->results->tree, "{sb so}", "official", json_array_size(reasons) == 0,
                "unofficial_reasons", reasons);
}

bool hc_bench_end(hc_bench *bench, bool ok, hc_error *error) {
    hc_json_add(bench->results->tree, "{s[]}", "suspects");
    if (bench->run.model) {
        ok = judge(bench, ok, error);
        hc_words_destroy(&bench->trail);
        hc_words_destroy(&bench->first_trail);
        hc_field_destroy(bench->job.device, &bench->start);
        free(bench->step_seconds);
    }
    apply_run_rules(bench, ok);
    hc_job_destroy(&bench->job);
    return ok;
}
