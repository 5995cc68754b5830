// Rectilinear partitioning by iterative refinement. The axes take turns: the best cuts in x for the
// present cuts in y, then the other way round. Where the turns end depends on how they start, so
// several starts are tried.
#include "grid/load.h"

#include <math.h>
#include <string.h>

enum { X, Y, MOST_TURNS = 8, HALVINGS = 10, MOST_RANKS_FOR_LOCAL_SEARCH = 256 };

// A smaller gain than this may be an error of the load's estimate.
static const double LEAST_GAIN = 0.04;

typedef struct {
    const hc_load_map *map;
    int halo;
    bool fixed[2]; // the request gives the widths
    bool aligned;  // widths are multiples of hc_load_alignment
} search;

// One axis of a partition.
typedef struct {
    int axis, parts, cells;
    int *start;
    int alignment, least; // of a width
} cuts;

// The substeps' halo is no wider than the narrowest subdomain, so one sliver would make all ranks
// exchange more often.
static cuts cuts_along(const search *s, const hc_partition *partition, int axis) {
    cuts c = axis == X ? (cuts){X, partition->px, partition->nx, partition->x_start}
                       : (cuts){Y, partition->py, partition->ny, partition->y_start};
    c.alignment = s->aligned ? hc_load_alignment(&s->map->costs, axis == X) : 1;
    c.least = hc_imax(hc_imax(1, s->halo), c.cells / c.parts / 2);
    return c;
}

// The heaviest of the subdomains that lie between two cuts.
static double heaviest_between(const search *s, const cuts *across, int first, int end) {
    double most = 0;
    for (const int *at = across->start; at < across->start + across->parts; at++) {
        const hc_box box = across->axis == Y ? (hc_box){first, at[0], end - first, at[1] - at[0]}
                                             : (hc_box){at[0], first, at[1] - at[0], end - first};
        most = fmax(most, hc_load_of(s->map, box));
    }
    return most;
}

static double heaviest(const search *s, const hc_partition *partition) {
    const cuts x = cuts_along(s, partition, X);
    double most = 0;
    for (const int *y = partition->y_start; y < partition->y_start + partition->py; y++)
        most = fmax(most, heaviest_between(s, &x, y[0], y[1]));
    return most;
}

// Makes each part as wide as the limit allows, and tells whether the parts then cover the axis.
static bool cut_within(const search *s, double limit, cuts *along, const cuts *across) {
    const int last = along->parts - 1;
    for (int n = 0; n < last; n++) {
        const int first = along->start[n], room = along->cells - first - (last - n) * along->least;
        int fits = 0, too_many = room / along->alignment + 1; // multiples of the alignment
        while (too_many - fits > 1) {
            const int multiple = (fits + too_many) / 2;
            if (heaviest_between(s, across, first, first + multiple * along->alignment) <= limit)
                fits = multiple;
            else
                too_many = multiple;
        }
        if (fits * along->alignment < along->least)
            return false;
        along->start[n + 1] = first + fits * along->alignment;
    }
    return heaviest_between(s, across, along->start[last], along->cells) <= limit;
}

// Finds by bisection the least limit for which cut_within succeeds. `most` is the present one.
static void take_turn(const search *s, hc_partition *partition, int axis, double most) {
    const cuts along = cuts_along(s, partition, axis), across = cuts_along(s, partition, 1 - axis);
    hc_partition scratch = hc_partition_copy(partition);
    cuts trial = cuts_along(s, &scratch, axis);
    double low = 0, high = most;
    for (int n = 0; n < HALVINGS; n++) {
        const double limit = (low + high) / 2;
        if (cut_within(s, limit, &trial, &across)) {
            memcpy(along.start, trial.start, sizeof(int) * along.parts);
            high = limit;
        } else {
            low = limit;
        }
    }
    hc_partition_destroy(&scratch);
}

// Takes turns until neither axis gains, and returns the load of the heaviest subdomain.
static double take_turns(const search *s, hc_partition *partition, int axis) {
    double most = heaviest(s, partition), before = INFINITY;
    for (int turn = 0; turn < MOST_TURNS && (turn < 2 || most < before); turn++, axis = 1 - axis) {
        before = most;
        if (!s->fixed[axis])
            take_turn(s, partition, axis, most);
        most = heaviest(s, partition);
    }
    return most;
}

// Takes over the candidate, and keeps the lighter of the two as `best`, whose load is `*least`.
static bool keep_lighter(hc_partition candidate, double load, hc_partition *best, double *least) {
    const bool lighter = load < *least;
    hc_partition_destroy(lighter ? best : &candidate);
    if (lighter) {
        *best = candidate;
        *least = load;
    }
    return lighter;
}

// The turns stop where each axis suits the other, though moving both might still gain. So this
// moves one cut in x at a time, and takes the turns again from there.
static double local_search(const search *s, hc_partition *partition, double least) {
    for (bool gained = true; gained;) {
        gained = false;
        for (int n = 2; n < 2 * partition->px; n++) {
            hc_partition candidate = hc_partition_copy(partition);
            const cuts x = cuts_along(s, &candidate, X);
            int *cut = &x.start[n / 2];
            *cut += n % 2 ? x.alignment : -x.alignment;
            const bool wide = hc_imin(cut[0] - cut[-1], cut[1] - cut[0]) >= x.least;
            const double load = wide ? take_turns(s, &candidate, Y) : INFINITY;
            gained |= keep_lighter(candidate, load, partition, &least);
        }
    }
    return least;
}

// Replaces `best` by each result that is lighter than `*least`.
static void try_request(search s, const hc_partition_request *request, hc_partition *best,
                        double *least) {
    const hc_shape shape = {.nx = best->nx, .ny = best->ny, .periodic = best->periodic};
    for (int start = 0; start < 4; start++) {
        hc_partition candidate;
        hc_error too_narrow;
        if (!hc_partition_create(&candidate, &shape, best->px * best->py, s.halo, request,
                                 &too_narrow))
            return;
        s.aligned = start < 2;
        double load = take_turns(&s, &candidate, start % 2);
        if (!s.fixed[X] && candidate.px * candidate.py <= MOST_RANKS_FOR_LOCAL_SEARCH)
            load = local_search(&s, &candidate, load);
        keep_lighter(candidate, load, best, least);
    }
}

// Cuts run right across the grid, so the fewer there are in x, the better those in y can follow the
// land. An open request therefore also tries the next smaller px.
bool hc_balance(hc_partition *partition, const hc_partition_request *request, int halo,
                const hc_load_map *map) {
    const search s = {map, halo, .fixed = {request->x.count > 0, request->y.count > 0}};
    const int ranks = partition->px * partition->py;
    hc_partition_request fewer = {.px = partition->px - 1};
    while (fewer.px > 0 && ranks % fewer.px != 0)
        fewer.px--;

    const double enough = (1 - LEAST_GAIN) * heaviest(&s, partition);
    double least = enough;
    try_request(s, request, partition, &least);
    if (fewer.px > 0 && hc_partition_is_open(request))
        try_request(s, &fewer, partition, &least);
    return least < enough;
}
