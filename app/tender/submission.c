// Holds a vendor's report to a tender. It trusts no conclusion that the report draws, but goes by
// the figures beneath, and it looks for every fault, not only for the first.
#include "app/tender/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool expect_text(const hc_judgement *a, const char *path, const char *due) {
    const bool same = strcmp(text(a, path), due) == 0;
    if (!same)
        hc_add_finding(a, a->reasons, "%s is %.100s, and must be %.100s", basename(path),
                       text(a, path), due);
    return same;
}

static bool expect_number(const hc_judgement *a, const char *path, double due) {
    if (number(a, path) != due)
        hc_add_finding(a, a->reasons, "%s is %.15g, and must be %.15g", path, number(a, path), due);
    return number(a, path) == due;
}

static void expect_not_below(const hc_judgement *a, const char *path, double least) {
    if (!(number(a, path) >= least))
        hc_add_finding(a, a->reasons, "%s is missing or negative", path);
}

static void find_contradictions(const hc_judgement *a) {
    json_t *found = json_array();
    hc_report_find_contradictions(a->report, found);
    for (size_t n = 0; n < json_array_size(found); n++)
        hc_add_finding(a, a->reasons, "%s", json_string_value(json_array_get(found, n)));
    json_decref(found);
}

// A contradiction can be hidden by deleting one side of it.
static void check_complete(const hc_judgement *a) {
    static const char numbers[] =
        "measured_cell_steps_per_second simulated_years_per_day seconds_per_step cells wet_cells "
        "rounds duration round_seconds/min round_seconds/mean round_seconds/max "
        "round_seconds/deviation slowest_steps/0/seconds copies/0 copies/1 partition/px "
        "partition/py partition/x/0 partition/y/0 ranks nodes threads gpus binding/0/rank "
        "bytes_sent bytes_off_node rank_memory memory_share arenas/host/peak arenas/device/peak "
        "arenas/comm/peak";
    char copy[sizeof numbers], *rest = strcpy(copy, numbers);
    for (const char *path; (path = strsep(&rest, " "));)
        expect_not_below(a, path, 0);
    // These are differences between the clocks of different ranks, so they may fall just below 0.
    expect_not_below(a, "suspended_seconds", -1);
    expect_not_below(a, "untimed_seconds", -1);
    const json_t *step = hc_report_timer(a->report, "step");
    for (const char *const *part = (const char *const[]){"calls", "min", "mean", "max", NULL};
         *part; part++)
        if (!(hc_number_at(step, *part) > 0))
            hc_add_finding(a, a->reasons, "the timer \"step\" has no %s", *part);
    if (!json_object_get(a->report, "digest_checksum"))
        hc_add_finding(a, a->reasons, "digest_checksum is missing");
}

// Returns whether the run gave a rate. One that only missed its floor has the rest of its figures.
static bool check_passed(const hc_judgement *a) {
    const double rate = number(a, "measured_cell_steps_per_second");
    const double floor = a->asked->settings.bench.min_score;
    if (rate < floor)
        hc_add_finding(a, a->reasons,
                       "the rate is %.4g cell-steps a second, under the min_score of %.4g", rate,
                       floor);
    else if (hc_json_is(a->report, "stand_in"))
        hc_add_finding(a, a->reasons, "it ran on the stand-in, which measures nothing");
    else if (!hc_json_says(a->report, "verdict", "pass"))
        hc_add_finding(a, a->reasons, "the run failed: %.800s",
                       hc_json_get_text(a->report, "error"));
    else if (!(rate > 0 && number(a, "cell_steps_per_second") > 0))
        hc_add_finding(a, a->reasons, "the rate is missing");
    return rate > 0;
}

static void check_checks(const hc_judgement *a) {
    HC_EACH_ITEM (check, n, a->report, "checks")
        if (hc_json_says(check, "status", "fail") && hc_json_says(a->report, "verdict", "pass"))
            hc_add_finding(a, a->reasons, "the check \"%.60s\" failed",
                           hc_json_get_text(check, "name"));
    const char *const required[] = {"halos", "no blow-up",
                                    number(a, "ranks") > 1 ? "messages" : NULL, NULL};
    for (const char *const *name = required; *name; name++)
        if (!hc_json_says(hc_report_check(a->report, *name), "status", "pass"))
            hc_add_finding(a, a->reasons, "the check \"%s\" did not pass", *name);
}

static void check_answer(const hc_judgement *a, const json_t *terms) {
    for (const char *const *field = (const char *const[]){"patch_digest", "patch_trail", NULL};
         *field; field++)
        if (json_is_string(json_object_get(terms, *field)) &&
            !hc_json_says(terms, *field, text(a, *field)))
            hc_add_finding(a, a->reasons,
                           "the answer is wrong: %s is %.40s, but the audit computed %s", *field,
                           text(a, *field), hc_json_get_text(terms, *field));
    const double wet =
        hc_number_at(terms, "wet_cells") * number(a, "copies/0") * number(a, "copies/1");
    if (!isnan(wet))
        expect_number(a, "wet_cells", wet);
}

// Returns whether it is the problem that was asked for, so that its answer can be compared.
static bool check_identity(const hc_judgement *a, const json_t *terms) {
    const hc_patch_size *size = &a->asked->frozen->size[a->asked->settings.bench.size];
    const hc_value seed = hc_key_get(hc_key_find("bench.seed"), &a->asked->settings);
    bool same = expect_text(a, "precision", hc_tender_precision(a->tender));
    same &= expect_number(a, "revision", a->asked->frozen->revision);
    same &= expect_text(a, "size", hc_json_get_text(terms, "size"));
    same &= expect_text(a, "settings/bench.seed", seed.text);
    return same && expect_number(a, "patch/0", size->nx) && expect_number(a, "patch/1", size->ny) &&
           expect_number(a, "patch/2", size->nz) && expect_number(a, "steps", size->steps);
}

// Lays the problem out as the vendor's job did, and compares every key that shapes the answer. A
// key that the report lacks is newer than the vendor's version.
static void check_layout(const hc_judgement *a, int place) {
    char copies[80], *argument = copies;
    snprintf(copies, sizeof copies, "bench.copies=%.9gx%.9g", number(a, "copies/0"),
             number(a, "copies/1"));
    hc_settings due;
    hc_problem problem;
    hc_error error;
    if (!hc_tender_settings(a->tender, place, 1, &argument, &due, &error) ||
        !hc_settings_make_problem(&due, &problem, 1, &error)) {
        hc_add_finding(a, a->reasons, "its copies are not possible: %s", error.text);
        return;
    }
    const json_t *settings = json_object_get(a->report, "settings");
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        char path[80] = "";
        hc_append(path, sizeof path, "settings/%s", key->name);
        if (key->required || (!key->same_answer && json_object_get(settings, key->name)))
            expect_text(a, path, hc_key_get(key, &due).text);
    }
    int across, up;
    if (hc_read_copies(a->asked->settings.bench.copies, &across, &up) &&
        (across != problem.across || up != problem.up))
        hc_add_finding(a, a->reasons, "it has %dx%d copies, and the tender asks for %dx%d",
                       problem.across, problem.up, across, up);
    hc_check_fill(a, &due.job);
}

static void check_problem(const hc_judgement *a, int place, const json_t *terms) {
    const bool has_rate = check_passed(a), same = check_identity(a, terms);
    if (!has_rate)
        return;
    if (same) {
        check_answer(a, terms);
        check_layout(a, place);
    }
    check_checks(a);
    check_complete(a);
    find_contradictions(a);
    hc_check_conditions(a);
}

static void check_whole(const hc_judgement *a, const json_t *terms) {
    if (hc_json_is(a->report, "interim"))
        hc_add_finding(a, a->reasons, "the suite had not finished when it wrote this report");
    expect_text(a, "precision", hc_tender_precision(a->tender));
    if (isnan(number(a, "ranks") + number(a, "nodes") + number(a, "threads")))
        hc_add_finding(a, a->reasons, "ranks, nodes or threads is missing");
    find_contradictions(a);
    HC_EACH_ITEM (problem, n, a->report, "problems") {
        const char *name = hc_json_get_text(problem, "problem");
        if (hc_suite_problem(a->report, name) != problem)
            hc_add_finding(a, a->reasons, "%.60s is there twice", name);
        else if (!hc_suite_problem(terms, name))
            hc_add_finding(a, a->notes, "%.60s is not in the tender, and does not count", name);
    }
}

// For a report that has no other fault.
static void check_score(const hc_judgement *a, double score) {
    const double claimed = number(a, "score");
    if (!hc_json_says(a->report, "verdict", "pass") || !(claimed > 0) ||
        !(hc_suite_score(a->report, json_object_get(a->report, "tender")) > 0))
        hc_add_finding(a, a->reasons, "the suite did not pass, or has no score");
    else if (fabs(claimed / score - 1) > 1e-9)
        hc_add_finding(a, a->notes,
                       "its own score of %.4g has other weights or references than the tender",
                       claimed);
}

static void add_notes(const hc_judgement *a) {
    if (!json_is_string(hc_json_at(a->report, "machine/label")))
        hc_add_finding(
            a, a->notes,
            "machine.label does not say whether the source is base, ported or optimised");
    if (json_is_false(hc_json_at(a->report, "machine/uniform")))
        hc_add_finding(a, a->notes, "its nodes are not all alike");
    json_t *own = hc_json_build();
    if (!hc_json_says(own, "commit", text(a, "build/commit")))
        hc_add_finding(a, a->notes, "it was built from commit %.60s, and the audit from %s",
                       text(a, "build/commit"), hc_json_get_text(own, "commit"));
    json_decref(own);
}

json_t *hc_judge_submission(const hc_tender *tender, const json_t *terms, const json_t *suite) {
    hc_judgement a = {tender, json_array(), json_array(), .report = suite};
    a.rules = tender->official ? a.reasons : a.notes;
    const double score = hc_suite_score(suite, terms);
    check_whole(&a, terms);
    for (int n = 0; n < tender->count; n++) {
        hc_judgement part = a;
        part.asked = &tender->problem[n];
        part.name = part.asked->frozen->name;
        part.report = hc_suite_problem(suite, part.name);
        if (part.report)
            check_problem(&part, n, hc_suite_problem(terms, part.name));
        else
            hc_add_finding(&part, a.reasons, "the report has no result for it");
    }
    if (json_array_size(a.reasons) == 0)
        check_score(&a, score);
    add_notes(&a);
    const bool accepted = json_array_size(a.reasons) == 0;
    return json_pack("{sb so so so}", "accepted", accepted, "reasons", a.reasons, "notes", a.notes,
                     "score", hc_json_number(accepted ? score : NAN));
}
