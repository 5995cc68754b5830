// Makes scaling curves for an imaginary machine from the model's real partitions and messages.
// ranks: 1
#include "docs/course/checks/harness.h"

#include <math.h>

enum { LEVELS = 32, HALO = 3, FIELDS = 4, RUNS = 6 };

// The machine's costs. Messages do not overlap with work.
static const double SECONDS_PER_CELL = 1e-9, LATENCY = 2e-5, SECONDS_PER_BYTE = 2e-10;
static const double MIN_EFFICIENCY = 0.7;

// Rank 0 has the largest subdomain, so all others wait for it.
static run predict_run(int ranks, int side) {
    hc_partition partition = partition_grid(side, side, ranks, 0);
    hc_field fields = {.levels = LEVELS, .members = FIELDS, .type = HC_FLOAT64};
    const hc_halo_traffic traffic =
        hc_halo_traffic_of(&partition, 0, &(hc_halo_group){"fields", HALO, 1, {&fields}});
    const double cells = LEVELS * (double)hc_box_cells(hc_partition_box(&partition, 0));
    hc_partition_destroy(&partition);
    return (run){ranks, (double)side * side * LEVELS,
                 SECONDS_PER_CELL * cells + LATENCY * traffic.messages +
                     SECONDS_PER_BYTE * (double)traffic.bytes};
}

// The fraction of the machine's time that is spent on cells. No real report could give this.
static double compute_fraction(run r) {
    return SECONDS_PER_CELL * r.cells / (r.ranks * r.seconds);
}

static void try_curve(const char *kind, const int ranks[RUNS], const int side[RUNS]) {
    run curve[RUNS];
    bool right = true;
    int best = 0;
    say("%s scaling\n  ranks   side  ms a step  your efficiency\n", kind);
    for (int n = 0; n < RUNS; n++) {
        curve[n] = predict_run(ranks[n], side[n]);
        const double yours = efficiency(curve[0], curve[n]);
        const double expected = compute_fraction(curve[n]) / compute_fraction(curve[0]);
        say("%7d %6d %10.2f %15.1f%%\n", ranks[n], side[n], 1e3 * curve[n].seconds, 100 * yours);
        right &= fabs(yours - expected) < 1e-9;
        if (expected >= MIN_EFFICIENCY &&
            ranks[n] * compute_fraction(curve[n]) > ranks[best] * compute_fraction(curve[best]))
            best = n;
    }
    const int asked = ranks_to_ask_for(curve, RUNS, MIN_EFFICIENCY);
    require(right, "the efficiencies");
    require(asked == ranks[best], "the ranks that you ask for: %d", asked);
}

void check(void) {
    try_curve("Strong", (int[]){4, 16, 61, 64, 256, 1024},
              (int[]){4096, 4096, 4096, 4096, 4096, 4096});
    try_curve("Weak", (int[]){1, 4, 16, 64, 256, 1024},
              (int[]){1024, 2048, 4096, 8192, 16384, 32768});
}
