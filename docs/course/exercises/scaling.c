// Lesson 6: these functions are right only for simple curves. Make them right for all curves.
#include "docs/course/course.h"

double efficiency(run first, run other) {
    return first.seconds / (other.ranks * other.seconds);
}

int ranks_to_ask_for(const run *curve, int count, double min_efficiency) {
    int n = 0;
    while (n + 1 < count && efficiency(curve[0], curve[n + 1]) >= min_efficiency)
        n++;
    return curve[n].ranks;
}
