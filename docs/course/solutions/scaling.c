// Rates serve strong and weak scaling alike, and a curve may dip and recover.
#include "docs/course/course.h"

static double rate(run r) {
    return r.cells / r.seconds;
}

double efficiency(run first, run other) {
    return (rate(other) / other.ranks) / (rate(first) / first.ranks);
}

int ranks_to_ask_for(const run *curve, int count, double least) {
    run best = curve[0];
    for (int n = 1; n < count; n++)
        if (efficiency(curve[0], curve[n]) >= least && rate(curve[n]) > rate(best))
            best = curve[n];
    return best.ranks;
}
