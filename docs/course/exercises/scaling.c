// Lesson 6: each of these is right for the curves in textbooks. Make them right for all curves.
#include "docs/course/course.h"

double efficiency(run first, run other) {
    return first.seconds / (other.ranks * other.seconds);
}

int ranks_to_ask_for(const run *curve, int count, double least) {
    int n = 0;
    while (n + 1 < count && efficiency(curve[0], curve[n + 1]) >= least)
        n++;
    return curve[n].ranks;
}
