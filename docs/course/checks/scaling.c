// Makes scaling curves for an imaginary machine from the model's real partitions and messages.
// ranks: 1
#include "docs/course/checks/harness.h"

#include <math.h>

enum { LEVELS = 32, HALO = 3, FIELDS = 4, RUNS = 6 };

// Seconds for a cell, a message and a byte. Nothing overlaps.
static const double CELL = 1e-9, MESSAGE = 2e-5, BYTE = 2e-10, LEAST = 0.7;

// Rank 0 has the largest subdomain, so all others wait for it.
static run imagine(int ranks, int side) {
    hc_partition partition = cut_grid(side, side, ranks, 0);
    hc_field fields = {.levels = LEVELS, .members = FIELDS, .type = HC_FLOAT64};
    const hc_halo_traffic traffic =
        hc_halo_traffic_of(&partition, 0, &(hc_halo_group){"fields", HALO, 1, {&fields}});
    const double cells = LEVELS * (double)hc_box_cells(hc_partition_box(&partition, 0));
    hc_partition_destroy(&partition);
    return (run){ranks, (double)side * side * LEVELS,
                 CELL * cells + MESSAGE * traffic.messages + BYTE * (double)traffic.bytes};
}

// The share of the machine's time that goes into cells, which no real report could tell.
static double useful(run r) {
    return CELL * r.cells / (r.ranks * r.seconds);
}

static void try_curve(const char *kind, const int ranks[RUNS], const int side[RUNS]) {
    run curve[RUNS];
    bool right = true;
    int best = 0;
    say("%s scaling\n  ranks   side  ms a step  your efficiency\n", kind);
    for (int n = 0; n < RUNS; n++) {
        curve[n] = imagine(ranks[n], side[n]);
        const double yours = efficiency(curve[0], curve[n]);
        const double truth = useful(curve[n]) / useful(curve[0]);
        say("%7d %6d %10.2f %15.1f%%\n", ranks[n], side[n], 1e3 * curve[n].seconds, 100 * yours);
        right &= fabs(yours - truth) < 1e-9;
        if (truth >= LEAST && ranks[n] * useful(curve[n]) > ranks[best] * useful(curve[best]))
            best = n;
    }
    const int asked = ranks_to_ask_for(curve, RUNS, LEAST);
    require(right, "the efficiencies");
    require(asked == ranks[best], "the ranks that you ask for: %d", asked);
}

void check(void) {
    try_curve("Strong", (int[]){4, 16, 61, 64, 256, 1024},
              (int[]){4096, 4096, 4096, 4096, 4096, 4096});
    try_curve("Weak", (int[]){1, 4, 16, 64, 256, 1024},
              (int[]){1024, 2048, 4096, 8192, 16384, 32768});
}
