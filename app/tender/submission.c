// Holds a vendor's report to a tender. It trusts no conclusion that the report draws, but goes by
// the figures beneath, and it looks for every fault, not only for the first.
#include "app/report/report.h"
#include "app/tender/tender.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double LEAST_FILL = 0.9;    // of the tender's share
static const double LEAST_MEMORY = 0.75; // that the job may use, of what the machine has

typedef struct {
    const hc_tender *tender;
    json_t *reasons, *notes;
    json_t *rules; // where a broken run rule goes: to the reasons, or to the notes

    // The problem at hand.
    const char *name; // or NULL for the suite as a whole
    const hc_tender_problem *asked;
    const json_t *report;
} audit;

HC_PRINTF(3, 4) static void find(const audit *a, json_t *list, const char *format, ...) {
    char text[1024], finding[sizeof text + 64];
    HC_FORMAT(text, format);
    snprintf(finding, sizeof finding, "%s%s%s", a->name ? a->name : "", a->name ? ": " : "", text);
    json_array_append_new(list, hc_json_text(finding));
}

static double number(const audit *a, const char *path) {
    return hc_number_at(a->report, path);
}

static const char *text(const audit *a, const char *path) {
    const char *value = json_string_value(hc_json_at(a->report, path));
    return value ? value : "missing";
}

static bool expect_text(const audit *a, const char *path, const char *due) {
    const bool same = strcmp(text(a, path), due) == 0;
    if (!same)
        find(a, a->reasons, "%s is %.100s, and must be %.100s", basename(path), text(a, path), due);
    return same;
}

static bool expect_number(const audit *a, const char *path, double due) {
    if (number(a, path) != due)
        find(a, a->reasons, "%s is %.15g, and must be %.15g", path, number(a, path), due);
    return number(a, path) == due;
}

static void expect_not_below(const audit *a, const char *path, double least) {
    if (!(number(a, path) >= least))
        find(a, a->reasons, "%s is missing or negative", path);
}

static void find_contradictions(const audit *a) {
    json_t *found = json_array();
    hc_report_find_contradictions(a->report, found);
    for (size_t n = 0; n < json_array_size(found); n++)
        find(a, a->reasons, "%s", json_string_value(json_array_get(found, n)));
    json_decref(found);
}

// A contradiction can be hidden by deleting one side of it.
static void check_complete(const audit *a) {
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
            find(a, a->reasons, "the timer \"step\" has no %s", *part);
    if (!json_object_get(a->report, "digest_checksum"))
        find(a, a->reasons, "digest_checksum is missing");
}

// Returns whether the run gave a rate. One that only missed its floor has the rest of its figures.
static bool check_passed(const audit *a) {
    const double rate = number(a, "measured_cell_steps_per_second");
    const double floor = a->asked->settings.bench.min_score;
    if (rate < floor)
        find(a, a->reasons, "the rate is %.4g cell-steps a second, under the min_score of %.4g",
             rate, floor);
    else if (hc_json_is(a->report, "stand_in"))
        find(a, a->reasons, "it ran on the stand-in, which measures nothing");
    else if (!hc_json_says(a->report, "verdict", "pass"))
        find(a, a->reasons, "the run failed: %.800s", hc_json_get_text(a->report, "error"));
    else if (!(rate > 0 && number(a, "cell_steps_per_second") > 0))
        find(a, a->reasons, "the rate is missing");
    return rate > 0;
}

static void check_checks(const audit *a) {
    HC_EACH_ITEM (check, n, a->report, "checks")
        if (hc_json_says(check, "status", "fail") && hc_json_says(a->report, "verdict", "pass"))
            find(a, a->reasons, "the check \"%.60s\" failed", hc_json_get_text(check, "name"));
    const char *const required[] = {"halos", "no blow-up",
                                    number(a, "ranks") > 1 ? "messages" : NULL, NULL};
    for (const char *const *name = required; *name; name++)
        if (!hc_json_says(hc_report_check(a->report, *name), "status", "pass"))
            find(a, a->reasons, "the check \"%s\" did not pass", *name);
}

static void check_answer(const audit *a, const json_t *terms) {
    for (const char *const *field = (const char *const[]){"patch_digest", "patch_trail", NULL};
         *field; field++)
        if (json_is_string(json_object_get(terms, *field)) &&
            !hc_json_says(terms, *field, text(a, *field)))
            find(a, a->reasons, "the answer is wrong: %s is %.40s, but the audit computed %s",
                 *field, text(a, *field), hc_json_get_text(terms, *field));
    const double wet =
        hc_number_at(terms, "wet_cells") * number(a, "copies/0") * number(a, "copies/1");
    if (!isnan(wet))
        expect_number(a, "wet_cells", wet);
}

// Returns whether it is the problem that was asked for, so that its answer can be compared.
static bool check_identity(const audit *a, const json_t *terms) {
    const hc_patch_size *size = &a->asked->frozen->size[a->asked->settings.bench.size];
    const hc_value seed = hc_key_get(hc_key_find("bench.seed"), &a->asked->settings);
    bool same = expect_text(a, "precision", hc_tender_precision(a->tender));
    same &= expect_number(a, "revision", a->asked->frozen->revision);
    same &= expect_text(a, "size", hc_json_get_text(terms, "size"));
    same &= expect_text(a, "settings/bench.seed", seed.text);
    return same && expect_number(a, "patch/0", size->nx) && expect_number(a, "patch/1", size->ny) &&
           expect_number(a, "patch/2", size->nz) && expect_number(a, "steps", size->steps);
}

static void check_fill(const audit *a, const hc_job_settings *job) {
    const double fill = a->asked->settings.bench.fill, memory = number(a, "rank_memory");
    const double px = number(a, "partition/px"), py = number(a, "partition/py");
    if (fill == 0 || !(px >= 1 && py >= 1 && px * py <= INT32_MAX))
        return;
    const bool on_device = !hc_json_says(a->report, "backend", "cpu");
    const double share = hc_bench_bytes(job, (int)px, (int)py, on_device) / memory;
    if (share < LEAST_FILL * fill)
        find(a, a->reasons,
             "its fields fill %.2g%% of a rank's memory, and the tender asks for %g%%", 100 * share,
             100 * fill);
    const double installed = number(a, "gpus") > 0
                                 ? number(a, "machine/gpu_memory") * number(a, "gpus")
                                 : number(a, "machine/memory") * number(a, "nodes");
    if (!(memory * number(a, "ranks") >= LEAST_MEMORY * installed))
        find(a, a->rules, "the job could use only %s of the machine's %s of memory",
             hc_bytes_text(memory * number(a, "ranks")).text, hc_bytes_text(installed).text);
}

// Lays the problem out as the vendor's job did, and compares every key that shapes the answer. A
// key that the report lacks is newer than the vendor's version.
static void check_layout(const audit *a, int place) {
    char copies[80], *argument = copies;
    snprintf(copies, sizeof copies, "bench.copies=%.9gx%.9g", number(a, "copies/0"),
             number(a, "copies/1"));
    hc_settings due;
    hc_problem problem;
    hc_error error;
    if (!hc_tender_settings(a->tender, place, 1, &argument, &due, &error) ||
        !hc_settings_make_problem(&due, &problem, 1, &error)) {
        find(a, a->reasons, "its copies are not possible: %s", error.text);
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
        find(a, a->reasons, "it has %dx%d copies, and the tender asks for %dx%d", problem.across,
             problem.up, across, up);
    check_fill(a, &due.job);
}

// MPI can be told to take each rank for a node of its own, so the hosts' names count too.
static void check_nodes(const audit *a) {
    json_t *hosts = json_object();
    HC_EACH_ITEM (rank, n, a->report, "binding")
        json_object_set_new(hosts, hc_json_get_text(rank, "host"), json_true());
    const double named = (double)json_object_size(hosts), nodes = number(a, "nodes");
    json_decref(hosts);
    if (named != nodes)
        find(a, a->reasons, "nodes is %g, but the count of hosts in binding is %g", nodes, named);
    if (nodes < a->tender->nodes)
        find(a, a->reasons, "it ran on %g node%s, and the tender asks for %d", nodes,
             nodes == 1 ? "" : "s", a->tender->nodes);
}

static void check_network(const audit *a) {
    const double sent = number(a, "bytes_sent"), off_node = number(a, "bytes_off_node");
    if (!(sent > 0 && off_node == sent))
        find(a, a->tender->nodes > 1 ? a->reasons : a->rules,
             "%.3g%% of its bytes left the node, so it did not measure the network alone",
             sent > 0 ? 100 * off_node / sent : 0);
}

// The report lists the rules that it broke. That list may have been emptied, so where it is empty
// the evidence is read too.
static void check_run_rules(const audit *a) {
    const size_t listed = json_array_size(json_object_get(a->report, "unofficial_reasons"));
    bool admitted = false;
    HC_EACH_ITEM (item, n, a->report, "unofficial_reasons") {
        const char *reason = json_is_string(item) ? json_string_value(item) : "?";
        if (strcmp(reason, HC_BLIND_REASON) == 0 || strcmp(reason, HC_FAILED_REASON) == 0)
            continue; // the answer and the verdict are judged on their own
        admitted = true;
        if (a->tender->official || strcmp(reason, HC_SHORT_REASON) != 0)
            find(a, a->rules, "a run rule is broken: %.800s", reason);
    }
    const bool stacked = number(a, "ranks") > 1 && number(a, "partition/px") == 1 &&
                         number(a, "copies/0") == 1 && number(a, "copies/1") == number(a, "ranks");
    const struct {
        bool broken;
        const char *evidence;
    } rules[] = {
        {!(number(a, "duration") >= HC_OFFICIAL_SECONDS), "it lasted under a minute"},
        {strcmp(text(a, "settings/verify.inject"), "none") != 0, "a fault was injected"},
        {hc_json_says(a->report, "backend", "emulated"), "the device was emulated"},
        {hc_json_is(a->report, "simulated_link"), "the link was simulated"},
        {a->asked->frozen->stacked && !stacked, "its copies were not stacked, one for each rank"},
        {hc_json_is(a->report, "official") != (listed == 0),
         "official and unofficial_reasons disagree"},
    };
    for (size_t n = 0; !admitted && n < sizeof rules / sizeof *rules; n++)
        if (rules[n].broken)
            find(a, a->reasons, "it does not list a run rule that it broke: %s", rules[n].evidence);
}

static void check_problem(const audit *a, int place, const json_t *terms) {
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
    check_nodes(a);
    if (number(a, "duration") < a->asked->settings.bench.duration)
        find(a, a->reasons, "its duration is %.4g s, and the tender asks for %g s",
             number(a, "duration"), a->asked->settings.bench.duration);
    if (a->asked->frozen->stacked)
        check_network(a);
    check_run_rules(a);
}

static void check_whole(const audit *a, const json_t *terms) {
    if (hc_json_is(a->report, "interim"))
        find(a, a->reasons, "the suite had not finished when it wrote this report");
    expect_text(a, "precision", hc_tender_precision(a->tender));
    if (isnan(number(a, "ranks") + number(a, "nodes") + number(a, "threads")))
        find(a, a->reasons, "ranks, nodes or threads is missing");
    find_contradictions(a);
    HC_EACH_ITEM (problem, n, a->report, "problems") {
        const char *name = hc_json_get_text(problem, "problem");
        if (hc_suite_problem(a->report, name) != problem)
            find(a, a->reasons, "%.60s is there twice", name);
        else if (!hc_suite_problem(terms, name))
            find(a, a->notes, "%.60s is not in the tender, and does not count", name);
    }
}

// For a report that has no other fault.
static void check_score(const audit *a, double score) {
    const double claimed = number(a, "score");
    if (!hc_json_says(a->report, "verdict", "pass") || !(claimed > 0) ||
        !(hc_suite_score(a->report, json_object_get(a->report, "tender")) > 0))
        find(a, a->reasons, "the suite did not pass, or has no score");
    else if (fabs(claimed / score - 1) > 1e-9)
        find(a, a->notes, "its own score of %.4g has other weights or references than the tender",
             claimed);
}

static void add_notes(const audit *a) {
    if (!json_is_string(hc_json_at(a->report, "machine/label")))
        find(a, a->notes,
             "machine.label does not say whether the source is base, ported or optimised");
    if (json_is_false(hc_json_at(a->report, "machine/uniform")))
        find(a, a->notes, "its nodes are not all alike");
    json_t *own = hc_json_build();
    if (!hc_json_says(own, "commit", text(a, "build/commit")))
        find(a, a->notes, "it was built from commit %.60s, and the audit from %s",
             text(a, "build/commit"), hc_json_get_text(own, "commit"));
    json_decref(own);
}

json_t *hc_judge_submission(const hc_tender *tender, const json_t *terms, const json_t *suite) {
    audit a = {tender, json_array(), json_array(), .report = suite};
    a.rules = tender->official ? a.reasons : a.notes;
    const double score = hc_suite_score(suite, terms);
    check_whole(&a, terms);
    for (int n = 0; n < tender->count; n++) {
        audit part = a;
        part.asked = &tender->problem[n];
        part.name = part.asked->frozen->name;
        part.report = hc_suite_problem(suite, part.name);
        if (part.report)
            check_problem(&part, n, hc_suite_problem(terms, part.name));
        else
            find(&part, a.reasons, "the report has no result for it");
    }
    if (json_array_size(a.reasons) == 0)
        check_score(&a, score);
    add_notes(&a);
    const bool accepted = json_array_size(a.reasons) == 0;
    return json_pack("{sb so so so}", "accepted", accepted, "reasons", a.reasons, "notes", a.notes,
                     "score", hc_json_number(accepted ? score : NAN));
}
