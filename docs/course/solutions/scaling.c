// A ratio of rates works for both strong and weak scaling. Efficiency may fall and then rise again.
#include "docs/course/course.h"

static double rate(run r) {
    return r.cells / r.seconds;
}

double efficiency(run first, run other) {
    return (rate(other) / other.ranks) / (rate(first) / first.ranks);
}

int ranks_to_ask_for(const run *curve, int count, double min_efficiency) {
    run best = curve[0];
    for (int n = 1; n < count; n++)
        if (efficiency(curve[0], curve[n]) >= min_efficiency && rate(curve[n]) > rate(best))
            best = curve[n];
    return best.ranks;
}
