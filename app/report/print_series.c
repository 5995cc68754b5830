// Prints the course of a benchmark: a row now and then while it runs, and a summary at its end.
#include "app/report/report.h"

#include <math.h>

enum { LISTED_HOSTS = 8 };

static void print_change(const json_t *change) {
    const double ratio = hc_number_at(change, "after") / hc_number_at(change, "before");
    if (isfinite(ratio))
        hc_show(change, "change",
                "the rate %s by %.0f%% after {seconds:time}, from {before:.4g} to {after:.4g}",
                ratio < 1 ? "fell" : "rose", 100 * fabs(ratio - 1));
}

// With more points, the time of a change may move a little. That does not make it a new one.
void hc_print_latest(const json_t *tree, hc_watch *watch) {
    const json_t *latest = json_object_get(tree, "latest");
    if (watch->rows++ == 0)
        hc_say("\n%12s %14s   %s\n", "time", "cell-steps/s", "slowest in its own work");
    hc_show(latest, NULL, "{seconds:10.0f} s {cell_steps_per_second:14.4g}   %s\n",
            json_object_get(latest, "host") ? "{host}, rank {rank}: {slowdown:.2f} times typical"
                                            : "-");
    const double now = hc_json_get(latest, "seconds");
    const double moves = fmax(2, now / HC_MOST_POINTS * 4);
    HC_EACH_ITEM (change, n, tree, "rate_changes")
        if (watch->changed == 0 || hc_json_get(change, "seconds") > watch->changed + moves) {
            watch->changed = hc_json_get(change, "seconds");
            print_change(change);
        }
}

void hc_print_series(const json_t *tree) {
    const size_t hosts = json_array_size(json_object_get(tree, "slow_hosts"));
    HC_EACH_ITEM (change, n, tree, "rate_changes")
        print_change(change);
    HC_EACH_ITEM (host, n, tree, "slow_hosts")
        if (n < LISTED_HOSTS)
            hc_show(host, "slow host",
                    "{host}: rank {rank} takes {slowdown:.2f} times as long over its own work");
    if (hosts > LISTED_HOSTS)
        hc_say_item("", "the report lists all %zu", hosts);
}
