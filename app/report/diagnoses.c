// What changed between diagnoses, host by host, each against the first.
#include "app/report/report.h"
#include "verify/diagnose/hosts.h"

#include <math.h>
#include <stdlib.h>

enum { LISTED = 20 }; // changes in the text; CSV has every figure

static const double WORTH_LISTING = 1.1; // times as long, or as fast

static const struct {
    const char *label, *unit;
    double scale;
} figures[HC_HOST_FIGURES] = {{"patch", "M cell-steps/s", 1e-6},
                              {"triad", "GB/s", 1e-9},
                              {"bandwidth", "GB/s", 1e-9},
                              {"latency", "us", 1e6},
                              {"99th pct.", "us", 1e6}};

typedef struct {
    const char *host;
    hc_host_figure figure;
    hc_host_change change;
} row;

typedef struct {
    const json_t *reports[2];
    const char *paths[2];
    json_t *hosts[2];
    row *rows;
    int count;
} comparison;

// The speed of another patch says nothing of the host.
static void list_rows(comparison *c) {
    hc_error difference;
    const bool same_patch = hc_diagnoses_are_alike(c->reports[0], c->reports[1], &difference);
    const char *name;
    json_t *value;
    c->rows = hc_allocate(json_object_size(c->hosts[1]) + 1, HC_HOST_FIGURES * sizeof *c->rows);
    json_object_foreach (c->hosts[1], name, value)
        for (hc_host_figure figure = same_patch ? HC_HOST_SPEED : HC_HOST_MEMORY;
             figure < HC_HOST_FIGURES; figure++) {
            const json_t *const host[2] = {json_object_get(c->hosts[0], name), value};
            c->rows[c->count] = (row){name, figure, hc_host_change_of(figure, c->reports, host)};
            c->count +=
                hc_is_same_host(host[0], host[1]) && !isnan(c->rows[c->count].change.slowdown);
        }
}

static void print_csv(const comparison *c) {
    for (const row *r = c->rows; r < c->rows + c->count; r++) {
        hc_say_cell(c->paths[1], true);
        hc_say(",");
        hc_say_cell(r->host, true);
        hc_say(",%s,%.6g,%.6g,%.6g\n", hc_host_figure_names[r->figure], r->change.value[0],
               r->change.value[1], r->change.slowdown);
    }
}

// Lists the names that one set has and the other lacks.
static void print_names(const char *label, json_t *having, const json_t *lacking) {
    char names[1024] = "";
    const char *name;
    json_t *value;
    int count = 0;
    json_object_foreach (having, name, value)
        if (!json_object_get(lacking, name) && count++ < LISTED / 2)
            hc_append(names, sizeof names, "%s%.63s", *names ? " " : "", name);
    if (count > LISTED / 2)
        hc_append(names, sizeof names, " and %d more", count - LISTED / 2);
    hc_say_item(label, "%s", names);
}

static json_t *set_of(const json_t *report, const char *list) {
    json_t *set = json_object();
    HC_EACH_ITEM (item, n, report, list)
        json_object_set_new(
            set, json_is_string(item) ? json_string_value(item) : hc_json_get_text(item, "host"),
            json_true());
    return set;
}

static void print_lists(const comparison *c, const char *list, const char *now,
                        const char *before) {
    json_t *sets[2] = {set_of(c->reports[0], list), set_of(c->reports[1], list)};
    print_names(now, sets[1], sets[0]);
    print_names(before, sets[0], sets[1]);
    json_decref(sets[0]);
    json_decref(sets[1]);
}

// One line for each change, however many hosts have it.
static void print_versions(const comparison *c) {
    json_t *changes = json_object(), *host, *version;
    const char *name, *part;
    json_object_foreach (c->hosts[1], name, host)
        json_object_foreach (json_object_get(host, "versions"), part, version) {
            const json_t *was = json_object_get(json_object_get(c->hosts[0], name), "versions");
            char change[256] = "";
            hc_append(change, sizeof change, "%.40s: %.80s -> %.80s", part,
                      hc_json_get_text(was, part),
                      json_is_string(version) ? json_string_value(version) : "");
            if (json_object_get(was, part) && !json_equal(version, json_object_get(was, part)))
                hc_json_append(changes, change, "s", name);
        }
    json_object_foreach (changes, part, host)
        hc_say_item("software", "%s, on %zu host(s) such as %s", part, json_array_size(host),
                    json_string_value(json_array_get(host, 0)));
    json_decref(changes);
}

static int by_size_of_change(const void *first, const void *second) {
    const double a = fabs(log(((const row *)first)->change.slowdown));
    const double b = fabs(log(((const row *)second)->change.slowdown));
    return (a < b) - (a > b);
}

static void print_figures(const comparison *c) {
    qsort(c->rows, (size_t)c->count, sizeof *c->rows, by_size_of_change);
    int changed = 0;
    while (changed < c->count && fabs(log(c->rows[changed].change.slowdown)) > log(WORTH_LISTING))
        changed++;
    hc_say_item("figures", "%d of %d have changed by over %.0f%%%s", changed, c->count,
                100 * (WORTH_LISTING - 1), changed > LISTED ? "; --csv lists them all" : "");
    for (const row *r = c->rows; r < c->rows + hc_imin(changed, LISTED); r++) {
        const double scale = figures[r->figure].scale, slowdown = r->change.slowdown;
        hc_say_item(figures[r->figure].label, "%s: %.3g -> %.3g %s, %.2f times %s", r->host,
                    scale * r->change.value[0], scale * r->change.value[1], figures[r->figure].unit,
                    fmax(slowdown, 1 / slowdown), slowdown > 1 ? "slower" : "faster");
    }
}

static void print_text(const comparison *c) {
    hc_say_item("report", "%s, against %s", c->paths[1], c->paths[0]);
    hc_say_differences(c->reports[1], c->reports[0]);
    print_names("new hosts", c->hosts[1], c->hosts[0]);
    print_names("hosts gone", c->hosts[0], c->hosts[1]);
    print_versions(c);
    print_lists(c, "suspects", "now suspect", "cleared");
    print_lists(c, "drain", "now drain", "not drained");
    print_figures(c);
}

// A tail varies too much to be held to a percentage.
static bool check_regression(const comparison *c, double least, hc_error *error) {
    if (least > 0 && c->count == 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "--max-regression has nothing to judge: no host has a figure in both %.300s "
                       "and %.300s, with as many ranks and the same patch",
                       c->paths[0], c->paths[1]);
    for (const row *r = c->rows; r < c->rows + c->count; r++)
        if (r->figure != HC_HOST_TAIL && 1 / r->change.slowdown < least)
            return hc_fail(
                error, HC_EXIT_CHECK,
                "a regression: in %.300s the %s of %.63s is %.3g%% slower than in %.300s, "
                "and --max-regression is %g%%",
                c->paths[1], figures[r->figure].label, r->host, 100 * (1 - 1 / r->change.slowdown),
                c->paths[0], 100 * (1 - least));
    return true;
}

bool hc_diagnoses_compare(int count, json_t *const *reports, char *const *paths,
                          hc_comparison_options options, hc_error *error) {
    for (int n = 0; n < count; n++)
        if (!hc_report_has_hosts(paths[n], reports[n], error))
            return false;
    if (count < 2)
        return hc_fail(error, HC_EXIT_INPUT, "name a later diagnosis to compare with %.400s",
                       paths[0]);
    if (options.csv)
        hc_say("report,host,figure,first,this,slowdown\n");
    bool ok = true;
    for (int n = 1; n < count; n++) {
        comparison c = {{reports[0], reports[n]},
                        {paths[0], paths[n]},
                        {hc_host_figures(reports[0]), hc_host_figures(reports[n])}};
        list_rows(&c);
        if (n > 1 && !options.csv)
            hc_say("\n");
        (options.csv ? print_csv : print_text)(&c);
        ok = ok && check_regression(&c, options.least_speed_up, error);
        free(c.rows);
        json_decref(c.hosts[0]);
        json_decref(c.hosts[1]);
    }
    return ok;
}
