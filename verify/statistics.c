// Quantiles, majorities, and the limit that parts a slow member of a group from a noisy one.
#include "verify/statistics.h"

#include "grid/box.h"
#include "memory/arena.h"

#include <math.h>
#include <stdlib.h>

enum { LEAST_SAMPLES = 3, FEW_PAIRS = 30 };

static const double FALSE_ALARMS = 1e-3; // the chance that normal noise makes any member slow

static int by_time(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int by_value(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

void hc_sort_times(double *seconds, int count) {
    qsort(seconds, (size_t)count, sizeof *seconds, by_time);
}

double hc_quantile(double *values, int count, double share) {
    hc_sort_times(values, count);
    return count == 0 ? NAN : values[hc_imax((int)ceil(share * count) - 1, 0)];
}

double hc_typical_time(double *seconds, int count) {
    return hc_quantile(seconds, count, count < 4 ? 0 : 0.5);
}

bool hc_commonest(uint64_t *values, int count, uint64_t *commonest) {
    qsort(values, (size_t)count, sizeof *values, by_value);
    int longest = 0;
    bool alone = false;
    for (int n = 0, run = 0; n < count; n++) {
        run = n > 0 && values[n] == values[n - 1] ? run + 1 : 1;
        if (run >= longest)
            alone = run > longest;
        if (run > longest) {
            longest = run;
            *commonest = values[n];
        }
    }
    return alone;
}

// The count of samples under the true quantile is binomial. So the samples that lie one deviation
// of that count to either side give the error, whatever form the noise has.
hc_timing hc_timing_of(double *seconds, int count, double share) {
    if (count == 0)
        return (hc_timing){0};
    hc_sort_times(seconds, count);
    const double deviation = sqrt(count * share * (1 - share));
    const int at = (int)(share * (count - 1)), reach = (int)fmax(1, round(deviation));
    const int low = hc_imax(at - reach, 0), high = hc_imin(at + reach, count - 1);
    const double error =
        high > low ? log(seconds[high] / seconds[low]) / (high - low) * deviation : 0;
    return (hc_timing){count, (float)seconds[0], (float)seconds[at], (float)seconds[count / 2],
                       (float)error};
}

// The relative deviation of healthy members. Only those under the typical time count, since slow
// ones would widen it. The divisors are the distances of the quantiles in a normal distribution.
static double measure_spread(double *seconds, int count, double share) {
    const double ratio =
        hc_quantile(seconds, count, share) / hc_quantile(seconds, count, share / 2);
    return log(ratio) / (share == 0.5 ? 0.674 : 0.476);
}

hc_timing hc_timing_of_all(const hc_timing *members, int count) {
    double *least = hc_allocate((size_t)count, 3 * sizeof *least);
    double *low = least + count, *errors = low + count;
    for (int n = 0; n < count; n++) {
        least[n] = members[n].least;
        low[n] = members[n].low;
        errors[n] = members[n].error;
    }
    const hc_timing all = {
        .samples = members->samples,
        .least = (float)hc_typical_time(least, count),
        .low = (float)hc_typical_time(low, count),
        .error = (float)fmax(hc_quantile(errors, count, 0.5), measure_spread(low, count, 0.5))};
    free(least);
    return all;
}

hc_threshold hc_threshold_of(const hc_timing *members, int count, hc_rule rule) {
    double *seconds = hc_allocate((size_t)count + 1, 2 * sizeof *seconds),
           *errors = seconds + count;
    hc_threshold threshold = {.fixed = rule.given > 0};
    int measured = 0;
    for (const hc_timing *member = members; member < members + count; member++)
        if (member->samples > 0) {
            seconds[measured] = hc_judged_time(*member, threshold);
            errors[measured++] = member->error;
        }
    // Two bad hosts of five spoil seven pairs of ten, and so the median too.
    const double share = measured < 4                                                ? 0
                         : rule.of_pairs && !threshold.fixed && measured < FEW_PAIRS ? 0.25
                                                                                     : 0.5;
    const double error = hc_quantile(errors, measured, 0.51); // of two, the greater
    const double deviations = sqrt(2 * log(measured / FALSE_ALARMS));
    // With so few pairs the spread rests on two of them, and one lucky pair could hide any fault.
    const double most = share == 0.25 ? 2 * log(rule.margin) / deviations : INFINITY;
    const double spread = fmax(fmax(fmin(measure_spread(seconds, measured, share), most), error),
                               rule.spread / sqrt(measured));
    const double factor =
        threshold.fixed ? rule.given : fmax(rule.margin, exp(deviations * spread));
    threshold.typical = hc_quantile(seconds, measured, share);
    threshold.limit = fmax(factor * threshold.typical, threshold.typical + rule.slack);
    threshold.detectable = threshold.limit / threshold.typical * exp(2 * error);
    free(seconds);
    return threshold;
}

hc_rating hc_judge(hc_timing member, hc_threshold threshold) {
    if (member.samples == 0)
        return HC_NORMAL;
    if (hc_judged_time(member, threshold) > threshold.limit)
        return threshold.fixed || member.samples >= LEAST_SAMPLES ? HC_SLOW : HC_CLOSE;
    const bool close =
        member.low > sqrt(threshold.typical * threshold.limit) || member.median > threshold.limit;
    return close && !threshold.fixed ? HC_CLOSE : HC_NORMAL;
}
