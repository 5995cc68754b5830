// Reads a report back, as report.file wrote it or as an editor saved it again.
#include "app/report/report.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 256 << 20 };

typedef enum { NUMBER, TEXT, OBJECT, LIST } kind;

// The fields that a reader computes with. One of another kind would count as 0, or as empty.
typedef struct {
    const char *name;
    kind kind;
} field;

static const field report_fields[] = {{"cells", NUMBER},       {"cell_steps_per_second", NUMBER},
                                      {"ranks", NUMBER},       {"threads", NUMBER},
                                      {"nodes", NUMBER},       {"gpus", NUMBER},
                                      {"revision", NUMBER},    {"verdict", TEXT},
                                      {"problem", TEXT},       {"deck", TEXT},
                                      {"settings", OBJECT},    {"build", OBJECT},
                                      {"environment", OBJECT}, {"timers", LIST},
                                      {"problems", LIST},      {NULL}};
static const field timer_fields[] = {
    {"name", TEXT}, {"part_of", TEXT}, {"calls", NUMBER}, {"mean", NUMBER}, {NULL}};

static bool check_kinds(const char *path, const json_t *object, const char *owner,
                        const field *fields, hc_error *error) {
    static const char *const names[] = {"a number", "text", "an object", "a list"};
    for (const field *f = fields; f->name; f++) {
        const json_t *value = json_object_get(object, f->name);
        const bool is[] = {json_is_number(value), json_is_string(value), json_is_object(value),
                           json_is_array(value)};
        if (value && !json_is_null(value) && !is[f->kind])
            return hc_fail(error, HC_EXIT_INPUT,
                           "%.400s: %s\"%s\" is not %s. Use the report as report.file wrote it",
                           path, owner, f->name, names[f->kind]);
    }
    return true;
}

static bool check_report(const char *path, const json_t *report, hc_error *error) {
    if (hc_json_get(report, "schema") != 1)
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s is not a report that report.file wrote: it has no \"schema\": 1",
                       path);
    if (!check_kinds(path, report, "", report_fields, error))
        return false;
    HC_EACH_ITEM (timer, n, report, "timers")
        if (!check_kinds(path, timer, "a timer's ", timer_fields, error))
            return false;
    return true;
}

static bool check_problems(const char *path, const json_t *suite, hc_error *error) {
    HC_EACH_ITEM (problem, n, suite, "problems")
        if (!check_report(path, problem, error))
            return false;
    return true;
}

json_t *hc_report_parse(const char *path, const char *bytes, size_t size, hc_error *error) {
    char *text = hc_deck_decode(bytes, size);
    json_error_t cause = {.text = "it is not text"};
    json_t *report = text ? json_loads(text, JSON_REJECT_DUPLICATES, &cause) : NULL;
    free(text);
    if (report && check_report(path, report, error) && check_problems(path, report, error))
        return report;
    if (!report)
        hc_fail(error, HC_EXIT_INPUT, "%.400s is not a report that report.file wrote: %s (line %d)",
                path, cause.text, hc_imax(cause.line, 1));
    json_decref(report);
    return NULL;
}

// Pages that the file does not fill are never touched, and so cost nothing.
json_t *hc_report_read(const char *path, hc_error *error) {
    FILE *file = fopen(path, "rb");
    char *bytes = file ? malloc(MOST_BYTES + 1) : NULL;
    const size_t size = bytes ? fread(bytes, 1, MOST_BYTES + 1, file) : 0;
    json_t *report = NULL;
    if (!bytes || ferror(file))
        hc_fail(error, HC_EXIT_INPUT, "cannot read the report %.400s: %s", path, strerror(errno));
    else if (size > MOST_BYTES)
        hc_fail(error, HC_EXIT_INPUT, "%.400s is over 256 MiB, too large to be a report", path);
    else
        report = hc_report_parse(path, bytes, size, error);
    if (file)
        fclose(file);
    free(bytes);
    return report;
}

bool hc_report_has_hosts(const char *path, const json_t *report, hc_error *error) {
    if (!hc_json_says(report, "command", "diagnose"))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s is not a report of diagnose, and a diagnosis can be compared only "
                       "with another",
                       path);
    if (hc_json_is(report, "interim"))
        return hc_fail(error, HC_EXIT_INPUT, "%.400s is of a diagnosis that did not finish", path);
    if (hc_json_is(report, "stand_in") && !hc_gpu_is_stand_in())
        return hc_fail(error, HC_EXIT_INPUT, "%.400s is from the stand-in, which measures nothing",
                       path);
    return json_is_string(hc_json_at(report, "hosts/0")) ||
           json_is_string(hc_json_at(report, "probes/placement/ranks/0/host")) ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%.400s does not name its hosts; use a diagnosis that ran the probe placement",
                   path);
}

static json_t *item_named(const json_t *object, const char *list, const char *key,
                          const char *name) {
    HC_EACH_ITEM (item, n, object, list)
        if (hc_json_says(item, key, name))
            return (json_t *)item;
    return NULL;
}

json_t *hc_report_timer(const json_t *report, const char *name) {
    return item_named(report, "timers", "name", name);
}

json_t *hc_report_check(const json_t *report, const char *name) {
    return item_named(report, "checks", "name", name);
}

json_t *hc_suite_problem(const json_t *suite, const char *name) {
    return item_named(suite, "problems", "problem", name);
}

double hc_suite_score(const json_t *suite, const json_t *tender) {
    double logarithms = 0, weights = 0;
    HC_EACH_ITEM (terms, n, tender, "problems") {
        const json_t *problem = hc_suite_problem(suite, hc_json_get_text(terms, "problem"));
        const double rate = hc_number_at(problem, "cell_steps_per_second");
        logarithms += hc_number_at(terms, "weight") * log(rate / hc_number_at(terms, "reference"));
        weights += hc_number_at(terms, "weight");
    }
    return exp(logarithms / weights);
}
