// The links probe: ping-pong in a fixed number of rounds, in each of which all ranks pair off.
#include "verify/diagnose/probes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZES = 6, PASSES = 3, RETRIES = 3 };

static const int sizes[SIZES] = {8, 512, 8 << 10, 64 << 10, 1 << 20, 4 << 20};
static const double LONGEST_SAMPLE = 0.03; // s

// One end's view of a pair. Times are 0 where a size has not been reached.
typedef struct {
    int peer;
    bool corrupted;
    int passes[SIZES];
    float wall[SIZES];                   // the mean of the passes
    float best_wall[SIZES], busy[SIZES]; // their least
} pair_times;

typedef struct {
    int end[2], round;
    const pair_times *times;
    int load;        // pairs at once on the busier node's adapters; 0 within a node
    int size;        // the one at which it is slow, or -1
    double slowdown; // there, or 0 if it only misses a floor
} pair;

typedef struct {
    hc_diagnosis *d;
    hc_halo_path path;
    int rounds;
    double allowance; // s for one pair in one pass
    pair_times own[HC_MAX_ROUNDS];
    pair_times *all; // this and the rest are on rank 0
    pair *pairs;
    int count;
} link_probe;

static float least(float so_far, double time) {
    return so_far > 0 && so_far < time ? so_far : (float)time;
}

// A slow link stops at the size that would outlast its allowance.
static void try_pair(const link_probe *s, pair_times *t, int pass) {
    const hc_diagnosis *d = s->d;
    hc_channel channel = {d->domain, d->device, s->path, t->peer, d->census->crowded, .seed = pass};
    for (int n = 0; n < SIZES; n++) {
        const double transfer = n < 2 ? 0 : (t->busy[n - 1] - t->busy[0]) / sizes[n - 1] * sizes[n];
        if (4 * transfer > s->allowance)
            break;
        hc_channel_open(&channel, sizes[n]);
        const hc_one_way_time time =
            hc_ping_pong_for(&channel, fmin(s->allowance / (2 * SIZES), LONGEST_SAMPLE));
        t->corrupted |= !hc_channel_close(&channel);
        t->wall[n] += (float)(time.wall - t->wall[n]) / ++t->passes[n];
        t->best_wall[n] = least(t->best_wall[n], time.wall);
        t->busy[n] = least(t->busy[n], time.busy);
    }
}

static int largest_size(const pair_times *t) {
    int n = SIZES - 1;
    while (n > 0 && t->wall[n] == 0)
        n--;
    return n;
}

static void list_pairs(link_probe *s) {
    const hc_rank_info *ranks = s->d->census->rank;
    s->count = 0;
    for (int round = 0; round < s->rounds; round++) {
        int *load = hc_allocate((size_t)s->d->ranks, sizeof *load);
        const int first = s->count;
        for (int rank = 0; rank < s->d->ranks; rank++) {
            const pair_times *t = &s->all[rank * s->rounds + round];
            load[ranks[rank].node] += t->peer >= 0 && ranks[t->peer].node != ranks[rank].node;
            if (t->peer > rank)
                s->pairs[s->count++] = (pair){{rank, t->peer}, round, t, .size = -1};
        }
        for (pair *p = s->pairs + first; p < s->pairs + s->count; p++) {
            const int a = ranks[p->end[0]].node, b = ranks[p->end[1]].node;
            p->load = a == b ? 0 : hc_imax(load[a], load[b]);
        }
        free(load);
    }
}

// Of the pairs whose load is in this range.
static double typical_time(const link_probe *s, int low, int high, int size, bool busy) {
    double *times = hc_allocate((size_t)s->count, sizeof *times);
    int count = 0;
    for (const pair *p = s->pairs; p < s->pairs + s->count; p++)
        if (p->load >= low && p->load <= high && p->times->wall[size] > 0)
            times[count++] = busy ? p->times->busy[size] : p->times->wall[size];
    const double typical = hc_typical_time(times, count);
    free(times);
    return typical;
}

// Compares like with like. Sockets and switches make healthy latencies differ, as do sockets the
// bandwidths within a node, and shared cores both. So each of those gets more room.
static void mark_slow(link_probe *s, int load, int size) {
    const hc_diagnosis *d = s->d;
    const double typical = typical_time(s, load, load, size, true);
    const double room = (size == 0 || load == 0 ? 2 : 1) * (d->census->crowded ? 2 : 1);
    const double threshold = room * d->settings->link_slowdown;
    const double jitter = d->census->crowded ? 100e-6 : 5e-6;
    const double ceiling =
        size == 0 ? d->settings->max_latency : sizes[size] / d->settings->min_bandwidth;
    for (pair *p = s->pairs; p < s->pairs + s->count; p++) {
        if (p->load != load || (size > 0 && size != largest_size(p->times)))
            continue;
        const double busy = p->times->busy[size];
        const bool outlier = typical > 0 && busy > threshold * typical && busy > typical + jitter;
        if (outlier || (ceiling > 0 && p->times->best_wall[size] > ceiling)) {
            p->size = size;
            p->slowdown = outlier ? busy / typical : 0;
        }
    }
}

// Returns a bit for each round in which this rank's pair is slow so far.
static unsigned review(link_probe *s) {
    const int ranks = s->d->ranks;
    uint16_t *slow = hc_allocate((size_t)ranks, sizeof *slow);
    free(s->all);
    s->all = hc_gather(MPI_COMM_WORLD, s->own, s->rounds * (int)sizeof(pair_times));
    if (s->all) {
        list_pairs(s);
        bool *done = hc_allocate((size_t)ranks, sizeof *done);
        for (const pair *p = s->pairs; p < s->pairs + s->count; done[p++->load] = true)
            for (int size = 0; !done[p->load] && size < SIZES; size++)
                mark_slow(s, p->load, size);
        free(done);
        for (const pair *p = s->pairs; p < s->pairs + s->count; p++)
            for (int side = 0; p->size >= 0 && side < 2; side++)
                slow[p->end[side]] |= 1U << p->round;
    }
    hc_broadcast(MPI_COMM_WORLD, slow, ranks * (int)sizeof *slow, 0);
    const unsigned own = slow[s->d->rank];
    free(slow);
    return own;
}

// Slow pairs are tried again while the others send nothing. That clears pairs that were slow only
// because of other traffic.
static void measure(link_probe *s, double seconds) {
    const double start = hc_now();
    unsigned wanted = ~0U;
    for (int pass = 0; pass < PASSES + RETRIES; pass++) {
        for (int round = 0; round < s->rounds; round++) {
            hc_barrier(MPI_COMM_WORLD);
            if (s->own[round].peer >= 0 && wanted >> round & 1)
                try_pair(s, &s->own[round], pass);
        }
        const bool late = hc_worst(hc_now() - start) > seconds * (pass + 1) / (pass + 2);
        if (late || pass >= PASSES - 1)
            wanted = review(s);
        if (hc_worst(wanted) == 0 || (late && pass >= PASSES - 1))
            break;
    }
}

static void accuse(const link_probe *s, const pair *p, int side, const char *place) {
    hc_diagnosis *d = s->d;
    const int rank = p->end[side], peer = p->end[!side];
    const double wall = p->times->wall[p->size];
    char figure[64], against[64], fault[64] = "slow link";
    if (p->size == 0)
        snprintf(figure, sizeof figure, "latency %s", hc_seconds_text(wall).text);
    else
        snprintf(figure, sizeof figure, "%.3g GB/s at %s", 1e-9 * sizes[p->size] / wall,
                 hc_bytes_text(sizes[p->size]).text);
    if (p->slowdown > 0)
        snprintf(against, sizeof against, "%.1f times slower than its like", p->slowdown);
    else
        snprintf(against, sizeof against, "which misses diagnose.%s",
                 p->size == 0 ? "max_latency" : "min_bandwidth");
    if (place)
        snprintf(fault, sizeof fault, "most links of this %s are slow, as is that", place);
    hc_suspect(d, rank, peer,
               p->load == 0 ? "check the binding, and that MPI uses shared memory"
               : place      ? "check the node's adapter, cable and port, and MPI's transport"
                            : "check the error counters of the switches between the two",
               "%s to rank %d on %s: %s (%s path), %s", fault, peer, d->census->rank[peer].host,
               figure, hc_halo_path_name(s->path), against);
}

// Between nodes the places that can be to blame are nodes, and within one they are ranks.
static void blame(const link_probe *s, bool off_node) {
    const hc_diagnosis *d = s->d;
    hc_edge *edges = hc_allocate((size_t)s->count, sizeof *edges);
    bool *guilty = hc_allocate(2 * (size_t)d->ranks, sizeof *guilty), *told = guilty + d->ranks;
    int count = 0;
    for (const pair *p = s->pairs; p < s->pairs + s->count; p++)
        if ((p->load > 0) == off_node)
            edges[count++] = (hc_edge){{off_node ? d->census->rank[p->end[0]].node : p->end[0],
                                        off_node ? d->census->rank[p->end[1]].node : p->end[1]},
                                       p->size >= 0};
    hc_blame_places(edges, count, d->ranks, guilty);
    const hc_edge *edge = edges;
    for (const pair *p = s->pairs; p < s->pairs + s->count; p++) {
        if ((p->load > 0) != off_node)
            continue;
        for (int side = 0; edge->slow && side < 2; side++) {
            if (guilty[edge->end[side]] && !told[p->end[side]])
                accuse(s, p, side, off_node ? "node" : "rank");
            else if (!guilty[edge->end[0]] && !guilty[edge->end[1]])
                accuse(s, p, side, NULL);
            told[p->end[side]] |= guilty[edge->end[side]];
        }
        edge++;
    }
    free(edges);
    free(guilty);
}

static void add_pair(const link_probe *s, const pair *p) {
    const int top = largest_size(p->times);
    json_t *seconds = json_array();
    for (int n = 0; n <= top; n++)
        json_array_append_new(seconds, hc_json_number(p->times->wall[n]));
    hc_json_append(s->d->figures, "pairs", "{s[ii] ss sb so so so sb}", "ranks", p->end[0],
                   p->end[1], "path", hc_halo_path_name(s->path), "off_node", p->load > 0,
                   "latency", hc_json_number(p->times->wall[0]), "bandwidth",
                   hc_json_number(sizes[top] / (double)p->times->wall[top]), "seconds", seconds,
                   "slow", p->size >= 0);
}

// Adds the times of a typical pair within a node, or between two, if there is such a pair.
static void add_typical(const link_probe *s, bool off_node) {
    json_t *seconds = json_array();
    for (int n = 0; n < SIZES; n++) {
        const double typical = typical_time(s, off_node, off_node ? s->d->ranks : 0, n, false);
        if (!isnan(typical))
            json_array_append_new(seconds, json_real(typical));
    }
    if (json_array_size(seconds) > 0)
        hc_json_append(s->d->figures, "typical", "{ss sb sO}", "path", hc_halo_path_name(s->path),
                       "off_node", off_node, "seconds", seconds);
    json_decref(seconds);
}

static void judge(const link_probe *s) {
    for (int n = 0; n < s->d->ranks * s->rounds; n++)
        if (s->all[n].corrupted)
            hc_suspect(s->d, n / s->rounds, s->all[n].peer,
                       "stop using this link; check both adapters, their firmware and memory",
                       "a message from rank %d arrived corrupted (%s path)", s->all[n].peer,
                       hc_halo_path_name(s->path));
    for (const pair *p = s->pairs; p < s->pairs + s->count; p++)
        add_pair(s, p);
    for (int off_node = 0; off_node < 2; off_node++) {
        add_typical(s, off_node);
        blame(s, off_node);
    }
}

const char *hc_probe_links(hc_diagnosis *d) {
    const bool inspected = hc_inspect_adapters(d);
    if (d->ranks == 1)
        return inspected ? NULL : "it needs two ranks";
    int partner[HC_MAX_ROUNDS];
    const int rounds = hc_pair_up(d->rank, d->ranks, d->domain->partition.px,
                                  d->ranks / hc_world_get()->nodes, partner);
    const int paths = d->domain->path == HC_PATH_HOST ? 1 : 2;
    hc_json_add(d->figures, "{si s[]}", "rounds", rounds, "pairs");
    for (int n = 0; n < SIZES; n++)
        hc_json_append(d->figures, "sizes", "i", sizes[n]);

    for (int n = 0; n < paths; n++) {
        link_probe s = {d, n == 0 ? HC_PATH_HOST : d->domain->path, rounds,
                        d->seconds / (paths * rounds * (PASSES + RETRIES))};
        for (int round = 0; round < rounds; round++)
            s.own[round].peer = partner[round];
        s.pairs = hc_allocate(d->census->rank ? (size_t)d->ranks / 2 * rounds : 1, sizeof *s.pairs);
        measure(&s, d->seconds / paths);
        if (s.all)
            judge(&s);
        free(s.all);
        free(s.pairs);
    }
    return NULL;
}
