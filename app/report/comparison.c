// Speed-up, efficiency and differences of reports, each against the first.
#include "app/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char path[HC_PATH_SIZE + 64]; // for a problem of a suite, with its name after a #
    json_t *json;
    json_t *phases; // seconds a step by name, the whole step first
    double cells, score, ranks, units;
    bool has_gpus;
} run;

static const char *text(const json_t *object, const char *field, const char *otherwise) {
    const char *value = json_string_value(json_object_get(object, field));
    return value ? value : otherwise;
}

static json_t *phases_of(const run *r) {
    json_t *phases = json_pack("{sf}", "step", r->cells / r->score);
    json_t *timers = json_object_get(r->json, "timers"), *timer;
    double steps = 0;
    size_t n;
    json_array_foreach(timers, n, timer) {
        if (strcmp(hc_json_get_text(timer, "name"), "step") == 0)
            steps = hc_json_get(timer, "calls");
        if (strcmp(hc_json_get_text(timer, "part_of"), "step") == 0)
            json_object_set_new(phases, hc_json_get_text(timer, "name"),
                                json_real(hc_json_get(timer, "mean") / steps));
    }
    return phases;
}

// A report of `run` has a deck in place of a problem, and no revision.
static const char *problem_of(const run *r) {
    return text(r->json, "problem", text(r->json, "deck", "?"));
}

static bool read_run(run *r, const run *base, hc_error *error) {
    r->cells = hc_json_get(r->json, "cells");
    r->score = hc_json_get(r->json, "cell_steps_per_second");
    r->ranks = hc_json_get(r->json, "ranks");
    if (hc_json_is(r->json, "stand_in"))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s has no score; it ran on the stand-in, which measures nothing",
                       r->path);
    if (strcmp(hc_json_get_text(r->json, "verdict"), "pass") != 0 || !(r->cells > 0) ||
        !(r->ranks > 0) || !(r->score > 0))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s has no score; only a run, bench or suite that passed has one",
                       r->path);
    if (strcmp(problem_of(r), problem_of(base)) != 0 ||
        hc_json_get(r->json, "revision") != hc_json_get(base->json, "revision"))
        return hc_fail(error, HC_EXIT_INPUT,
                       "different problems or revisions cannot be ranked: %.200s is %.200s, "
                       "revision %g, but %.200s is %.200s, revision %g",
                       base->path, problem_of(base), hc_json_get(base->json, "revision"), r->path,
                       problem_of(r), hc_json_get(r->json, "revision"));
    const double gpus = hc_json_get(r->json, "gpus");
    r->has_gpus = gpus > 0;
    r->units = r->has_gpus ? gpus : r->ranks * fmax(1, hc_json_get(r->json, "threads"));
    r->phases = phases_of(r);
    return true;
}

// Cores and GPUs have no common unit, and so no efficiency.
static const char *scaling_of(const run *r, const run *base) {
    if (r->has_gpus != base->has_gpus)
        return "none";
    if (r->cells == base->cells)
        return r == base ? "base" : "strong";
    return r->cells * base->units == base->cells * r->units ? "weak" : "mixed";
}

// The gain in cells a second, which serves weak and strong scaling alike.
static double speed_up(const run *r, const run *base, const char *phase) {
    const double ours = hc_json_get(r->phases, phase), theirs = hc_json_get(base->phases, phase);
    return ours > 0 && theirs > 0 ? theirs / ours * r->cells / base->cells : NAN;
}

static double efficiency(const run *r, const run *base, const char *phase) {
    return r->has_gpus == base->has_gpus ? speed_up(r, base, phase) * base->units / r->units : NAN;
}

static hc_label figure(double value, const char *format, const char *otherwise) {
    hc_label label;
    snprintf(label.text, sizeof label.text, isfinite(value) ? format : otherwise, value);
    return label;
}

static void print_details(const run *r, const run *base) {
    hc_say("\n");
    hc_say_item("report", "%s, against %s", r->path, base->path);
    hc_say_differences(r->json, base->json);
    hc_say("  %-22s %12s %12s %9s %11s\n", "a step's phases", "first", "this", "speed-up",
           "efficiency");
    const char *phase;
    json_t *value;
    json_object_foreach (r->phases, phase, value)
        hc_say("    %-20.20s %12s %12s %9s %11s\n", phase,
               hc_seconds_text(hc_json_get(base->phases, phase)).text,
               hc_seconds_text(json_number_value(value)).text,
               figure(speed_up(r, base, phase), "%.2f", "-").text,
               figure(100 * efficiency(r, base, phase), "%.1f%%", "-").text);
}

static const char *last_part(const char *path, size_t room) {
    return path + (strlen(path) > room ? strlen(path) - room : 0);
}

static void print_text(const run *runs, int count) {
    hc_say("%-22s %7s %7s %12s %9s %10s %7s\n", "Report", "ranks", "units", "cell-steps/s",
           "speed-up", "efficiency", "scaling");
    for (const run *r = runs; r < runs + count; r++)
        hc_say("%-22s %7.0f %7.0f %12.4g %9.2f %10s %7s\n", last_part(r->path, 22), r->ranks,
               r->units, r->score, speed_up(r, runs, "step"),
               figure(100 * efficiency(r, runs, "step"), "%.1f%%", "-").text, scaling_of(r, runs));
    hc_say("Units are GPUs, or else ranks times threads.\n");
    for (const run *r = runs + 1; r < runs + count; r++)
        print_details(r, runs);
}

// For the caller to free.
static char *joined(const json_t *lines) {
    size_t room = 1;
    for (size_t n = 0; n < json_array_size(lines); n++)
        room += json_string_length(json_array_get(lines, n)) + 2;
    char *all = hc_allocate(room, 1), *end = all;
    for (size_t n = 0; n < json_array_size(lines); n++)
        end = stpcpy(stpcpy(end, n > 0 ? "; " : ""), json_string_value(json_array_get(lines, n)));
    return all;
}

static void print_csv(const run *r, const run *base) {
    json_t *changes = hc_report_differences(r->json, base->json), *value;
    char *all_changes = joined(changes);
    const char *phase;
    json_object_foreach (r->phases, phase, value) {
        hc_say_cell(r->path, true);
        hc_say(",%.0f,%.0f,%.0f,", r->ranks, r->units, r->cells);
        hc_say_cell(phase, false);
        hc_say(",%.6g,%.6g,%s,%s,%s,", json_number_value(value), r->score,
               figure(speed_up(r, base, phase), "%.6g", "").text,
               figure(efficiency(r, base, phase), "%.6g", "").text, scaling_of(r, base));
        hc_say_cell(strcmp(phase, "step") == 0 ? all_changes : "", true);
        hc_say("\n");
    }
    free(all_changes);
    json_decref(changes);
}

// A suite has a run for each of its problems, and any other report is one run.
static bool read_runs(run *runs, int count, json_t *const *reports, char *const *paths,
                      const char *problem, hc_error *error) {
    for (int n = 0; n < count; n++) {
        runs[n].json = problem ? hc_suite_problem(reports[n], problem) : reports[n];
        hc_append(runs[n].path, sizeof runs->path, problem ? "%s#%s" : "%s", paths[n], problem);
        if (!read_run(&runs[n], runs, error))
            return false;
    }
    return true;
}

static bool check_same_kind(const json_t *report, const char *path, const json_t *base,
                            const char *base_path, hc_error *error) {
    const json_t *ours = json_object_get(report, "problems"),
                 *theirs = json_object_get(base, "problems");
    if (!ours != !theirs)
        return hc_fail(error, HC_EXIT_INPUT,
                       "a suite can be compared only with another suite: %.300s and %.300s",
                       base_path, path);
    if (ours && !(hc_json_says(report, "verdict", "pass") && hc_json_get(report, "score") > 0))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%.400s has no score; only a suite that finished and passed has one", path);
    bool same = json_array_size(ours) == json_array_size(theirs) &&
                json_array_size(ours) <= HC_FROZEN_PROBLEMS;
    HC_EACH_ITEM (problem, n, base, "problems")
        same = same && hc_suite_problem(report, hc_json_get_text(problem, "problem"));
    return same || hc_fail(error, HC_EXIT_INPUT,
                           "suites of different problems cannot be ranked: %.300s and %.300s",
                           base_path, path);
}

// Each report's rates with the first's weights and references, so that the scores can be compared.
static void print_scores(int count, json_t *const *reports, char *const *paths) {
    hc_say("%-42s %12s %9s\n", "Suite, with the first's weights", "score", "speed-up");
    for (int n = 0; n < count; n++) {
        const double score = hc_suite_score(reports[n], json_object_get(reports[0], "tender"));
        hc_say("%-42s %12.4g %9.2f\n", last_part(paths[n], 42), score,
               score / hc_json_get(reports[0], "score"));
    }
    hc_say("\n");
}

static bool check_regression(const run *r, const run *base, double least, hc_error *error) {
    const double gain = r->score / base->score;
    return gain >= least ||
           hc_fail(error, HC_EXIT_CHECK,
                   "a regression: the rate of %.300s is %.3g%% under that of %.300s, and "
                   "--max-regression is %g%%",
                   r->path, 100 * (1 - gain), base->path, 100 * (1 - least));
}

// `runs` has a group of `count` for each problem.
static bool print_groups(const run *runs, int groups, int count, hc_comparison_options options,
                         hc_error *error) {
    bool ok = true;
    if (options.csv)
        hc_say("report,ranks,units,cells,phase,seconds_per_step,cell_steps_per_second,speed_up,"
               "efficiency,scaling,differences\n");
    for (const run *base = runs; base < runs + (size_t)groups * count; base += count) {
        if (!options.csv && base > runs)
            hc_say("\n");
        if (!options.csv)
            print_text(base, count);
        for (const run *r = base; r < base + count; r++) {
            if (options.csv)
                print_csv(r, base);
            ok = ok && check_regression(r, base, options.least_speed_up, error);
        }
    }
    return ok;
}

bool hc_reports_compare(int count, json_t *const *reports, char *const *paths,
                        hc_comparison_options options, hc_error *error) {
    for (int n = 0; n < count; n++)
        if (!hc_report_is_consistent(paths[n], reports[n], error) ||
            !check_same_kind(reports[n], paths[n], reports[0], paths[0], error))
            return false;
    const json_t *problems = json_object_get(reports[0], "problems");
    const int groups = problems ? (int)json_array_size(problems) : 1;
    run *runs = hc_allocate((size_t)groups * count, sizeof *runs);
    bool ok = true;
    for (int n = 0; ok && n < groups; n++)
        ok = read_runs(runs + (size_t)n * count, count, reports, paths,
                       problems ? hc_json_get_text(json_array_get(problems, n), "problem") : NULL,
                       error);
    if (ok && problems && !options.csv)
        print_scores(count, reports, paths);
    ok = ok && print_groups(runs, groups, count, options, error);
    for (run *r = runs; r < runs + (size_t)groups * count; r++)
        json_decref(r->phases);
    free(runs);
    return ok;
}
