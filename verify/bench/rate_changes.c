// Finds where a benchmark's rate changed for good, by binary segmentation: the series is cut where
// its two parts differ most, and then each part in turn.
#include "verify/bench/series.h"
#include "verify/statistics.h"

#include <math.h>

enum { LEAST_POINTS = 2 };

static const double LEAST_SECONDS = 2; // on each side of a change
static const double LEAST_CHANGE = 1.15;
static const double DEVIATIONS = 6; // of the noise

static double level_of(const hc_stretch *point) {
    return log(point->seconds / point->steps);
}

double hc_median_step(const hc_stretch *first, const hc_stretch *end) {
    double seconds[HC_MOST_POINTS];
    for (const hc_stretch *point = first; point < end; point++)
        seconds[point - first] = point->seconds / point->steps;
    return hc_quantile(seconds, (int)(end - first), 0.5);
}

// The deviation of a point's level, from the steps between neighbours, which few changes disturb.
static double noise_of(const hc_stretch *points, int count) {
    double steps[HC_MOST_POINTS];
    for (int n = 1; n < count; n++)
        steps[n - 1] = fabs(level_of(&points[n]) - level_of(&points[n - 1]));
    return hc_quantile(steps, count - 1, 0.5) / (0.674 * sqrt(2));
}

typedef struct {
    int at;
    double strength; // the difference of the parts, in the errors of one point; 0 for no cut
} cut;

// Means find the place. Medians then confirm it, which a short spike does not move.
static cut best_cut(const hc_stretch *points, int first, int end, double noise) {
    const double began = first > 0 ? points[first - 1].end : 0;
    double total = 0, before = 0;
    for (int n = first; n < end; n++)
        total += level_of(&points[n]);
    cut best = {0};
    for (int at = first + 1; at < end; at++) {
        const int left = at - first, right = end - at;
        const double time = points[at - 1].end, error = sqrt(1.0 / left + 1.0 / right);
        before += level_of(&points[at - 1]);
        const double strength = fabs(before / left - (total - before) / right) / error;
        if (strength <= best.strength || hc_imin(left, right) < LEAST_POINTS ||
            fmin(time - began, points[end - 1].end - time) < LEAST_SECONDS)
            continue;
        const double change = fabs(log(hc_median_step(points + first, points + at) /
                                       hc_median_step(points + at, points + end)));
        if (change > log(LEAST_CHANGE) && change > DEVIATIONS * noise * error)
            best = (cut){at, strength};
    }
    return best;
}

int hc_find_rate_changes(const hc_stretch *points, int count, int at[HC_MOST_RATE_CHANGES]) {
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
    return changes;
}
