// Whether the figures of a report agree with each other. A report states its speed several times
// over, so a number that was edited alone contradicts another.
//
// A missing figure is NaN here. Every comparison with NaN is false, and so finds nothing.
#include "app/report/report.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// Times are sums of many terms, added in different orders.
static const double ROUNDING = 1e-9;

typedef struct {
    const json_t *report;
    json_t *reasons;
} inquiry;

static double number(const inquiry *q, const char *path) {
    return hc_number_at(q->report, path);
}

static double setting(const inquiry *q, const char *key) {
    const char *text = hc_json_get_text(json_object_get(q->report, "settings"), key);
    return *text ? strtod(text, NULL) : NAN;
}

static bool exceeds(double value, double limit) {
    return value > limit + ROUNDING * fabs(limit);
}

static void must_equal(inquiry *q, const char *name, double value, const char *other, double due) {
    if (exceeds(value, due) || exceeds(due, value))
        json_array_append_new(
            q->reasons, json_sprintf("%s is %.10g, but %s is %.10g", name, value, other, due));
}

static void must_not_exceed(inquiry *q, const char *name, double value, const char *other,
                            double limit) {
    if (exceeds(value, limit))
        json_array_append_new(q->reasons, json_sprintf("%s is %.10g, which is more than %s, %.10g",
                                                       name, value, other, limit));
}

static void field_must_equal(inquiry *q, const char *field, const char *other, double due) {
    must_equal(q, field, number(q, field), other, due);
}

static double total_of(const json_t *list) {
    double total = list ? 0 : NAN;
    for (size_t n = 0; n < json_array_size(list); n++)
        total += json_number_value(json_array_get(list, n));
    return total;
}

static double length_of(const json_t *list) {
    return json_is_array(list) ? (double)json_array_size(list) : NAN;
}

static void check_cells(inquiry *q) {
    const double nx = setting(q, "grid.nx"), ny = setting(q, "grid.ny"), nz = setting(q, "grid.nz");
    field_must_equal(q, "cells", "grid.nx x grid.ny x grid.nz", nx * ny * nz);
    must_equal(q, "grid.nx", nx, "patch x copies in x",
               number(q, "patch/0") * number(q, "copies/0"));
    must_equal(q, "grid.ny", ny, "patch x copies in y",
               number(q, "patch/1") * number(q, "copies/1"));
    must_equal(q, "grid.nz", nz, "the patch's", number(q, "patch/2"));
    must_not_exceed(q, "wet_cells", number(q, "wet_cells"), "cells", number(q, "cells"));
    const json_t *x = hc_json_at(q->report, "partition/x"),
                 *y = hc_json_at(q->report, "partition/y");
    must_equal(q, "grid.nx", nx, "the sum of partition.x", total_of(x));
    must_equal(q, "grid.ny", ny, "the sum of partition.y", total_of(y));
    must_equal(q, "partition.px", number(q, "partition/px"), "the count of widths", length_of(x));
    must_equal(q, "partition.py", number(q, "partition/py"), "the count of widths", length_of(y));
    field_must_equal(q, "ranks", "the partition's", length_of(x) * length_of(y));
    field_must_equal(q, "ranks", "the count in binding",
                     length_of(hc_json_at(q->report, "binding")));
}

static void check_rates(inquiry *q) {
    const double seconds = number(q, "seconds_per_step"), rate = number(q, "cells") / seconds;
    field_must_equal(q, "cell_steps_per_second", "cells / seconds_per_step", rate);
    field_must_equal(q, "measured_cell_steps_per_second", "cells / seconds_per_step", rate);
    const double days = setting(q, "time.dt") / seconds,
                 years = number(q, "simulated_years_per_day");
    must_equal(q, "simulated_years_per_day", years, "what seconds_per_step gives",
               days / HC_DAYS_A_YEAR);
}

// The mean lies between its values if all other ranks had the least time, and if all had the most.
static void check_timer(inquiry *q, const json_t *timer, const json_t *step) {
    const double ranks = number(q, "ranks"), mean = hc_number_at(timer, "mean");
    const double least = hc_number_at(timer, "min"), most = hc_number_at(timer, "max");
    const char *name = hc_json_get_text(timer, "name");
    if (exceeds(least, most) || exceeds((most + (ranks - 1) * least) / ranks, mean) ||
        exceeds(mean, (least + (ranks - 1) * most) / ranks))
        json_array_append_new(q->reasons,
                              json_sprintf("the timer \"%s\" has a min, mean and max that %g ranks "
                                           "cannot give",
                                           name, ranks));
    if (hc_json_says(timer, "part_of", "step") && exceeds(mean, hc_number_at(step, "mean")))
        json_array_append_new(q->reasons,
                              json_sprintf("the timer \"%s\" is longer than the whole step", name));
}

// Returns the time of the timed steps on the slowest rank.
static double check_timers(inquiry *q) {
    const json_t *step = hc_report_timer(q->report, "step");
    const double calls = hc_number_at(step, "calls"), steps = number(q, "steps");
    const double seconds = number(q, "seconds_per_step") * calls;
    must_equal(q, "the timer \"step\"", hc_number_at(step, "max"), "seconds_per_step x its calls",
               seconds);
    must_equal(q, "the count of timed steps", calls, "rounds x steps", number(q, "rounds") * steps);
    must_equal(q, "the count of timed steps", calls, "what steps and first_step give",
               steps - number(q, "first_step") - 1);
    HC_EACH_ITEM (timer, n, q->report, "timers")
        check_timer(q, timer, step);
    return seconds;
}

// A round's time is that of its slowest rank, which need not be the same rank in every round.
static void check_rounds(inquiry *q, double slowest_rank) {
    const double least = number(q, "round_seconds/min"), most = number(q, "round_seconds/max");
    const double mean = number(q, "round_seconds/mean"), rounds = number(q, "rounds");
    const double wall_clock = number(q, "duration") + number(q, "suspended_seconds");
    const char *all = "rounds x round_seconds.mean";
    must_not_exceed(q, "the time of the steps", slowest_rank, all, rounds * mean);
    must_not_exceed(q, all, rounds * mean, "the steps of all ranks",
                    number(q, "ranks") * slowest_rank);
    must_equal(q, "duration + suspended_seconds", wall_clock,
               "rounds x round_seconds.mean + untimed_seconds",
               rounds * mean + number(q, "untimed_seconds"));
    must_not_exceed(q, "round_seconds.min", least, "the mean", mean);
    must_not_exceed(q, "round_seconds.mean", mean, "the max", most);
    must_not_exceed(q, "seconds_per_step", number(q, "seconds_per_step"), "the slowest step",
                    number(q, "slowest_steps/0/seconds"));
    must_not_exceed(q, "the slowest step", number(q, "slowest_steps/0/seconds"),
                    "round_seconds.max", most);

    // These hold for any set of numbers. The variance is a small difference of large sums.
    const double variance = pow(number(q, "round_seconds/deviation"), 2),
                 slack = 1e-7 * mean * mean;
    if (variance > (most - mean) * (mean - least) + slack ||
        pow(fmax(most - mean, mean - least), 2) > (rounds - 1) * variance + rounds * slack)
        json_array_append_new(q->reasons,
                              json_sprintf("no %g rounds have these round_seconds", rounds));
}

static void check_resources(inquiry *q) {
    const double nodes = number(q, "nodes");
    must_not_exceed(q, "nodes", nodes, "ranks", number(q, "ranks"));
    must_not_exceed(q, "gpus", number(q, "gpus"), "ranks", number(q, "ranks"));
    must_not_exceed(q, "bytes_off_node", number(q, "bytes_off_node"),
                    nodes == 1 ? "what one node can send to others" : "bytes_sent",
                    nodes == 1 ? 0 : number(q, "bytes_sent"));
    const bool on_host = hc_json_says(q->report, "backend", "cpu");
    const double peak = number(q, on_host ? "arenas/host/peak" : "arenas/device/peak");
    field_must_equal(q, "memory_share", "the arenas' peak over rank_memory",
                     (peak + number(q, "arenas/comm/peak")) / number(q, "rank_memory"));
}

static void check_digests(inquiry *q) {
    const char *digest = hc_json_get_text(q->report, "digest");
    const char *patch = hc_json_get_text(q->report, "patch_digest");
    const json_t *stated = json_object_get(q->report, "digest_checksum");
    json_t *due =
        hc_json_digest(hc_digest_checksum(strtoull(digest, NULL, 16), strtoull(patch, NULL, 16)));
    if (stated && !json_equal(stated, due))
        json_array_append_new(q->reasons,
                              json_string("digest and patch_digest do not give digest_checksum"));
    json_decref(due);
}

static void check_energy(inquiry *q, double seconds) {
    field_must_equal(q, "joules", "watts x the time of the steps", number(q, "watts") * seconds);
    const bool known = json_is_string(json_object_get(q->report, "joules_source"));
    if (known != (number(q, "joules") > 0) || known != (number(q, "watts") > 0))
        json_array_append_new(
            q->reasons, json_string("only some of joules, watts and joules_source are given"));
}

// A problem that failed early has no rate, and may lack some fields.
static void check_suite(inquiry *q) {
    static const char *const shared[] = {"ranks",   "nodes",   "threads", "gpus",
                                         "backend", "machine", "build",   NULL};
    const double score = hc_suite_score(q->report, json_object_get(q->report, "tender"));
    field_must_equal(q, "score", "the weighted mean of its problems", score);
    if (isnan(score) && !isnan(number(q, "score")))
        json_array_append_new(q->reasons, json_string("it has a score, but lacks a rate, a weight "
                                                      "or a reference that the score rests on"));
    for (const char *const *field = shared; *field; field++) {
        bool same = true;
        HC_EACH_ITEM (problem, n, q->report, "problems")
            same &=
                isnan(hc_number_at(problem, "cell_steps_per_second")) ||
                json_equal(json_object_get(problem, *field), json_object_get(q->report, *field));
        if (!same)
            json_array_append_new(q->reasons,
                                  json_sprintf("the suite and a problem differ in %s", *field));
    }
}

void hc_report_find_contradictions(const json_t *report, json_t *reasons) {
    inquiry q = {report, reasons};
    if (json_object_get(report, "problems")) {
        check_suite(&q);
        return;
    }
    // The figures of a run that broke off need not be whole.
    if (isnan(number(&q, "cell_steps_per_second")) &&
        isnan(number(&q, "measured_cell_steps_per_second")))
        return;
    check_cells(&q);
    check_rates(&q);
    const double seconds = check_timers(&q);
    check_rounds(&q, seconds);
    check_energy(&q, seconds);
    check_resources(&q);
    check_digests(&q);
}

bool hc_report_is_consistent(const char *path, const json_t *report, hc_error *error) {
    json_t *reasons = json_array();
    hc_report_find_contradictions(report, reasons);
    HC_EACH_ITEM (problem, n, report, "problems")
        hc_report_find_contradictions(problem, reasons);
    const bool ok =
        json_array_size(reasons) == 0 ||
        hc_fail(error, HC_EXIT_INPUT,
                "%.400s contradicts itself: %.400s. Use the report as report.file wrote it", path,
                json_string_value(json_array_get(reasons, 0)));
    json_decref(reasons);
    return ok;
}
