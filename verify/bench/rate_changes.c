// Finds where a benchmark's rate changed for good, by circular binary segmentation: the series is
// cut before the span of points that differs most from the rest, and then each part in turn.
#include "verify/bench/series.h"
#include "verify/statistics.h"

#include <math.h>

enum { LEAST_POINTS = 2 };

// A change is a factor, and the seconds for which it must hold on each side. Small ones come and go
// on a healthy machine.
static const double SMALL_CHANGE = 1.15, SMALL_SECONDS = 8, LARGE_CHANGE = 1.6, LARGE_SECONDS = 2;
static const double DEVIATIONS = 6; // of the noise

static double level_of(const hc_interval *point) {
    return log(point->seconds / point->steps);
}

double hc_median_step(const hc_interval *first, const hc_interval *end) {
    double seconds[HC_MOST_POINTS];
    for (const hc_interval *point = first; point < end; point++)
        seconds[point - first] = point->seconds / point->steps;
    return hc_quantile(seconds, (int)(end - first), 0.5);
}

// The deviation of a point's level, from the steps between neighbours, which few changes disturb.
static double noise_of(const hc_interval *points, int count) {
    double steps[HC_MOST_POINTS];
    for (int n = 1; n < count; n++)
        steps[n - 1] = fabs(level_of(&points[n]) - level_of(&points[n - 1]));
    return hc_quantile(steps, count - 1, 0.5) / (0.674 * sqrt(2));
}

typedef struct {
    int at;
    double strength; // the difference of the parts, in the errors of one point; 0 for no cut
} cut;

static double length_of(const hc_interval *points, int first, int end) {
    return points[end - 1].end - (first > 0 ? points[first - 1].end : 0);
}

static bool is_change(const hc_interval *points, int first, int at, int end, double noise) {
    const double seconds = fmin(length_of(points, first, at), length_of(points, at, end));
    if (hc_imin(at - first, end - at) < LEAST_POINTS || seconds < LARGE_SECONDS)
        return false;
    const double change = fabs(log(hc_median_step(points + first, points + at) /
                                   hc_median_step(points + at, points + end)));
    return change > log(seconds < SMALL_SECONDS ? LARGE_CHANGE : SMALL_CHANGE) &&
           change > DEVIATIONS * noise * sqrt(1.0 / (at - first) + 1.0 / (end - at));
}

// Means find the span. Medians then confirm its ends, which a short spike does not move.
static cut best_cut(const hc_interval *points, int first, int end, double noise) {
    double sum[HC_MOST_POINTS + 1] = {0}; // of the levels before each point
    for (int n = first; n < end; n++)
        sum[n + 1] = sum[n] + level_of(&points[n]);
    cut best = {0};
    for (int from = first + 1; from < end; from++)
        for (int to = end; to > from; to--) {
            const double inside = to - from, outside = end - first - inside;
            const double span = sum[to] - sum[from];
            const double strength =
                fabs(span / inside - (sum[end] - span) / outside) / sqrt(1 / inside + 1 / outside);
            if (strength > best.strength && is_change(points, first, from, to, noise) &&
                (to == end || is_change(points, from, to, end, noise)))
                best = (cut){from, strength};
        }
    return best;
}

// A later cut may have left an earlier one with no change to show. Returns how many are kept.
static int drop_idle_cuts(const hc_interval *points, int count, int *at, int cuts, double noise) {
    int kept = 0;
    for (int n = 0; n < cuts; n++)
        if (is_change(points, kept > 0 ? at[kept - 1] : 0, at[n], n + 1 < cuts ? at[n + 1] : count,
                      noise))
            at[kept++] = at[n];
    return kept;
}

int hc_find_rate_changes(const hc_interval *points, int count, int at[HC_MOST_RATE_CHANGES]) {
    const double noise = count > 1 ? noise_of(points, count) : 0;
    int changes = 0;
    for (; changes < HC_MOST_RATE_CHANGES; changes++) {
        cut best = {0};
        for (int part = 0; part <= changes; part++) {
            const cut found = best_cut(points, part > 0 ? at[part - 1] : 0,
                                       part < changes ? at[part] : count, noise);
            best = found.strength > best.strength ? found : best;
        }
        if (best.strength == 0)
            break;
        int place = changes;
        for (; place > 0 && at[place - 1] > best.at; place--)
            at[place] = at[place - 1];
        at[place] = best.at;
    }
    return drop_idle_cuts(points, count, at, changes, noise);
}
