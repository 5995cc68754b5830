// Reads a tender.
#include "app/tender/tender.h"

#include "app/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const precisions[] = {"double", "single", NULL};

// A key that only a tender has, and where the number of its line is kept.
typedef struct {
    hc_key key;
    size_t line;
} own_key;

#define AT(type, member) offsetof(type, member), sizeof((type *)0)->member

// clang-format off
static const own_key tender_keys[] = {
    {{"name", AT(hc_tender, name), HC_KEY_TEXT}, offsetof(hc_tender, line.name)},
    {{"precision", AT(hc_tender, precision), HC_KEY_CHOICE, .choices = precisions},
     offsetof(hc_tender, line.precision)},
    {{"nodes", AT(hc_tender, nodes), HC_KEY_INT, "", "", 1, 1e8}, offsetof(hc_tender, line.nodes)},
    {{"official", AT(hc_tender, official), HC_KEY_SWITCH}, offsetof(hc_tender, line.official)},
    {{NULL}},
};
static const own_key problem_keys[] = {
    {{"weight", AT(hc_tender_problem, weight), HC_KEY_DOUBLE, "", "", 1e-6, 1e6},
     offsetof(hc_tender_problem, weight_line)},
    {{"reference", AT(hc_tender_problem, reference), HC_KEY_DOUBLE, "", "", 1e-6, 1e30},
     offsetof(hc_tender_problem, reference_line)},
    {{NULL}},
};
// clang-format on

// A problem's section takes these too, without their "bench.".
static const char *const bench_keys[] = {
    "bench.size",      "bench.seed",   "bench.duration", "bench.fill",
    "bench.min_score", "bench.copies", "bench.expect",   NULL};

static const char *without_section(const char *name) {
    return strchr(name, '.') + 1;
}

const hc_frozen_problem *hc_problem_named(const char *text, size_t length) {
    char name[64] = "";
    hc_append(name, sizeof name, "%.*s", (int)length, text);
    for (int n = 0; n < HC_FROZEN_PROBLEMS; n++)
        if (hc_same_word(name, hc_frozen_problems[n].name))
            return &hc_frozen_problems[n];
    return NULL;
}

int hc_tender_place_of(const hc_tender *tender, const hc_frozen_problem *frozen) {
    int n = tender->count - 1;
    while (n >= 0 && tender->problem[n].frozen != frozen)
        n--;
    return n;
}

static bool read_heading(hc_tender *tender, const hc_deck_line *line, hc_error *error) {
    if (hc_same_word(line->section, "tender"))
        return true;
    const hc_frozen_problem *frozen = hc_problem_named(line->section, strlen(line->section));
    if (!frozen) {
        hc_fail(error, HC_EXIT_INPUT, "a tender has no section [%.60s]; it takes [tender]",
                line->section);
        for (int n = 0; n < HC_FROZEN_PROBLEMS; n++)
            hc_append(error->text, sizeof error->text, ", [%s]", hc_frozen_problems[n].name);
        return false;
    }
    if (hc_tender_place_of(tender, frozen) >= 0)
        return hc_fail(error, HC_EXIT_INPUT, "[%s] is given twice, first on line %d; keep one",
                       frozen->name, tender->problem[hc_tender_place_of(tender, frozen)].line);
    tender->problem[tender->count++] = (hc_tender_problem){
        frozen, line->number, hc_settings_defaults(), .weight = 1, .reference = 1};
    return true;
}

static bool read_own_key(const own_key *keys, void *owner, const char *name,
                         const hc_deck_line *line, hc_error *error) {
    for (const own_key *k = keys; k->key.name; k++)
        if (hc_same_word(name, k->key.name))
            return hc_deck_assign(&k->key, owner, (int *)((char *)owner + k->line), line->rest,
                                  line->number, error);
    hc_fail(error, HC_EXIT_INPUT, "[%.60s] has no key \"%.60s\"; it takes", line->section, name);
    for (const char *const *key = bench_keys; keys == problem_keys && *key; key++)
        hc_append(error->text, sizeof error->text, " %s,", without_section(*key));
    for (const own_key *k = keys; k->key.name; k++)
        hc_append(error->text, sizeof error->text, " %s%s", k->key.name, k[1].key.name ? "," : "");
    return false;
}

static bool read_problem_key(hc_tender_problem *problem, const char *name, const hc_deck_line *line,
                             hc_error *error) {
    const char *const *found = bench_keys;
    while (*found && !hc_same_word(name, without_section(*found)))
        found++;
    if (!*found)
        return read_own_key(problem_keys, problem, name, line, error);
    const hc_key *key = hc_key_find(*found);
    hc_settings *settings = &problem->settings;
    return hc_deck_assign(key, settings, &settings->origin[key - hc_keys], line->rest, line->number,
                          error) &&
           hc_bench_settings_check(&settings->bench, problem->frozen->stacked, error) &&
           (!hc_same_word(settings->bench.expect, "new") ||
            hc_fail(error, HC_EXIT_INPUT, "drop expect = new: the audit computes the answer"));
}

static bool read_line(void *context, const hc_deck_line *line, hc_error *error) {
    hc_tender *tender = context;
    if (!line->name)
        return read_heading(tender, line, error);
    if (!*line->section)
        return hc_fail(error, HC_EXIT_INPUT,
                       "\"%.60s\" stands before any section, such as [tender] or [bench-eddies]",
                       line->name);
    const size_t length = strlen(line->section);
    const bool of_section =
        strncasecmp(line->name, line->section, length) == 0 && line->name[length] == '.';
    const bool of_bench = strncasecmp(line->name, "bench.", strlen("bench.")) == 0;
    const char *name = of_section || of_bench ? without_section(line->name) : line->name;
    if (hc_same_word(line->section, "tender"))
        return read_own_key(tender_keys, tender, name, line, error);
    return read_problem_key(&tender->problem[tender->count - 1], name, line, error);
}

bool hc_tender_parse(hc_tender *tender, const char *file, const char *bytes, size_t size,
                     hc_error *error) {
    memset(tender, 0, sizeof *tender);
    hc_append(tender->file, sizeof tender->file, "%s", file);
    tender->precision =
        sizeof(hc_real) == sizeof(double) ? HC_DOUBLE_PRECISION : HC_SINGLE_PRECISION;
    tender->nodes = 1;
    tender->official = true;
    if (!hc_deck_visit(file, bytes, size, read_line, tender, error))
        return false;
    for (hc_tender_problem *p = tender->problem; p < tender->problem + tender->count; p++)
        if (p->settings.bench.duration < 0)
            p->settings.bench.duration =
                tender->official ? HC_OFFICIAL_SECONDS : HC_DEFAULT_BENCH_SECONDS;
    return tender->count > 0 ||
           hc_fail(error, HC_EXIT_INPUT,
                   "%.400s has no problem; add a section such as [bench-eddies]", file);
}

static void warn_of_term(const hc_tender *tender, int line, const char *why) {
    hc_complain("warning",
                "%.400s, line %d: the audit would reject the result: %s, or set official = off",
                tender->file, line, why);
}

// They are no errors, since such a tender still serves for a rehearsal.
static void warn_of_unofficial_terms(const hc_tender *tender) {
    for (const hc_tender_problem *p = tender->problem; p < tender->problem + tender->count; p++) {
        int across, up;
        if (p->settings.bench.duration < HC_OFFICIAL_SECONDS)
            warn_of_term(tender, hc_settings_origin(&p->settings, "bench.duration"),
                         "a run of under a minute is not official; lengthen it");
        if (p->frozen->stacked && tender->nodes < 2)
            warn_of_term(tender, p->line, "on one node this is not official; give nodes = 2");
        if (p->frozen->stacked && hc_read_copies(p->settings.bench.copies, &across, &up) &&
            (across > 1 || up < tender->nodes))
            warn_of_term(tender, hc_settings_origin(&p->settings, "bench.copies"),
                         "it is not official without one copy a rank, in a column; drop copies");
    }
}

hc_tender *hc_tender_load(int count, char *const *arguments, hc_error *error) {
    hc_deck_text *deck = hc_allocate(1, sizeof *deck);
    hc_tender *tender = hc_allocate(1, sizeof *tender);
    const char *file = count > 0 ? arguments[0] : NULL;
    if (hc_deck_fetch(deck, "tender", file, NULL, error) &&
        hc_tender_parse(tender, file, deck->bytes, deck->size, error)) {
        if (tender->official)
            warn_of_unofficial_terms(tender);
    } else {
        free(tender);
        tender = NULL;
    }
    free(deck);
    return tender;
}

const char *hc_tender_precision(const hc_tender *tender) {
    return precisions[tender->precision];
}

static json_t *number_or_null(double value) {
    return value > 0 ? json_real(value) : json_null();
}

json_t *hc_json_tender(const hc_tender *tender) {
    json_t *terms =
        json_pack("{so ss si sb}", "name", *tender->name ? hc_json_text(tender->name) : json_null(),
                  "precision", hc_tender_precision(tender), "nodes", tender->nodes, "official",
                  tender->official);
    for (const hc_tender_problem *p = tender->problem; p < tender->problem + tender->count; p++) {
        const hc_bench_settings *bench = &p->settings.bench;
        hc_json_append(terms, "problems", "{ss si ss sI sf so ss? sf sf so}", "problem",
                       p->frozen->name, "revision", p->frozen->revision, "size",
                       hc_key_find("bench.size")->choices[bench->size], "seed",
                       (json_int_t)bench->seed, "duration", bench->duration, "fill",
                       number_or_null(bench->fill), "copies", *bench->copies ? bench->copies : NULL,
                       "weight", p->weight, "reference", p->reference, "min_score",
                       number_or_null(bench->min_score));
    }
    return terms;
}
