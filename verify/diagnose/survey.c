// Pairs the ranks off, and samples the pairs in passes.
#include "verify/diagnose/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// A pair that seems slow gets PASSES_TO_ACCUSE, however little time is left.
enum { PASSES = 3, PASSES_TO_ACCUSE = 4, MOST_PASSES = 9 };

static const double FAST_PASSES = 0.34; // that a slow pair may have: one of four, or two of nine

typedef struct {
    int passes;
    hc_pair_sample pass[MOST_PASSES];
} pair_samples;

static int partners_of(const hc_diagnosis *d, int rank, int *partner) {
    if (d->settings->pairs == HC_PAIRS_SAMPLE)
        return hc_pair_up(rank, d->ranks, d->domain->partition.px, d->ranks / hc_world_get()->nodes,
                          partner);
    for (int round = 0; round < hc_tournament_rounds(d->ranks); round++)
        partner[round] = hc_tournament_partner(rank, d->ranks, round);
    return hc_tournament_rounds(d->ranks);
}

static int by_round(const void *first, const void *second) {
    const hc_pair *a = first, *b = second;
    return a->round != b->round ? a->round - b->round : a->end[0] - b->end[0];
}

static void count_loads(hc_diagnosis *d) {
    const hc_rank_info *ranks = d->census->rank;
    hc_pair *const after_all = d->pairs + d->pair_count;
    for (hc_pair *first = d->pairs, *end = first; first < after_all; first = end) {
        int *load = hc_allocate((size_t)d->ranks, sizeof *load);
        for (; end < after_all && end->round == first->round; end++)
            for (int side = 0; side < 2; side++)
                load[ranks[end->end[side]].node] +=
                    ranks[end->end[0]].node != ranks[end->end[1]].node;
        for (hc_pair *pair = first; pair < end; pair++) {
            const int a = ranks[pair->end[0]].node, b = ranks[pair->end[1]].node;
            pair->load = a == b ? 0 : hc_imax(load[a], load[b]);
        }
        free(load);
    }
}

void hc_choose_pairs(hc_diagnosis *d) {
    const int room = d->settings->pairs == HC_PAIRS_ALL ? d->ranks : HC_MAX_ROUNDS;
    d->partner = hc_allocate((size_t)room, sizeof *d->partner);
    if (d->rank == 0) {
        d->pairs = hc_allocate((size_t)d->ranks / 2 * room + 1, sizeof *d->pairs);
        for (int rank = 0; rank < d->ranks; rank++)
            for (int round = partners_of(d, rank, d->partner) - 1; round >= 0; round--)
                if (d->partner[round] > rank)
                    d->pairs[d->pair_count++] = (hc_pair){{rank, d->partner[round]}, round};
        qsort(d->pairs, (size_t)d->pair_count, sizeof *d->pairs, by_round);
        count_loads(d);
    }
    d->rounds = partners_of(d, d->rank, d->partner);
}

static hc_pair_record summarise(const pair_samples *samples) {
    hc_pair_record record = {0};
    for (int measure = 0; measure < HC_MEASURES; measure++) {
        double judged[MOST_PASSES], shown = 0, least = INFINITY;
        int count = 0;
        for (const hc_pair_sample *s = samples->pass; s < samples->pass + samples->passes; s++) {
            record.corrupted |= s->corrupted;
            if (s->shown[measure] == 0)
                continue;
            shown += s->shown[measure];
            least = fmin(least, s->shown[measure]);
            judged[count++] = fmax(s->judged[measure], 1e-9); // a coarse clock may give 0
        }
        record.judged[measure] = hc_timing_of(judged, count, FAST_PASSES);
        record.shown[measure] = count > 0 ? (float)(shown / count) : 0;
        record.least_shown[measure] = (float)least;
    }
    return record;
}

// A rank with two doubtful pairs may be at fault itself, so its other pairs are in doubt too. On
// three nodes one is enough, since the verdict hangs on the only other.
static void choose_retries(const hc_survey *s, bool *wanted) {
    const hc_diagnosis *d = s->d;
    const int enough = hc_world_get()->nodes == 3 ? 1 : 2;
    int *doubts = hc_allocate((size_t)d->ranks, sizeof *doubts);
    for (int n = 0; n < d->pair_count; n++)
        for (int side = 0; side < 2; side++)
            doubts[d->pairs[n].end[side]] += s->results[n].rating != HC_NORMAL;
    for (int n = 0; n < d->pair_count; n++) {
        const int *end = d->pairs[n].end, round = d->pairs[n].round;
        wanted[end[0] * d->rounds + round] = wanted[end[1] * d->rounds + round] =
            s->results[n].rating != HC_NORMAL || doubts[end[0]] >= enough ||
            doubts[end[1]] >= enough;
    }
    free(doubts);
}

// Judges the samples so far. Sets `wanted`, [ranks][rounds], where a pair should have more, and
// returns whether any should.
static bool review(hc_survey *s, const pair_samples *samples, bool *wanted) {
    const hc_diagnosis *d = s->d;
    hc_pair_record *own = hc_allocate((size_t)d->rounds, sizeof *own);
    for (int round = 0; round < d->rounds; round++)
        own[round] = summarise(&samples[round]);
    free(s->records);
    s->records = hc_gather(MPI_COMM_WORLD, own, d->rounds * (int)sizeof *own);
    free(own);
    if (s->records) {
        hc_survey_judge(s);
        choose_retries(s, wanted);
    }
    hc_broadcast(MPI_COMM_WORLD, wanted, d->ranks * d->rounds, 0);
    return memchr(wanted, true, (size_t)d->ranks * d->rounds) != NULL;
}

// `wanted` is NULL for all pairs.
static void take_pass(const hc_survey *s, pair_samples *samples, const bool *wanted) {
    const hc_diagnosis *d = s->d;
    for (int round = 0; round < d->rounds; round++) {
        pair_samples *pair = &samples[round];
        hc_channel channel = {d->domain,         d->device,          s->path,
                              d->partner[round], d->census->crowded, .seed = pair->passes};
        hc_barrier(MPI_COMM_WORLD);
        if (channel.peer >= 0 && (!wanted || wanted[d->rank * d->rounds + round]))
            s->sample(&channel, s->seconds / (2 * PASSES * d->rounds), &pair->pass[pair->passes++]);
    }
}

// NaN if there is no such pair.
static double typical_time(const hc_survey *s, int measure, bool off_node, bool with_slow) {
    const hc_diagnosis *d = s->d;
    double *times = hc_allocate((size_t)d->pair_count + 1, sizeof *times);
    int count = 0;
    for (int n = 0; n < d->pair_count; n++)
        if ((d->pairs[n].load > 0) == off_node && s->results[n].record->shown[measure] > 0 &&
            (with_slow || s->results[n].rating != HC_SLOW))
            times[count++] = s->results[n].record->shown[measure];
    const double typical = hc_typical_time(times, count);
    free(times);
    return typical;
}

static void find_typical(hc_survey *s, int measure, bool off_node) {
    const double all = typical_time(s, measure, off_node, true);
    const double healthy = typical_time(s, measure, off_node, false);
    s->typical[off_node][measure] = all;
    s->healthy[off_node][measure] = isnan(healthy) ? all : healthy;
}

static void record_corruption(const hc_survey *s) {
    hc_diagnosis *d = s->d;
    for (hc_pair *pair = d->pairs; pair < d->pairs + d->pair_count; pair++)
        for (int side = 0; side < 2; side++)
            if (s->records[(size_t)pair->end[side] * d->rounds + pair->round].corrupted)
                hc_corrupting_pair(d, pair, pair->end[side], s->path);
}

void hc_survey_run(hc_survey *s) {
    const hc_diagnosis *d = s->d;
    pair_samples *samples = hc_allocate((size_t)d->rounds, sizeof *samples);
    bool *wanted = hc_allocate((size_t)d->ranks, (size_t)d->rounds), reviewed = false;
    s->results = hc_allocate((size_t)d->pair_count + 1, sizeof *s->results);
    const double start = hc_now();
    for (int passes = 1; passes <= MOST_PASSES; passes++) {
        take_pass(s, samples, reviewed ? wanted : NULL);
        const bool late = hc_worst(hc_now() - start) > s->seconds * passes / (passes + 1);
        if (!late && passes < PASSES)
            continue;
        reviewed = true;
        if (!review(s, samples, wanted) || (late && passes >= PASSES_TO_ACCUSE))
            break;
    }
    for (int off_node = 0; s->records && off_node < 2; off_node++)
        for (int measure = 0; measure < HC_MEASURES; measure++)
            find_typical(s, measure, off_node);
    if (s->records)
        record_corruption(s);
    free(wanted);
    free(samples);
}

void hc_survey_destroy(hc_survey *s) {
    free(s->results);
    free(s->records);
}
