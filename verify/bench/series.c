// Keeps the series of a benchmark, and puts it in the results.
#include "verify/bench/series.h"

#include "comm/collective.h"

#include <math.h>
#include <string.h>

static const double FIRST_PERIOD = 0.02; // s

static hc_interval joined(hc_interval a, hc_interval b) {
    if (a.steps == 0 || b.steps == 0)
        return a.steps == 0 ? b : a;
    return (hc_interval){b.end, a.steps + b.steps, a.seconds + b.seconds, a.work + b.work,
                         fmin(a.least_work, b.least_work)};
}

void hc_series_add_step(hc_series *series, double seconds, double waited) {
    const double work = fmax(seconds - waited, 1e-9);
    series->unsampled = joined(series->unsampled, (hc_interval){0, 1, seconds, work, work});
}

static void add_point(hc_series *series) {
    series->point[series->count++] = series->open;
    series->open = (hc_interval){0};
    if (series->count < HC_MOST_POINTS)
        return;
    series->count /= 2;
    for (ptrdiff_t n = 0; n < series->count; n++)
        series->point[n] = joined(series->point[2 * n], series->point[2 * n + 1]);
    series->period = series->point[series->count - 1].end / series->count;
}

double hc_series_sample(hc_series *series, double elapsed) {
    hc_interval sample = series->unsampled;
    double most[] = {-elapsed, sample.seconds};
    hc_allreduce(MPI_COMM_WORLD, most, 2, MPI_DOUBLE, MPI_MAX);
    sample.end = -most[0];
    sample.seconds = most[1];
    series->step_seconds = sample.seconds / sample.steps;
    series->unsampled = (hc_interval){0};
    series->open = joined(series->open, sample);
    series->unreported = joined(series->unreported, sample);
    const double began = series->count > 0 ? series->point[series->count - 1].end : 0;
    if (sample.end >= began + fmax(series->period, FIRST_PERIOD))
        add_point(series);
    return sample.end;
}

static json_t *rate_of(const hc_model *model, double step_seconds) {
    const double cells = (double)hc_cell_count(&model->settings);
    return hc_json_number(hc_gpu_is_stand_in() ? NAN : cells / step_seconds);
}

static void add_changes(const hc_interval *points, int count, const hc_model *model, json_t *tree) {
    int at[HC_MOST_RATE_CHANGES];
    const int changes = hc_find_rate_changes(points, count, at);
    for (int n = 0; n < changes; n++) {
        const hc_interval *first = points + (n > 0 ? at[n - 1] : 0), *change = points + at[n];
        const hc_interval *end = points + (n + 1 < changes ? at[n + 1] : count);
        hc_json_append(tree, "rate_changes", "{sf so so}", "seconds", change[-1].end, "before",
                       rate_of(model, hc_median_step(first, change)), "after",
                       rate_of(model, hc_median_step(change, end)));
    }
}

// The interval that is still open is the last point, so that the series reaches the present.
void hc_series_report(hc_series *series, const hc_model *model, json_t *tree) {
    hc_interval points[HC_MOST_POINTS];
    int count = series->count;
    memcpy(points, series->point, sizeof points);
    if (series->open.steps > 0)
        points[count++] = series->open;
    hc_json_add(tree, "{s[] s[]}", "series", "rate_changes");
    for (const hc_interval *point = points; point < points + count; point++)
        hc_json_append(tree, "series", "{sf so}", "seconds", point->end, "cell_steps_per_second",
                       rate_of(model, point->seconds / point->steps));
    add_changes(points, count, model, tree);

    const hc_interval last = series->unreported;
    json_t *latest = json_pack("{sf so}", "seconds", last.end, "cell_steps_per_second",
                               rate_of(model, last.seconds / last.steps));
    hc_find_slow_hosts(points, count, last, model, tree, latest);
    if (last.steps > 0)
        json_object_set(tree, "latest", latest);
    json_decref(latest);
    series->unreported = (hc_interval){0};
}
