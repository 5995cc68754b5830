// Medians, majorities and the placing of blame.
#include "verify/diagnose/probes.h"

#include "memory/arena.h"

#include <math.h>
#include <stdlib.h>

static int by_time(const void *first, const void *second) {
    const double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

static int by_value(const void *first, const void *second) {
    const uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

// The lower median, since one bad node of four spoils half of the links.
void hc_sort_times(double *seconds, int count) {
    qsort(seconds, (size_t)count, sizeof *seconds, by_time);
}

double hc_typical_time(double *seconds, int count) {
    hc_sort_times(seconds, count);
    return count == 0 ? NAN : seconds[count < 4 ? 0 : (count - 1) / 2];
}

void hc_least_slowdowns(const double *seconds, int ranks, int repeats, double *slowdown) {
    double *column = hc_allocate((size_t)ranks, sizeof *column);
    for (int repeat = 0; repeat < repeats; repeat++) {
        for (int rank = 0; rank < ranks; rank++)
            column[rank] = seconds[rank * repeats + repeat];
        const double typical = hc_typical_time(column, ranks);
        for (int rank = 0; rank < ranks; rank++) {
            const double ratio = typical > 0 ? seconds[rank * repeats + repeat] / typical : 1;
            slowdown[rank] = repeat == 0 ? ratio : fmin(slowdown[rank], ratio);
        }
    }
    free(column);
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

void hc_blame_places(const hc_edge *edges, int count, int places, bool *guilty) {
    struct {
        int edges, slow, last_slow_to;
        bool several;
    } *tally = hc_allocate((size_t)places, sizeof *tally);
    for (const hc_edge *edge = edges; edge < edges + count; edge++)
        for (int side = 0; side < 2; side++) {
            const int here = edge->end[side], there = edge->end[!side];
            tally[here].edges++;
            if (!edge->slow)
                continue;
            tally[here].several |= tally[here].slow++ > 0 && tally[here].last_slow_to != there;
            tally[here].last_slow_to = there;
        }
    for (int place = 0; place < places; place++)
        guilty[place] = tally[place].several && 2 * tally[place].slow > tally[place].edges;
    free(tally);
}
