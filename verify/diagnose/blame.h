// Finds the fewest places that account for the slow pairs of ranks. A place is a node, or a rank.
#pragma once

#include <stdbool.h>

typedef struct {
    int end[2]; // ranks, in different places
    bool slow;
} hc_edge;

// `place` gives each rank's place, as a number under `ranks`. On entry `guilty` marks the places
// that other evidence has convicted, and this adds to them. A slow edge that is left with no guilty
// end is itself to blame. Needs no MPI.
void hc_blame_places(const hc_edge *edges, int count, const int *place, int ranks, bool *guilty);
