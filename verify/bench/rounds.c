// The rounds of a benchmark: rewind, step, compare. After a wrong round, finding who is to blame.
#include "comm/collective.h"
#include "grid/team.h"
#include "verify/bench/bench.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { REASON_BYTES = 160 };

// Copies the state to or from `start`, which holds its levels one after another.
static void copy_state(hc_bench *bench, bool save) {
    const hc_model *model = bench->job.model;
    hc_field kept = bench->start;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        kept.levels = field.levels;
        hc_field_copy(model->device, save ? &kept : &field, save ? &field : &kept);
        kept.at += field.levels * field.layout.plane;
    }
}

// The initial state is kept beside the model, since computing it again would leave a GPU idle for
// longer than a round takes.
bool hc_bench_prepare_rounds(hc_bench *bench, hc_error *error) {
    hc_model *model = bench->job.model;
    bench->least = INFINITY;
    bench->trail = hc_words_create(model->device, (int)bench->problem->steps);
    bench->first_trail = hc_words_create(model->device, 1);
    bench->step_seconds = hc_allocate(bench->problem->steps + 1, sizeof(double));
    if (!hc_job_start(&bench->job, error))
        return false;
    hc_timer_start(&hc_setup_timer);
    int levels = 0;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);)
        levels += hc_field_levels(v.id, &model->settings);
    bench->start = hc_field_create(model->device, "start", model->grid.layout, levels, 1);
    copy_state(bench, true);
    hc_timer_stop(&hc_setup_timer);
    const double start = hc_now();
    const bool ok = hc_run_until(&bench->run, 1, error);
    bench->warm_up_seconds = hc_max_over(MPI_COMM_WORLD, hc_now() - start);
    return ok;
}

static void rewind_model(hc_bench *bench) {
    hc_model_settle(bench->job.model);
    copy_state(bench, false);
    hc_words_clear(&bench->trail);
    hc_model_start(bench->job.model);
}

// Asking the ranks about signals makes them wait for each other off the clock, which would hide
// some of the machine's noise. So a round does it only about once a second.
static int steps_between_signals(const hc_bench *bench) {
    const double seconds =
        bench->rounds > 0 ? bench->least / bench->trail.count : bench->warm_up_seconds;
    return (int)fmin(ceil(1 / seconds), INT_MAX);
}

typedef struct {
    hc_bench *bench;
    hc_run *run;
    int between_signals;
} round_steps;

static void extend_trails(hc_bench *bench, int step) {
    hc_model *model = bench->job.model;
    const hc_shape *all = &model->grid.shape, *patch = &bench->problem->patch.shape;
    hc_add_checksum(model, all->nx, all->ny, &bench->trail.word[step]);
    if (bench->rounds == 0)
        hc_add_checksum(model, patch->nx, patch->ny, bench->first_trail.word);
}

static bool lead_steps(void *context, hc_error *error) {
    const round_steps *r = context;
    hc_run *run = r->run;
    const int steps = r->bench->trail.count;
    double *seconds = r->bench->step_seconds;
    bool ok = true;
    seconds[steps] = 0;
    for (int n = 0; ok && n < steps; n++) {
        const double before = run->seconds;
        ok = hc_run_until(run, n + 1, error);
        seconds[n] = run->seconds - before;
        seconds[steps] += seconds[n];
        hc_timer_start(&hc_checks_timer);
        extend_trails(r->bench, n);
        hc_stream_wait(run->model->device, HC_STREAM_COMPUTE); // or the next step would pay for it
        if (ok && n + 1 < steps && (n + 1) % r->between_signals == 0)
            ok = hc_carry_on(error);
        hc_timer_stop(&hc_checks_timer);
    }
    return ok;
}

static bool take_steps(hc_bench *bench, hc_run *run, int between_signals, hc_error *error) {
    return hc_with_team(run->model->device, lead_steps, &(round_steps){bench, run, between_signals},
                        error);
}

static void record_times(hc_bench *bench) {
    const int steps = bench->trail.count;
    double *seconds = bench->step_seconds;
    hc_allreduce(MPI_COMM_WORLD, seconds, steps + 1, MPI_DOUBLE, MPI_MAX);
    bench->least = fmin(bench->least, seconds[steps]);
    bench->most = fmax(bench->most, seconds[steps]);
    bench->sum += seconds[steps];
    bench->squares += seconds[steps] * seconds[steps];
    for (int n = 0; n < steps; n++) {
        hc_slow_step step = {seconds[n], bench->rounds, n + 1};
        for (hc_slow_step *kept = bench->slowest; kept < bench->slowest + HC_SLOWEST_STEPS; kept++)
            if (step.seconds > kept->seconds) {
                const hc_slow_step displaced = *kept;
                *kept = step;
                step = displaced;
            }
    }
    const double awake = hc_awake_time() - bench->began_awake;
    double most[] = {-awake, hc_now() - bench->began - awake};
    hc_allreduce(MPI_COMM_WORLD, most, 2, MPI_DOUBLE, MPI_MAX);
    bench->elapsed = -most[0];
    bench->suspended = most[1];
}

static uint64_t total_of(hc_words *parts) {
    const hc_word *words = hc_words_read(parts);
    hc_word total = 0;
    for (int n = 0; n < parts->count; n++)
        total += words[n];
    hc_allreduce(MPI_COMM_WORLD, &total, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    return total;
}

// Where there is no reference, every copy must give what the first gave in the first round.
static uint64_t expected_trail(const hc_bench *bench) {
    const hc_reference *expected = &bench->problem->expected;
    return (expected->has_trail ? expected : &bench->first)->trail * hc_copy_count(bench->problem);
}

// NULL if none is known. If the copies differed in the first round, the first may be the wrong one.
static const uint64_t *expected_digest(const hc_bench *bench) {
    if (bench->problem->expected.has_digest)
        return &bench->problem->expected.digest;
    return bench->first_agreed ? &bench->first.digest : NULL;
}

static hc_copy_digests digest_copies(const hc_bench *bench) {
    const hc_shape *patch = &bench->problem->patch.shape;
    return hc_digest_copies(bench->job.model, patch->nx, patch->ny, expected_digest(bench));
}

static void validate(hc_bench *bench) {
    const hc_model *model = bench->job.model;
    for (int n = 0; n < model->plan_count; n++)
        hc_halo_settle(model->plans[n]); // a device's last stamps are counted only now
    const hc_copy_digests copies = digest_copies(bench);
    const uint64_t trail = total_of(&bench->trail);
    if (bench->rounds == 1) {
        bench->first = (hc_reference){true, true, copies.first, total_of(&bench->first_trail)};
        bench->first_agreed = copies.alike;
    }
    bench->wrong_copies = copies.wrong;
    bench->copies_agree = copies.alike;
    bench->holds_wrong_copy = copies.wrong_here && expected_digest(bench);
    bench->wrong_trail = trail != expected_trail(bench);
    bench->wrong_stamps = hc_total_over(MPI_COMM_WORLD, model->domain->counts.mismatches) > 0;
}

bool hc_bench_round(hc_bench *bench, hc_error *error) {
    hc_timer_start(&hc_checks_timer);
    rewind_model(bench);
    if (bench->rounds == 0) {
        hc_run_monitor(&bench->run, &(hc_check_settings){.seed = bench->verify.seed});
        bench->began = hc_now();
        bench->began_awake = hc_awake_time();
    }
    bool ok = hc_carry_on(error); // also a barrier
    hc_timer_stop(&hc_checks_timer);

    ok = ok && take_steps(bench, &bench->run, steps_between_signals(bench), error);

    hc_timer_start(&hc_checks_timer);
    hc_run_end_monitor(&bench->run, &bench->results->checks);
    if (!hc_world_get()->stopped_by) { // a part of a round has no reference
        bench->rounds++;
        validate(bench);
        record_times(bench);
    }
    hc_timer_stop(&hc_checks_timer);
    return ok;
}

// With bench.rounds and bench.duration both given, both must be reached.
bool hc_bench_goes_on(const hc_bench *bench) {
    const hc_bench_settings *wanted = &bench->problem->settings;
    if (bench->rounds == 0)
        return true;
    if (bench->wrong_copies > 0 || bench->wrong_trail || bench->wrong_stamps ||
        hc_checks_failure(&bench->results->checks))
        return false;
    return bench->rounds < wanted->rounds || bench->elapsed < wanted->duration;
}

// By the end of a round, waves and reductions have carried an error far. So the round is played
// again. If it is right this time, the error began where the two trails first differ. Returns
// whether that was so.
static bool trace_to_origin(hc_bench *bench, char reason[REASON_BYTES]) {
    const int steps = bench->trail.count;
    hc_word *wrong = hc_allocate(steps, sizeof *wrong);
    memcpy(wrong, bench->trail.copy, steps * sizeof *wrong);
    hc_error unused;
    rewind_model(bench);
    take_steps(bench, &(hc_run){bench->job.model, steps, .warm = true}, INT_MAX, &unused);
    const hc_word *again = hc_words_read(&bench->trail);
    int own = 0;
    while (own < steps && wrong[own] == again[own])
        own++;
    free(wrong);
    int first = own;
    hc_allreduce(MPI_COMM_WORLD, &first, 1, MPI_INT, MPI_MIN);
    if (digest_copies(bench).wrong > 0 || first == steps)
        return false;
    if (own == first)
        snprintf(reason, REASON_BYTES,
                 "its cells were the first to go wrong, in step %d of round %lld", first + 1,
                 (long long)bench->rounds);
    return true;
}

// If the copies end alike, and so again when the round is replayed, nothing points at a rank.
static bool may_be_mistyped(const hc_bench *bench) {
    const hc_problem *problem = bench->problem;
    return *problem->settings.expect && problem->expected.has_digest && bench->copies_agree &&
           !hc_checks_failure(&bench->results->checks);
}

// Returns whether bench.expect is the suspect instead.
static bool add_suspects(hc_bench *bench) {
    char reason[REASON_BYTES] = "";
    bool key = false;
    if (bench->wrong_stamps) {
        if (bench->job.domain->counts.mismatches > 0)
            strcpy(reason, "it unpacked a message or a sum with the wrong stamp");
    } else if (bench->wrong_copies > 0 || bench->wrong_trail) {
        const uint64_t trail = total_of(&bench->trail);
        const bool traced = trace_to_origin(bench, reason);
        key = !traced && may_be_mistyped(bench) && total_of(&bench->trail) == trail;
        if (!traced && !key && bench->holds_wrong_copy)
            strcpy(reason, "it holds a part of a wrong copy");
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

static void check_reference(hc_bench *bench, const char *advice) {
    hc_checks *checks = &bench->results->checks;
    const long long count = bench->rounds, copies = hc_copy_count(bench->problem);
    if (bench->wrong_copies > 0)
        hc_checks_add(checks, "reference", false, (double)bench->wrong_copies, 0,
                      "%lld of %lld copies differ from %016llx in round %lld%s",
                      (long long)bench->wrong_copies, copies,
                      (unsigned long long)*expected_digest(bench), count, advice);
    else if (bench->problem->expected.has_digest)
        hc_checks_add(checks, "reference", true, 0, 0, "%lld digests", copies * count);
    else
        hc_checks_skip(checks, "reference", "this run makes one");
}

static void check_agreement(hc_bench *bench) {
    hc_checks *checks = &bench->results->checks;
    const long long count = bench->rounds, copies = hc_copy_count(bench->problem);
    hc_checks_skip(checks, "reference", "the run is blind");
    if (bench->wrong_copies > 0)
        hc_checks_add(checks, "agreement", false, (double)bench->wrong_copies, 0,
                      "in round %lld, %lld of %lld copies differ from the first copy of round 1",
                      count, (long long)bench->wrong_copies, copies);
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
    if (problem->blind)
        check_agreement(bench);
    else
        check_reference(bench, advice);

    if (bench->wrong_trail)
        hc_checks_add(checks, "trail", false, 1, 0, "a step of round %lld had wrong bits%s", count,
                      advice);
    else if (problem->expected.has_trail || count * hc_copy_count(problem) > 1)
        hc_checks_add(checks, "trail", true, 0, 0, "%lld steps", count * bench->trail.count);
    else
        hc_checks_skip(checks, "trail", "none to compare with");
}
