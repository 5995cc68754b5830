// The noise probe: every core repeats a short piece of fixed work. A piece that takes much longer
// than most was interrupted, by a daemon, a driver or the firmware.
#include "verify/diagnose/probes.h"

#include "grid/maths.h"
#include "memory/fault.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

enum { PIECE_HASHES = 30000, MOST_PIECES = 4096 }; // a piece takes about 0.1 ms
enum { BATCH = 8, MOST_REPEATS = 3 * BATCH };

static const double INTERRUPTED = 1.5;       // times the median piece
static const double SHORTEST_REPEAT = 0.012; // s, a few of the scheduler's time slices
static const hc_rule RULE = {.margin = 1.04, .spread = 0.01};

typedef struct {
    int core;          // or -1 for an unused record
    hc_timing stretch; // a repeat's time, over what it would have been with no interruption
    float median, tail, longest; // s for a piece
} record;

typedef struct {
    record record;
    bool pinned, suffers_faults;
    double seconds; // for one repeat
    int repeats;
    double stretch[MOST_REPEATS], median[MOST_REPEATS], tail[MOST_REPEATS];
} worker;

// Threads that outnumber their cores interrupt each other. They are not pinned, and only their time
// on a core counts.
static double clock_of(const worker *w) {
    return w->pinned ? hc_now() : hc_thread_seconds();
}

static void take_repeat(worker *w) {
    double piece[MOST_PIECES], total = 0, lost = 0;
    volatile uint64_t word = 1;
    int count = 0;
    for (double end = hc_now() + w->seconds, start = clock_of(w);
         count < MOST_PIECES && (count < 10 || hc_now() < end); count++) {
        uint64_t hash = word;
        for (int n = 0; n < PIECE_HASHES; n++)
            hash = hc_hash(hash);
        word = hash;
        if (w->suffers_faults)
            hc_inject_jitter();
        const double now = clock_of(w);
        total += piece[count] = now - start;
        start = now;
    }
    const double median = w->median[w->repeats] = hc_quantile(piece, count, 0.5);
    for (int n = 0; n < count; n++)
        lost += piece[n] > INTERRUPTED * median ? piece[n] - median : 0;
    w->tail[w->repeats] = hc_quantile(piece, count, 0.99);
    w->stretch[w->repeats++] = total / (total - lost);
    w->record.longest = fmaxf(w->record.longest, (float)piece[count - 1]);
}

static void *take_batch(void *context) {
    worker *w = context;
    cpu_set_t one = {0};
    CPU_SET(w->record.core, &one);
    if (w->pinned)
        sched_setaffinity(0, sizeof one, &one);
    for (int n = 0; n < BATCH; n++)
        take_repeat(w);
    w->record.stretch = hc_timing_of(w->stretch, w->repeats, 0.25);
    w->record.median = (float)hc_quantile(w->median, w->repeats, 0.5);
    w->record.tail = (float)hc_quantile(w->tail, w->repeats, 0.5);
    return NULL;
}

// All cores work at once, so that a disturbance has no idle core to go to.
static void run_workers(worker *workers, int count) {
    pthread_t *threads = hc_allocate((size_t)count, sizeof *threads);
    hc_barrier(MPI_COMM_WORLD);
    for (int n = 0; n < count; n++)
        if (pthread_create(&threads[n], NULL, take_batch, &workers[n]) != 0)
            hc_fatal(HC_EXIT_SYSTEM, "Cannot start a thread for each core. Check `ulimit -u`.");
    for (int n = 0; n < count; n++)
        pthread_join(threads[n], NULL);
    free(threads);
}

// A core that several ranks may use goes to the one that has fewest so far. Collective.
static cpu_set_t own_cores(const hc_diagnosis *d) {
    MPI_Comm node = hc_split_by_node(MPI_COMM_WORLD);
    const int ranks = hc_size_of(node);
    cpu_set_t *bound = hc_allocate((size_t)ranks, sizeof *bound), own = {0};
    int *dealt = hc_allocate((size_t)ranks, sizeof *dealt);
    bound[hc_rank_in(node)] = d->census->own.cores[HC_LOGICAL];
    hc_allreduce(node, bound, ranks * (int)sizeof *bound, MPI_BYTE, MPI_BOR);
    for (int core = 0; core < CPU_SETSIZE; core++) {
        int taker = -1;
        for (int rank = 0; rank < ranks; rank++)
            if (CPU_ISSET(core, &bound[rank]) && (taker < 0 || dealt[rank] < dealt[taker]))
                taker = rank;
        if (taker == hc_rank_in(node))
            CPU_SET(core, &own);
        if (taker >= 0)
            dealt[taker]++;
    }
    hc_comm_free(&node);
    free(bound);
    free(dealt);
    return own;
}

static hc_threshold threshold_of(const hc_diagnosis *d, const record *all, int count) {
    hc_timing *timings = hc_allocate((size_t)count, sizeof *timings);
    for (int n = 0; n < count; n++)
        timings[n] = all[n].stretch;
    hc_rule rule = RULE;
    rule.given = d->settings->slowdown;
    const hc_threshold threshold = hc_threshold_of(timings, count, rule);
    free(timings);
    return threshold;
}

static double lost_share(double stretch) {
    return 1 - 1 / stretch;
}

// Returns the one that is most disturbed, if any is.
static const record *list_cores(hc_diagnosis *d, int rank, const record *first, int count,
                                hc_threshold threshold) {
    const record *worst = NULL;
    for (const record *r = first; r < first + count && r->core >= 0; r++) {
        hc_json_append(d->figures, "cores", "{si si sf sf sf sf}", "rank", rank, "core", r->core,
                       "median", r->median, "tail", r->tail, "longest", r->longest, "lost_share",
                       lost_share(r->stretch.low));
        if (hc_judge(r->stretch, threshold) == HC_SLOW &&
            (!worst || r->stretch.low > worst->stretch.low))
            worst = r;
    }
    return worst;
}

static void judge(hc_diagnosis *d, const record *all, int room, hc_threshold threshold) {
    double *tails = hc_allocate((size_t)d->ranks * room, sizeof *tails);
    int cores = 0;
    for (int n = 0; n < d->ranks * room; n++)
        if (all[n].core >= 0)
            tails[cores++] = all[n].tail;
    const double tail = hc_figure(d, "tail", hc_typical_time(tails, cores));
    const double lost = hc_figure(d, "lost_share", lost_share(threshold.typical));
    hc_figure(d, "detectable_slowdown", cores > 1 ? threshold.detectable : NAN);
    free(tails);
    for (int rank = 0; rank < d->ranks; rank++) {
        const record *r = list_cores(d, rank, all + (size_t)rank * room, room, threshold);
        if (r)
            hc_suspect(d, rank, -1, "look for a daemon or interrupts there, and move them",
                       "%s %d is disturbed: it loses %.1f%% of its time, where %.1f%% is typical; "
                       "work of %s has a 99th percentile of %s, where %s is typical",
                       d->census->crowded ? "its thread, first seen on core" : "core", r->core,
                       100 * lost_share(r->stretch.low), 100 * lost,
                       hc_seconds_text(r->median).text, hc_seconds_text(r->tail).text,
                       hc_seconds_text(tail).text);
    }
    if (lost > 0.05)
        hc_advise(d, "Most cores are interrupted often. Look for other programs on the nodes.");
}

// Returns whether more repeats are wanted. Collective.
static bool review(hc_diagnosis *d, const worker *workers, int count, bool last) {
    const int room = (int)hc_worst(count);
    record *own = hc_allocate((size_t)room, sizeof *own);
    for (int n = 0; n < room; n++)
        own[n] = n < count ? workers[n].record : (record){.core = -1};
    record *all = hc_gather(MPI_COMM_WORLD, own, room * (int)sizeof *own);
    bool more = false;
    if (all) {
        const hc_threshold threshold = threshold_of(d, all, d->ranks * room);
        for (int n = 0; !last && n < d->ranks * room; n++)
            more |= hc_judge(all[n].stretch, threshold) != HC_NORMAL;
        if (!more)
            judge(d, all, room, threshold);
    }
    free(own);
    free(all);
    return hc_worst(more) > 0;
}

const char *hc_probe_noise(hc_diagnosis *d) {
    cpu_set_t cores = own_cores(d);
    const bool pinned = !d->census->crowded && CPU_COUNT(&cores) > 0;
    if (!pinned) {
        CPU_ZERO(&cores);
        CPU_SET(hc_imax(sched_getcpu(), 0), &cores);
    }
    worker *workers = hc_allocate((size_t)CPU_COUNT(&cores), sizeof *workers);
    int count = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, &cores)) {
            workers[count] =
                (worker){.record = {core},
                         .pinned = pinned,
                         .suffers_faults = count == 0,
                         .seconds = fmax(0.9 * d->seconds / MOST_REPEATS, SHORTEST_REPEAT)};
            count++;
        }
    do
        run_workers(workers, count);
    while (review(d, workers, count, workers->repeats == MOST_REPEATS));
    free(workers);
    return NULL;
}
