// The checks of a benchmark's rounds, and after a wrong round, finding who is to blame.
#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/bench/bench.h"
#include "verify/statistics.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_BYTES = 160 };

// By the end of a round, waves and reductions have carried an error far. So the round is played
// again. If it is right this time, the error began where the two trails first differ. Returns
// whether that was so.
static bool trace_to_origin(hc_bench *bench, char reason[REASON_BYTES]) {
    const int steps = bench->trail.count;
    hc_word *wrong = hc_allocate(steps, sizeof *wrong);
    memcpy(wrong, bench->trail.copy, steps * sizeof *wrong);
    const bool right = hc_bench_replay(bench);
    const hc_word *again = hc_words_read(&bench->trail);
    int own = 0;
    while (own < steps && wrong[own] == again[own])
        own++;
    free(wrong);
    int first = own;
    hc_allreduce(MPI_COMM_WORLD, &first, 1, MPI_INT, MPI_MIN);
    if (!right || first == steps)
        return false;
    if (own == first)
        snprintf(reason, REASON_BYTES,
                 "its cells were the first to go wrong, in step %d of round %lld", first + 1,
                 (long long)bench->rounds);
    return true;
}

// A fault that depends on the data comes again in the replay. But ranks that hold the same part of
// the patch must have the same trail, so where the trails first differ, the majority decides.
static void outvote(const hc_bench *bench, char reason[REASON_BYTES]) {
    const hc_box place = bench->job.model->grid.place;
    const hc_shape *patch = &bench->problem->patch.shape;
    const int steps = bench->trail.count, ranks = hc_world_get()->ranks;
    int64_t *words = hc_allocate((size_t)steps + 1, 2 * sizeof *words), (*most)[2] = (void *)words;
    const uint64_t corner = (uint64_t)(place.x % patch->nx) << 32 | place.y % patch->ny;
    const uint64_t part = hc_hash(hc_hash(corner) + ((uint64_t)place.nx << 32 | place.ny));
    for (int n = 0; n <= steps; n++) { // the part, then each step; and their complements
        most[n][0] = (int64_t)(n == 0 ? part : bench->trail.copy[n - 1]);
        most[n][1] = ~most[n][0];
    }
    hc_allreduce(MPI_COMM_WORLD, words, 2 * (steps + 1), MPI_INT64_T, MPI_MAX);
    int step = 0;
    while (step <= steps && most[step][0] == ~most[step][1])
        step++;
    free(words);
    if (step == 0 || step > steps)
        return;
    const uint64_t own = bench->trail.copy[step - 1];
    uint64_t *all = hc_gather(MPI_COMM_WORLD, &own, sizeof own), usual = own;
    if (all)
        hc_commonest(all, ranks, &usual);
    free(all);
    hc_broadcast(MPI_COMM_WORLD, &usual, sizeof usual, 0);
    if (2 * hc_total_over(MPI_COMM_WORLD, own == usual) > ranks && own != usual)
        snprintf(reason, REASON_BYTES,
                 "its cells were the first to differ from most ranks', in step %d of round %lld",
                 step, (long long)bench->rounds);
}

// If the copies end alike, and so again when the round is replayed, nothing points at a rank.
static bool may_be_mistyped(const hc_bench *bench) {
    const hc_problem *problem = bench->problem;
    return *problem->settings.expect && problem->expected.has_digest && !bench->fresh_round &&
           bench->copies_agree && !hc_checks_failure(&bench->results->checks);
}

// Returns whether bench.expect is the suspect instead.
static bool add_suspects(hc_bench *bench) {
    char reason[REASON_BYTES] = "";
    bool key = false;
    if (bench->wrong_stamps) {
        if (bench->job.domain->counts.mismatches > 0)
            strcpy(reason, "it unpacked a message or a sum with the wrong stamp");
    } else if (bench->wrong_copies > 0 || bench->wrong_trail) {
        const uint64_t trail = hc_total_of_trail(&bench->trail);
        const bool traced = trace_to_origin(bench, reason);
        key = !traced && may_be_mistyped(bench) && hc_total_of_trail(&bench->trail) == trail;
        if (!traced && !key && bench->holds_wrong_copy)
            strcpy(reason, "it holds a part of a wrong copy");
        if (!traced && !hc_bench_expected_digest(bench))
            outvote(bench, reason);
    }
    const hc_census *census = hc_census_take(NULL);
    char(*all)[REASON_BYTES] = hc_gather(MPI_COMM_WORLD, reason, REASON_BYTES);
    for (int rank = 0; all && rank < census->ranks; rank++)
        if (*all[rank])
            hc_json_append(bench->results->tree, "suspects", "{si so ss}", "rank", rank, "host",
                           hc_json_text(census->rank[rank].host), "reason", all[rank]);
    free(all);
    return key;
}

// With fresh noise, only the first round has a reference.
static void check_reference(hc_bench *bench, const char *advice) {
    hc_checks *checks = &bench->results->checks;
    const long long count = bench->fresh_round ? 1 : bench->rounds;
    const long long copies = hc_copy_count(bench->problem);
    if (bench->problem->blind)
        hc_checks_skip(checks, "reference", "the run is blind");
    else if (bench->wrong_copies > 0 && !bench->fresh_round)
        hc_checks_add(checks, "reference", false, (double)bench->wrong_copies, 0,
                      "%lld of %lld copies differ from %016llx in round %lld%s",
                      (long long)bench->wrong_copies, copies,
                      (unsigned long long)*hc_bench_expected_digest(bench), count, advice);
    else if (bench->problem->expected.has_digest)
        hc_checks_add(checks, "reference", true, 0, 0, "%lld digests", copies * count);
    else
        hc_checks_skip(checks, "reference", "this run makes one");
}

static void check_agreement(hc_bench *bench) {
    hc_checks *checks = &bench->results->checks;
    const long long count = bench->rounds, copies = hc_copy_count(bench->problem);
    if (bench->wrong_copies > 0)
        hc_checks_add(checks, "agreement", false, (double)bench->wrong_copies, 0,
                      "in round %lld, %lld of %lld copies differ from the first copy of round %lld",
                      count, (long long)bench->wrong_copies, copies,
                      bench->fresh_round ? count : 1);
    else if (copies * count > 1)
        hc_checks_add(checks, "agreement", true, 0, 0, "%lld digests", copies * count);
    else
        hc_checks_skip(checks, "agreement", "one copy, one round");
}

void hc_bench_judge_rounds(hc_bench *bench) {
    hc_checks *checks = &bench->results->checks;
    const hc_problem *problem = bench->problem;
    const long long count = bench->rounds;
    const char *advice = add_suspects(bench)
                             ? ", but all agree and a second try gave the same bits. Check that "
                               "bench.expect is typed rightly, and was made with these settings"
                             : "";
    check_reference(bench, advice);
    if (problem->blind || bench->fresh_round)
        check_agreement(bench);

    if (bench->wrong_trail)
        hc_checks_add(checks, "trail", false, 1, 0, "a step of round %lld had wrong bits%s", count,
                      advice);
    else if (problem->expected.has_trail || count * hc_copy_count(problem) > 1)
        hc_checks_add(checks, "trail", true, 0, 0, "%lld steps", count * bench->trail.count);
    else
        hc_checks_skip(checks, "trail", "none to compare with");
}
