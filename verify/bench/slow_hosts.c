// Finds the hosts that are slow in their own work. All ranks wait for the slowest, so their steps
// take equally long, and only the time that is left without the waiting tells them apart.
#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/bench/series.h"
#include "verify/statistics.h"

#include <math.h>
#include <stdlib.h>

// A host that is slow throughout any one part of the run is slow.
enum { PARTS = 4 };

static const double SHORTEST_RUN = 1, SHORTEST_PART = 8, LONG_RUN = 120; // s

typedef struct {
    int rank;
    uint64_t task; // the same for ranks that have the same work
    hc_timing part[PARTS];
    double latest;
} record;

// A rank that shares its core loses it in some steps, so only its fastest step counts.
static double work_of(hc_interval interval) {
    return hc_census_take(NULL)->crowded ? interval.least_work : interval.work / interval.steps;
}

// The ranks that hold a multigrid's coarse levels have more work, and more messages.
static uint64_t task_of(const hc_model *model) {
    const int64_t sizes[] = {model->grid.own.nx, model->grid.own.ny, model->grid.wet_cells,
                             model->domain->counts.messages};
    uint64_t hash = 0;
    for (size_t n = 0; n < sizeof sizes / sizeof *sizes; n++)
        hash = hc_hash(hash + (uint64_t)sizes[n]);
    return hash;
}

// The parts are counted back from the present, and the earliest takes what is left over.
static void time_parts(const hc_interval *points, int count, hc_timing part[PARTS]) {
    const double now = count > 0 ? points[count - 1].end : 0;
    const double length = fmax(now / PARTS, SHORTEST_PART);
    const int parts = now < SHORTEST_RUN ? 0 : hc_imax((int)(now / length), 1);
    for (int n = 0; n < parts; n++) {
        double work[HC_MOST_POINTS];
        int samples = 0;
        for (const hc_interval *point = points; point < points + count; point++)
            if (hc_imin((int)((now - point->end) / length), parts - 1) == n)
                work[samples++] = work_of(*point);
        part[n] = hc_timing_of(work, samples, 1.0 / 8);
    }
}

static int by_task(const void *first, const void *second) {
    const uint64_t a = ((const record *)first)->task, b = ((const record *)second)->task;
    return (a > b) - (a < b);
}

// Ranks that share cores differ by the core that they are on. And a neighbour on the same hardware
// can slow a healthy core for seconds, which is a whole part of a short run.
static hc_rule rule_for(double seconds) {
    const double margin = hc_census_take(NULL)->crowded ? 1.5 : seconds < LONG_RUN ? 1.3 : 1.1;
    return (hc_rule){.margin = margin, .spread = 0.06};
}

// Raises the slowdown of each of these ranks that is slow in some part.
static void judge_alike(const record *ranks, int count, hc_rule rule, double *slowdown) {
    hc_timing *timings = hc_allocate((size_t)count, sizeof *timings);
    for (int part = 0; part < PARTS; part++) {
        for (int n = 0; n < count; n++)
            timings[n] = ranks[n].part[part];
        const hc_threshold threshold = hc_threshold_of(timings, count, rule);
        for (int n = 0; n < count; n++)
            if (hc_judge(timings[n], threshold) == HC_SLOW)
                slowdown[ranks[n].rank] =
                    fmax(slowdown[ranks[n].rank], timings[n].low / threshold.typical);
    }
    free(timings);
}

static void note_slowest(const record *ranks, int count, json_t *latest) {
    double *work = hc_allocate((size_t)count, sizeof *work);
    for (int n = 0; n < count; n++)
        work[n] = ranks[n].latest;
    const double typical = hc_typical_time(work, count);
    free(work);
    for (const record *r = ranks; count > 1 && r < ranks + count; r++)
        if (r->latest / typical > hc_json_get(latest, "slowdown"))
            hc_json_add(latest, "{si so sf}", "rank", r->rank, "host",
                        hc_json_text(hc_census_take(NULL)->rank[r->rank].host), "slowdown",
                        r->latest / typical);
}

// Each host once, with its slowest rank.
static void list_hosts(const double *slowdown, json_t *tree) {
    const hc_census *census = hc_census_take(NULL);
    json_t *hosts = json_object(), *host;
    const char *name;
    for (int rank = 0; rank < census->ranks; rank++) {
        name = census->rank[rank].host;
        if (slowdown[rank] > hc_json_get(json_object_get(hosts, name), "slowdown"))
            json_object_set_new(hosts, name,
                                json_pack("{si so sf}", "rank", rank, "host", hc_json_text(name),
                                          "slowdown", slowdown[rank]));
    }
    json_object_foreach (hosts, name, host)
        hc_json_append(tree, "slow_hosts", "O", host);
    json_decref(hosts);
}

void hc_find_slow_hosts(const hc_interval *points, int count, hc_interval unreported,
                        const hc_model *model, json_t *tree, json_t *latest) {
    const int ranks = hc_world_get()->ranks;
    record own = {hc_world_get()->rank, task_of(model), .latest = work_of(unreported)};
    time_parts(points, count, own.part);
    record *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own);
    hc_json_add(tree, "{s[]}", "slow_hosts");
    if (!all)
        return;
    double *slowdown = hc_allocate((size_t)ranks, sizeof *slowdown);
    const hc_rule rule = rule_for(count > 0 ? points[count - 1].end : 0);
    qsort(all, (size_t)ranks, sizeof *all, by_task);
    for (const record *first = all, *end = all; first < all + ranks; first = end) {
        while (end < all + ranks && end->task == first->task)
            end++;
        judge_alike(first, (int)(end - first), rule, slowdown);
        note_slowest(first, (int)(end - first), latest);
    }
    list_hosts(slowdown, tree);
    free(slowdown);
    free(all);
}
