// Reads the reports of plan.from, checks that they fit the planned job, and finds in each the cost
// of a cell.
#include "app/estimate/estimate.h"

#include "app/files/replace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool refuse(hc_error *error, const char *path, const char *format, ...) HC_PRINTF(3, 4);

static bool refuse(hc_error *error, const char *path, const char *format, ...) {
    char why[560];
    HC_FORMAT(why, format);
    return hc_fail(error, HC_EXIT_INPUT, "plan.from: %.400s %s", path, why);
}

// A figure of a timer, such as "max", for one step.
static double per_step(const json_t *report, const char *timer, const char *figure) {
    return hc_json_get(hc_report_timer(report, timer), figure) /
           hc_json_get(hc_report_timer(report, "step"), "calls");
}

// The busiest rank is the one that waits least.
static double working_seconds(const json_t *report) {
    return hc_json_get(report, "seconds_per_step") - per_step(report, "halo wait", "min") -
           per_step(report, "reductions", "min");
}

static bool check_measured(const char *path, const json_t *report, const hc_frozen_problem *frozen,
                           hc_error *error) {
    const double revision = hc_json_get(report, "revision"), seconds = working_seconds(report);
    if (!hc_json_says(report, "command", "run") && !hc_json_says(report, "command", "bench"))
        return refuse(error, path, "is not a report of run, bench or suite");
    if (!hc_json_says(report, "verdict", "pass"))
        return refuse(error, path, "is of a run that did not pass");
    if (hc_json_is(report, "stand_in") || hc_json_says(report, "backend", "emulated"))
        return refuse(error, path,
                      "is of the stand-in or the emulated device: it measures nothing");
    if (!hc_json_says(report, "precision", HC_PRECISION))
        return refuse(error, path, "is not in " HC_PRECISION " precision, as this binary is");
    if (frozen && json_object_get(report, "problem") &&
        !hc_json_says(report, "problem", frozen->name))
        return refuse(error, path, "is of another problem: %.200s, not %s",
                      hc_json_get_text(report, "problem"), frozen->name);
    if (frozen && revision != 0 && revision != frozen->revision)
        return refuse(error, path, "is of revision %g of %s, not %d", revision, frozen->name,
                      frozen->revision);
    return (isfinite(seconds) && seconds > 0) ||
           refuse(error, path, "has no timed step; a run needs two steps or more");
}

// A key that is newer than the report has its default.
static bool read_settings(const char *path, const json_t *report, hc_settings *settings,
                          hc_error *error) {
    *settings = hc_settings_defaults();
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        const json_t *value = json_object_get(json_object_get(report, "settings"), key->name);
        hc_error unused;
        if (value ? !json_is_string(value) ||
                        !hc_key_set(key, settings, json_string_value(value), &unused)
                  : key->required)
            return refuse(error, path, "has no valid %s among its settings", key->name);
    }
    return settings->verify.inject == HC_FAULT_NONE ||
           refuse(error, path, "is of a run with an injected fault");
}

static bool starts_with_any(const char *name, const char *const *starts) {
    while (*starts && strncmp(name, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

// Whether two values of a key make other kernels run, or the same kernels on another ocean. The
// outline allows for the keys that follow the size of a job.
static bool changes_the_work(const hc_key *key, const char *a, const char *b) {
    static const char *const of_kernels[] = {"grid.geometry", "grid.active_cells", NULL};
    static const char *const of_size[] = {"grid.",
                                          "time.",
                                          "init.seed",
                                          "init.noise",
                                          "init.file",
                                          "free_surface.levels",
                                          "free_surface.max_iterations",
                                          NULL};
    static const char *const on_or_off[] = {"closure.viscosity", "closure.diffusivity",
                                            "free_surface.fixed_iterations", NULL};
    if (starts_with_any(key->name, on_or_off))
        return (strtod(a, NULL) == 0) != (strtod(b, NULL) == 0);
    return strcmp(a, b) != 0 && (starts_with_any(key->name, of_kernels) ||
                                 !(key->same_answer || starts_with_any(key->name, of_size)));
}

static bool check_same_physics(const char *path, const hc_settings *measured,
                               const hc_settings *planned, hc_error *error) {
    for (const hc_key *key = hc_keys; key < hc_keys + hc_key_count; key++) {
        const hc_value theirs = hc_key_get(key, measured), ours = hc_key_get(key, planned);
        if (changes_the_work(key, theirs.text, ours.text))
            return refuse(error, path,
                          "is of other physics: %s is %.100s there, and %.100s in the plan",
                          key->name, theirs.text, ours.text);
    }
    return true;
}

static hc_backend backend_of(const json_t *report) {
    return hc_json_says(report, "backend", "gpu") ? HC_BACKEND_GPU : HC_BACKEND_CPU;
}

// A planned rank is like the ranks of the reports, so those must be like each other.
static bool check_same_ranks(const char *path, const json_t *report, const json_t *first,
                             const hc_settings *planned, hc_error *error) {
    static const char *const fields[] = {"backend", "device", "threads", NULL};
    for (const char *const *field = fields; *field; field++)
        if (!json_equal(json_object_get(report, *field), json_object_get(first, *field)))
            return refuse(error, path, "and the first report differ in \"%s\", or lack it", *field);
    const hc_backend wanted = planned->job.device.backend;
    return wanted == HC_BACKEND_AUTO || wanted == backend_of(report) ||
           refuse(error, path, "is of another back end than device.backend");
}

// A count from a report, or 0 if it cannot be one.
static int count_of(const json_t *object, const char *field) {
    const double count = hc_json_get(object, field);
    return count >= 1 && count <= 1e8 ? (int)count : 0;
}

static int iterations_of(const json_t *report, const hc_settings *settings) {
    const int fixed = settings->job.model.surface.fixed_iterations;
    return fixed ? fixed : hc_imin(count_of(report, "surface_iterations"), 1000000);
}

static hc_work_kind kind_of(const char *timer) {
    static const char *const timers[HC_OTHER_WORK][4] = {
        [HC_MOMENTUM_WORK] = {"momentum"},
        [HC_MIXING_WORK] = {"closures", "vertical viscosity"},
        [HC_W_WORK] = {"vertical momentum"},
        [HC_CORRECTION_WORK] = {"correction"},
        [HC_TRACER_WORK] = {"tracers", "columns"},
        [HC_SURFACE_WORK] = {"free surface", "pressure", "level "}};
    hc_work_kind kind = 0;
    while (kind < HC_OTHER_WORK && !starts_with_any(timer, timers[kind]))
        kind++;
    return kind;
}

// No kind gets more than the earlier kinds leave, since the multigrid's timers include its waits.
static void find_costs(hc_sample *sample, const json_t *report, const double *work) {
    double timed[HC_WORK_KINDS] = {0}, left = sample->seconds;
    HC_EACH_ITEM (timer, n, report, "timers") {
        const char *name = hc_json_get_text(timer, "name");
        if (sample->kernels_timed)
            timed[kind_of(name)] += fmax(0, per_step(report, name, "max"));
    }
    for (hc_work_kind kind = 0; kind < HC_WORK_KINDS; kind++) {
        const double seconds = kind == HC_OTHER_WORK ? left : fmin(left, timed[kind]);
        sample->cost[kind] = seconds / work[kind];
        left -= seconds;
    }
}

static bool make_sample(hc_sample *sample, const char *path, const json_t *report,
                        hc_settings *settings, hc_error *error) {
    const hc_model_settings *model = &settings->job.model;
    const json_t *cuts = json_object_get(report, "partition");
    const int ranks = count_of(report, "ranks"), nodes = count_of(report, "nodes");
    const double cells = hc_json_get(report, "cells");
    hc_partition partition;
    settings->job.partition.px = count_of(cuts, "px");
    if (!ranks || !nodes || cells != (double)model->shape.nx * model->shape.ny * model->shape.nz ||
        !hc_partition_create(&partition, &model->shape, ranks, hc_model_halo(model),
                             &settings->job.partition, error))
        return refuse(error, path, "has cells, ranks or a partition that do not fit its settings");
    hc_outline outline = {.settings = model,
                          .partition = &partition,
                          .backend = backend_of(report),
                          .iterations = iterations_of(report, settings)};
    hc_model_outline(&outline);
    hc_partition_destroy(&partition);
    *sample = (hc_sample){
        .cells = outline.work[HC_OTHER_WORK],
        .seconds = working_seconds(report),
        .wet_share = hc_json_get(report, "wet_cells") * hc_json_get(cuts, "imbalance") / cells,
        .ranks_per_node = hc_pieces(ranks, nodes),
        .kernels_timed = outline.backend == HC_BACKEND_CPU || settings->job.device.time_kernels};
    if (!sample->kernels_timed) // a GPU goes on working while its host waits
        sample->seconds = hc_json_get(report, "seconds_per_step");
    find_costs(sample, report, outline.work);
    return true;
}

static void insert(hc_samples *samples, hc_sample added) {
    hc_sample *place = samples->sample, *end = place + samples->count;
    while (place < end && place->cells < added.cells)
        place++;
    if (place == end || place->cells > added.cells) {
        memmove(place + 1, place, (end - place) * sizeof *place);
        samples->count++;
        *place = added;
    } else if (added.seconds < place->seconds) {
        *place = added;
    }
}

// The report in a file, or in a suite's that of the planned problem. For the caller to release.
static json_t *read_report(const char *path, const hc_settings *planned, hc_error *error) {
    if (*planned->report.file && hc_same_file(path, planned->report.file)) {
        refuse(error, path, "is also report.file; give each a name of its own");
        return NULL;
    }
    json_t *file = hc_report_read(path, error);
    if (!hc_json_says(file, "command", "suite"))
        return file;
    const hc_frozen_problem *frozen = hc_frozen_problem_of(planned->deck);
    const char *name = frozen ? frozen->name : planned->deck;
    json_t *report = json_deep_copy(hc_suite_problem(file, name));
    if (!report)
        refuse(error, path, "is of a suite without the problem %.400s", name);
    json_decref(file);
    return report;
}

static bool add_report(hc_samples *samples, const char *path, const json_t *report,
                       const json_t *first, const hc_settings *planned, hc_error *error) {
    hc_settings measured;
    hc_sample sample = {0};
    if (!check_measured(path, report, hc_frozen_problem_of(planned->deck), error) ||
        !hc_report_is_consistent(path, report, error) ||
        !read_settings(path, report, &measured, error) ||
        !check_same_physics(path, &measured, planned, error) ||
        !check_same_ranks(path, report, first, planned, error) ||
        !make_sample(&sample, path, report, &measured, error))
        return false;
    insert(samples, sample);
    samples->backend = backend_of(report);
    samples->iterations = hc_imax(samples->iterations, iterations_of(report, planned));
    return true;
}

bool hc_samples_read(hc_samples *samples, const hc_settings *planned, hc_error *error) {
    char list[HC_PATH_SIZE], *rest = strcpy(list, planned->estimate.from);
    json_t *first = NULL;
    bool ok = true;
    samples->count = samples->iterations = 0;
    while (ok && rest) {
        char *path = strsep(&rest, ",");
        path += strspn(path, " ");
        json_t *report = *path ? read_report(path, planned, error) : NULL;
        if (!*path)
            hc_fail(error, HC_EXIT_INPUT, "plan.from has an empty name; drop the spare comma");
        first = first ? first : json_incref(report);
        ok = report && add_report(samples, path, report, first, planned, error);
        json_decref(report);
    }
    json_decref(first);
    return ok;
}
