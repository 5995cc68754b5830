// The rounds of a benchmark: rewind, step, compare.
#include "comm/collective.h"
#include "grid/maths.h"
#include "grid/team.h"
#include "verify/bench/bench.h"
#include "verify/bench/noise_kernel.h"

#include <math.h>

static const double NOISE = 0.01;         // K, that bench.fresh_noise adds to the temperature
static const double BETWEEN_PAUSES = 0.1; // s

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
    bench->series.step_seconds = hc_max_over(MPI_COMM_WORLD, hc_now() - start);
    return ok;
}

static void add_fresh_noise(const hc_bench *bench) {
    const hc_model *model = bench->job.model;
    const hc_shape *patch = &bench->problem->patch.shape;
    const hc_launch launch = hc_grid_launch(&model->grid);
    const uint64_t seed = hc_hash(hc_hash(bench->problem->settings.seed) + bench->fresh_round);
    hc_add_noise(&launch, &(hc_add_noise_args){hc_model_field(model, HC_TEMPERATURE, 0).at,
                                               model->grid.place.x, model->grid.place.y, patch->nx,
                                               patch->ny, seed, (hc_real)NOISE});
}

static void rewind_model(hc_bench *bench) {
    hc_model_settle(bench->job.model);
    copy_state(bench, false);
    if (bench->fresh_round)
        add_fresh_noise(bench);
    hc_words_clear(&bench->trail);
    hc_words_clear(&bench->first_trail);
    hc_model_start(bench->job.model);
}

static void extend_trails(hc_bench *bench, int step) {
    hc_model *model = bench->job.model;
    const hc_shape *all = &model->grid.shape, *patch = &bench->problem->patch.shape;
    hc_add_checksum(model, all->nx, all->ny, &bench->trail.word[step]);
    if (bench->rounds == 0 || bench->fresh_round)
        hc_add_checksum(model, patch->nx, patch->ny, bench->first_trail.word);
}

static void sample_series(hc_bench *bench) {
    const double elapsed = hc_series_sample(&bench->series, hc_awake_time() - bench->began_awake);
    if (!bench->watcher || elapsed < bench->watched_at + bench->watch_every)
        return;
    bench->watched_at = elapsed;
    hc_series_report(&bench->series, bench->job.model, bench->results->tree);
    bench->watcher(bench->watcher_context);
}

// A pause for signals and the series makes the ranks wait for each other off the clock, which would
// hide some of the machine's noise. So it comes seldom, yet often enough to keep a watcher informed
// when the steps suddenly take a hundred times as long.
static double steps_between_pauses(const hc_bench *bench) {
    return ceil(BETWEEN_PAUSES / bench->series.step_seconds);
}

static double seconds_on_messages(void) {
    return hc_halo_post_timer.total.seconds + hc_halo_wait_timer.total.seconds +
           hc_reduce_timer.total.seconds;
}

typedef struct {
    hc_bench *bench;
    hc_run *run; // the benchmark's own, unless the round is a replay
} round_steps;

static bool lead_steps(void *context, hc_error *error) {
    hc_bench *bench = ((const round_steps *)context)->bench;
    hc_run *run = ((const round_steps *)context)->run;
    const int steps = bench->trail.count;
    const bool counts = run == &bench->run;
    double *seconds = bench->step_seconds;
    bool ok = true;
    seconds[steps] = 0;
    for (int n = 0; ok && n < steps; n++) {
        const double before = run->seconds, waited = seconds_on_messages();
        ok = hc_run_until(run, n + 1, error);
        seconds[n] = run->seconds - before;
        seconds[steps] += seconds[n];
        hc_timer_start(&hc_checks_timer);
        extend_trails(bench, n);
        hc_stream_wait(run->model->device, HC_STREAM_COMPUTE); // or the next step would pay for it
        if (counts)
            hc_series_add_step(&bench->series, seconds[n], seconds_on_messages() - waited);
        if (ok && counts && n + 1 < steps &&
            bench->series.unsampled.steps >= steps_between_pauses(bench)) {
            sample_series(bench);
            ok = hc_carry_on(error);
        }
        hc_timer_stop(&hc_checks_timer);
    }
    return ok;
}

static bool take_steps(hc_bench *bench, hc_run *run, hc_error *error) {
    return hc_with_team(run->model->device, lead_steps, &(round_steps){bench, run}, error);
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

uint64_t hc_total_of_trail(hc_words *parts) {
    const hc_word *words = hc_words_read(parts);
    hc_word total = 0;
    for (int n = 0; n < parts->count; n++)
        total += words[n];
    hc_allreduce(MPI_COMM_WORLD, &total, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    return total;
}

// Where there is no reference, every copy must give what the first gave in the first round, or with
// fresh noise in this round.
static uint64_t expected_trail(hc_bench *bench) {
    const hc_reference *expected = &bench->problem->expected;
    const uint64_t of_one = bench->fresh_round    ? hc_total_of_trail(&bench->first_trail)
                            : expected->has_trail ? expected->trail
                                                  : bench->first.trail;
    return of_one * hc_copy_count(bench->problem);
}

// If the copies differed in the first round, the first may be the wrong one.
const uint64_t *hc_bench_expected_digest(const hc_bench *bench) {
    if (bench->fresh_round)
        return NULL;
    if (bench->problem->expected.has_digest)
        return &bench->problem->expected.digest;
    return bench->first_agreed ? &bench->first.digest : NULL;
}

static hc_copy_digests digest_copies(const hc_bench *bench) {
    const hc_shape *patch = &bench->problem->patch.shape;
    return hc_digest_copies(bench->job.model, patch->nx, patch->ny,
                            hc_bench_expected_digest(bench));
}

bool hc_bench_replay(hc_bench *bench) {
    hc_error unused;
    rewind_model(bench);
    take_steps(bench, &(hc_run){bench->job.model, bench->trail.count, .warm = true}, &unused);
    return digest_copies(bench).wrong == 0;
}

static void validate(hc_bench *bench) {
    const hc_model *model = bench->job.model;
    for (int n = 0; n < model->plan_count; n++)
        hc_halo_settle(model->plans[n]); // a device's last stamps are counted only now
    const hc_copy_digests copies = digest_copies(bench);
    const uint64_t trail = hc_total_of_trail(&bench->trail);
    if (bench->rounds == 1) {
        bench->first =
            (hc_reference){true, true, copies.first, hc_total_of_trail(&bench->first_trail)};
        bench->first_agreed = copies.alike;
    }
    bench->wrong_copies = copies.wrong;
    bench->copies_agree = copies.alike;
    bench->holds_wrong_copy = copies.wrong_here && hc_bench_expected_digest(bench);
    bench->wrong_trail = trail != expected_trail(bench);
    bench->wrong_stamps = hc_total_over(MPI_COMM_WORLD, model->domain->counts.mismatches) > 0;
}

bool hc_bench_round(hc_bench *bench, hc_error *error) {
    hc_timer_start(&hc_checks_timer);
    bench->fresh_round = bench->problem->settings.fresh_noise ? bench->rounds : 0;
    rewind_model(bench);
    if (bench->rounds == 0) {
        hc_run_monitor(&bench->run, &(hc_check_settings){.seed = bench->verify.seed});
        bench->began = hc_now();
        bench->began_awake = hc_awake_time();
    }
    bool ok = hc_carry_on(error); // also a barrier
    hc_timer_stop(&hc_checks_timer);

    ok = ok && take_steps(bench, &bench->run, error);

    hc_timer_start(&hc_checks_timer);
    hc_run_end_monitor(&bench->run, &bench->results->checks);
    if (!hc_world_get()->stopped_by) { // a part of a round has no reference
        bench->rounds++;
        validate(bench);
        sample_series(bench);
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
