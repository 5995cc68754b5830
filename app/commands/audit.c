// halocline audit: computes a tender's answers, holds each submission to it, and ranks them.
#include "app/commands/commands.h"
#include "app/files/replace.h"
#include "app/report/report.h"
#include "app/tender/tender.h"
#include "comm/collective.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const hc_tender *tender;
    int key_count, file_count;
    char **keys, **files;
    json_t *reports; // on rank 0: for each file its report, or as text why it has none
    hc_settings own;
    hc_results results;
} audit;

// Only rank 0 need see the files, so its view decides which arguments are keys.
static void sort_arguments(audit *a, int count, char **arguments) {
    a->keys = (char **)hc_allocate(2 * (size_t)count + 1, sizeof(char *));
    a->files = a->keys + count;
    for (int n = 0; n < count; n++) {
        bool is_file = !strchr(arguments[n], '=') || access(arguments[n], F_OK) == 0;
        hc_broadcast(MPI_COMM_WORLD, &is_file, sizeof is_file, 0);
        if (is_file)
            a->files[a->file_count++] = arguments[n];
        else
            a->keys[a->key_count++] = arguments[n];
    }
}

static bool check_keys(audit *a, hc_error *error) {
    if (!hc_tender_command_settings(a->tender, a->key_count, a->keys, &a->own, error))
        return false;
    for (int n = 0; n < a->key_count; n++)
        if (strncasecmp(a->keys[n], "bench", strlen("bench")) == 0)
            return hc_fail(error, HC_EXIT_INPUT, "an audit takes %.60s only from the tender",
                           a->keys[n]);
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++)
        if (!key->same_answer && hc_settings_given(&a->own, key->name))
            return hc_fail(error, HC_EXIT_INPUT, "%s would change the answers; drop it", key->name);
    return a->file_count > 0 ||
           hc_fail(error, HC_EXIT_INPUT, "after the tender, name the reports of `halocline suite`");
}

// A file that is not there is the buyer's mistake. One that is no report is the vendor's, and must
// not keep the others from their verdicts.
static bool read_report(audit *a, const char *path, hc_error *error) {
    struct stat status;
    if (access(path, R_OK) != 0 || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return hc_fail(error, HC_EXIT_INPUT, "cannot read the report %.400s: %s", path,
                       strerror(access(path, R_OK) != 0 ? errno : EISDIR));
    const char *const written[][2] = {{"report.file", a->own.report.file},
                                      {"trace.file", a->own.trace.file}};
    for (size_t n = 0; n < sizeof written / sizeof *written; n++)
        if (*written[n][1] && hc_same_file(path, written[n][1]))
            return hc_fail(error, HC_EXIT_INPUT, "%s would replace the submission %.400s",
                           written[n][0], path);
    hc_error cause = {.text = "it is not a report of `halocline suite`"};
    json_t *report = hc_report_read(path, &cause);
    const bool is_suite =
        hc_json_says(report, "command", "suite") && json_object_get(report, "problems");
    json_array_append_new(a->reports, is_suite ? json_incref(report) : hc_json_text(cause.text));
    json_decref(report);
    const char *precision = hc_tender_precision(a->tender);
    return strcmp(precision, HC_PRECISION) == 0 ||
           !hc_json_says(json_array_get(a->reports, json_array_size(a->reports) - 1), "precision",
                         precision) ||
           hc_fail(
               error, HC_EXIT_INPUT,
               "%.400s, line %d: this binary cannot compute answers in %s precision; build with "
               "-DHALOCLINE_PRECISION=%s",
               a->tender->file, a->tender->line.precision, precision, precision);
}

static bool read_reports(audit *a, hc_error *error) {
    bool ok = check_keys(a, error);
    for (int n = 0; ok && hc_world_get()->rank == 0 && n < a->file_count; n++)
        ok = read_report(a, a->files[n], error);
    return hc_agree(MPI_COMM_WORLD, ok, error);
}

static void show_nothing(hc_results *results) {
    (void)results;
}

// Runs one patch twice, since a fault of the buyer's own machine would reject every vendor. Where
// the answer is built in or in the tender, the patch must give it.
static bool compute_answer(audit *a, int n, json_t *terms, hc_error *error) {
    hc_settings settings;
    hc_problem problem;
    hc_results results = {.tree = json_object(), .show = show_nothing};
    bool ok = hc_tender_settings(a->tender, n, a->key_count, a->keys, &settings, error);
    hc_bench_settings *bench = &settings.bench;
    strcpy(bench->copies, "1x1");
    bench->fill = bench->duration = bench->min_score = 0;
    bench->rounds = 2;
    if (hc_same_word(bench->expect, "blind"))
        *bench->expect = '\0';
    ok = ok && hc_settings_apply(&settings, error) &&
         hc_settings_fit_problem(&settings, &problem, error) &&
         hc_play_benchmark(&settings, &problem, &results, error);
    for (const char *const *field =
             (const char *const[]){"patch_digest", "patch_trail", "wet_cells", NULL};
         ok && *field; field++)
        json_object_set(terms, *field, json_object_get(results.tree, *field));
    json_decref(results.tree);
    hc_checks_destroy(&results.checks);
    return ok;
}

// Status 1 means that a submission was rejected, so a failure here has another.
static bool compute_answers(audit *a, json_t *terms, hc_error *error) {
    const hc_tender *tender = a->tender;
    if (strcmp(hc_tender_precision(tender), HC_PRECISION) != 0)
        return true; // no report has the tender's precision, so none gets as far as its answers
    hc_say("\nAnswers, from one patch each\n");
    for (int n = 0; n < tender->count; n++) {
        const hc_tender_problem *asked = &tender->problem[n];
        json_t *problem = hc_suite_problem(terms, asked->frozen->name);
        hc_error cause;
        if (compute_answer(a, n, problem, &cause)) {
            hc_show(problem, NULL, "  {problem:-16} {patch_digest}:{patch_trail}\n");
            continue;
        }
        const int line = hc_settings_origin(&asked->settings, "bench.expect");
        const bool bad_input =
            cause.status == HC_EXIT_INPUT || (cause.status == HC_EXIT_CHECK && line);
        return hc_fail(error, bad_input ? HC_EXIT_INPUT : HC_EXIT_SYSTEM,
                       "%.200s, line %d: the audit could not compute this answer: %.700s",
                       tender->file, line ? line : asked->line, cause.text);
    }
    return true;
}

// Copies fields, each named in a list with a letter for its kind: number, text, boolean or list of
// texts. One of another kind becomes null, so that a reader need not doubt a vendor's kinds.
static json_t *extract(const json_t *from, const char *fields) {
    json_t *to = json_object();
    char copy[256] = "", *rest = copy;
    hc_append(copy, sizeof copy, "%s", fields);
    for (const char *field; (field = strsep(&rest, " "));) {
        json_t *value = json_object_get(from, field + 2);
        bool right = *field == 'n'   ? json_is_number(value)
                     : *field == 't' ? json_is_string(value)
                     : *field == 'b' ? json_is_boolean(value)
                                     : json_is_array(value);
        HC_EACH_ITEM (item, n, from, field + 2)
            right &= json_is_string(item);
        json_object_set(to, field + 2, right ? value : json_null());
    }
    return to;
}

// What the committee's page shows of a submission.
static void add_facts(json_t *submission, const json_t *suite, const json_t *terms) {
    json_object_update_new(submission,
                           extract(suite, "t:date n:ranks n:nodes n:threads n:gpus t:backend"));
    hc_json_add(
        submission, "{so so s[]}", "machine",
        extract(json_object_get(suite, "machine"),
                "t:name t:label t:cpu n:cores n:memory t:gpu n:gpu_memory l:adapters b:uniform"),
        "build",
        extract(json_object_get(suite, "build"), "t:version t:commit t:compiler t:flags t:mpi"),
        "problems");
    HC_EACH_ITEM (asked, n, terms, "problems") {
        const json_t *problem = hc_suite_problem(suite, hc_json_get_text(asked, "problem"));
        if (!problem)
            continue;
        json_t *facts = extract(
            problem, "t:problem n:measured_cell_steps_per_second n:simulated_years_per_day "
                     "n:cells n:steps n:rounds n:duration n:seconds_per_step n:memory_share "
                     "n:joules t:joules_source");
        hc_json_add(
            facts, "{so}", "round_seconds",
            extract(json_object_get(problem, "round_seconds"), "n:min n:mean n:max n:deviation"));
        hc_json_append(submission, "problems", "o", facts);
    }
}

static bool judge_all(audit *a, const json_t *terms, hc_error *error) {
    json_t *all = json_array(), *report, *submission;
    size_t n, rejected = 0;
    json_array_foreach(a->reports, n, report) {
        submission = json_pack("{so sb s[O] s[] sn}", "file", hc_json_text(a->files[n]), "accepted",
                               false, "reasons", report, "notes", "score");
        if (json_is_object(report))
            json_object_update_new(submission, hc_judge_submission(a->tender, terms, report));
        add_facts(submission, report, terms);
        rejected += !hc_json_is(submission, "accepted");
        json_array_append_new(all, submission);
    }
    hc_json_add(a->results.tree, "{so}", "submissions", all);
    json_array_foreach(all, n, submission) {
        int place = 1;
        HC_EACH_ITEM (other, m, a->results.tree, "submissions")
            place += hc_json_get(other, "score") > hc_json_get(submission, "score");
        json_object_set_new(submission, "place",
                            hc_json_is(submission, "accepted") ? json_integer(place) : json_null());
    }
    return rejected == 0 || hc_fail(error, HC_EXIT_CHECK, "the audit rejects %zu of %d submissions",
                                    rejected, a->file_count);
}

bool hc_audit_command(int count, char **arguments, hc_error *error) {
    hc_tender *tender = hc_tender_load(count, arguments, error);
    if (!tender)
        return false;
    audit a = {tender, .reports = json_array()};
    sort_arguments(&a, count - 1, arguments + 1);
    bool ok = read_reports(&a, error) && hc_report_open(&a.results, "audit", &a.own, error);
    if (ok) {
        json_t *terms = hc_json_tender(tender);
        hc_json_add(a.results.tree, "{so so}", "date", hc_json_date(), "tender", terms);
        a.results.show(&a.results);
        ok = compute_answers(&a, terms, error) &&
             hc_agree(MPI_COMM_WORLD, judge_all(&a, terms, error), error);
        ok = hc_report_close(&a.results, &a.own, ok, error);
    }
    json_decref(a.reports);
    free((void *)a.keys);
    free(tender);
    return ok;
}
