// The rounds of a benchmark: rewind, step, compare.
#include "app/bench/rounds.h"

#include "app/advance.h"
#include "app/bench/trail_kernel.h"
#include "comm/collective.h"
#include "grid/maths.h"
#include "verify/digest.h"
#include "verify/state/inject.h"

#include <stdio.h>
#include <stdlib.h>

// Copies the state to or from `start`, which holds its levels one after another.
static void copy_state(hc_rounds *rounds, bool save) {
    const hc_model *model = rounds->job->model;
    hc_field kept = rounds->start;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        kept.levels = field.levels;
        hc_field_copy(model->device, save ? &kept : &field, save ? &field : &kept);
        kept.at += field.levels * field.layout.plane;
    }
}

// The initial state is kept beside the model, since computing it again would leave a GPU idle for
// longer than a round takes.
static void keep_start(hc_rounds *rounds) {
    hc_model *model = rounds->job->model;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);)
        rounds->start.levels += hc_field_levels(v.id, &model->settings);
    rounds->start =
        hc_field_create(model->device, "start", model->grid.layout, rounds->start.levels, 1);
    copy_state(rounds, true);
}

static void rewind_model(hc_rounds *rounds) {
    hc_model *model = rounds->job->model;
    hc_model_settle(model);
    copy_state(rounds, false);
    hc_words_clear(&rounds->marks);
    hc_model_start(model);
}

bool hc_rounds_create(hc_rounds *rounds, hc_job *job, const hc_problem *problem, hc_error *error) {
    const int steps = (int)job->settings->steps;
    *rounds = (hc_rounds){.job = job,
                          .problem = problem,
                          .least = INFINITY,
                          .marks = hc_words_create(job->device, steps),
                          .step_seconds = hc_allocate(steps + 1, sizeof(double))};
    if (!hc_job_start(job, error))
        return false;
    hc_timer_start(&hc_setup_timer);
    keep_start(rounds);
    hc_timer_stop(&hc_setup_timer);
    return hc_advance(job, NULL, 1, error);
}

void hc_rounds_destroy(hc_rounds *rounds) {
    if (!rounds->job)
        return;
    hc_words_destroy(&rounds->marks);
    hc_field_destroy(rounds->job->device, &rounds->start);
    free(rounds->step_seconds);
}

// An odd weight loses no bit, and one of its own for each step and field keeps errors from
// cancelling. The wait keeps the kernels out of the next step's time.
static void mark_trail(hc_rounds *rounds) {
    hc_model *model = rounds->job->model;
    const hc_launch launch = hc_grid_launch(&model->grid);
    const int64_t step = model->clock.step;
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC);) {
        const hc_field field = hc_model_field(model, v.id, v.member);
        const int id = v.row->digest_id + v.member;
        hc_sum_bits(&launch, &(hc_sum_bits_args){field.at, field.levels,
                                                 hc_hash((uint64_t)step << 32 | id) | 1,
                                                 &rounds->marks.word[step - 1]});
    }
    hc_stream_wait(model->device, HC_STREAM_COMPUTE);
}

static void count_traffic(hc_rounds *rounds, int sign) {
    const hc_message_counts *audit = &rounds->job->domain->counts;
    rounds->sent.messages += sign * audit->messages;
    rounds->sent.bytes += sign * audit->bytes;
    rounds->sent.bytes_off_node += sign * audit->bytes_off_node;
}

static bool timed_steps(hc_rounds *rounds, const hc_injection *injection, hc_error *error) {
    hc_job *job = rounds->job;
    const int steps = rounds->marks.count;
    double *seconds = rounds->step_seconds;
    bool ok = true;
    seconds[steps] = 0;
    count_traffic(rounds, -1);
    for (int n = 0; ok && n < steps; n++) {
        const double before = hc_step_timer.total.seconds;
        ok = hc_advance(job, NULL, n + 1, error);
        seconds[n] = hc_step_timer.total.seconds - before;
        seconds[steps] += seconds[n];
        hc_timer_start(&hc_checks_timer);
        hc_inject(injection, job->model);
        mark_trail(rounds);
        hc_timer_stop(&hc_checks_timer);
    }
    count_traffic(rounds, 1);
    return ok;
}

static void book_times(hc_rounds *rounds) {
    const int steps = rounds->marks.count;
    double *seconds = rounds->step_seconds;
    hc_allreduce(rounds->job->domain->comm, seconds, steps + 1, MPI_DOUBLE, MPI_MAX);
    rounds->least = fmin(rounds->least, seconds[steps]);
    rounds->most = fmax(rounds->most, seconds[steps]);
    rounds->sum += seconds[steps];
    rounds->squares += seconds[steps] * seconds[steps];
    for (int n = 0; n < steps; n++) {
        hc_slow_step step = {seconds[n], rounds->count, n + 1};
        for (hc_slow_step *kept = rounds->slowest; kept < rounds->slowest + HC_SLOWEST_STEPS;
             kept++)
            if (step.seconds > kept->seconds) {
                const hc_slow_step displaced = *kept;
                *kept = step;
                step = displaced;
            }
    }
    rounds->elapsed = hc_now() - rounds->began;
    hc_allreduce(rounds->job->domain->comm, &rounds->elapsed, 1, MPI_DOUBLE, MPI_MAX);
}

static uint64_t whole_trail(hc_rounds *rounds) {
    const hc_word *marks = hc_words_read(&rounds->marks);
    hc_word trail = 0;
    for (int n = 0; n < rounds->marks.count; n++)
        trail += marks[n];
    hc_allreduce(rounds->job->domain->comm, &trail, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    return trail;
}

// Where there is no reference, later rounds are held to the first.
static uint64_t due_trail(const hc_rounds *rounds) {
    const hc_problem *problem = rounds->problem;
    return problem->expected.has_trail ? problem->expected.trail * problem->across * problem->up
                                       : rounds->answer.trail;
}

static const uint64_t *due_digest(const hc_rounds *rounds) {
    const hc_answer *answer = &rounds->problem->expected;
    answer = answer->has_digest ? answer : &rounds->answer;
    return answer->has_digest ? &answer->digest : NULL;
}

static hc_copy_digests digest_copies(const hc_rounds *rounds) {
    const hc_shape *patch = &rounds->problem->patch.model.shape;
    return hc_digest_copies(rounds->job->model, patch->nx, patch->ny, due_digest(rounds));
}

static void validate(hc_rounds *rounds) {
    const hc_model *model = rounds->job->model;
    for (int n = 0; n < model->plan_count; n++)
        hc_halo_settle(model->plans[n]); // a device's last stamps reach the audit only now
    const hc_copy_digests copies = digest_copies(rounds);
    const uint64_t trail = whole_trail(rounds);
    if (rounds->count == 1)
        rounds->answer = (hc_answer){true, true, copies.first, trail};
    rounds->wrong_copies = copies.wrong;
    rounds->holds_wrong_copy = copies.wrong_here;
    rounds->wrong_trail = trail != due_trail(rounds);
}

bool hc_rounds_next(hc_rounds *rounds, hc_checks *checks, hc_error *error) {
    hc_job *job = rounds->job;
    const hc_settings *settings = job->settings;
    hc_monitor *monitor = NULL;
    hc_injection injection = {HC_FAULT_NONE};
    hc_timer_start(&hc_checks_timer);
    rewind_model(rounds);
    if (rounds->count++ == 0) {
        monitor = hc_monitor_create(job->model, &(hc_monitor_settings){1, settings->steps});
        injection = hc_injection_plan(job->model, settings->steps, (uint64_t)settings->verify.seed);
        rounds->began = hc_now();
    }
    hc_barrier(job->domain->comm);
    hc_timer_stop(&hc_checks_timer);

    const bool ok = timed_steps(rounds, &injection, error);

    hc_timer_start(&hc_checks_timer);
    if (monitor)
        hc_monitor_finish(monitor, checks);
    hc_monitor_destroy(monitor);
    validate(rounds);
    book_times(rounds);
    hc_timer_stop(&hc_checks_timer);
    return ok;
}

static bool stamps_sound(const hc_rounds *rounds) {
    int64_t mismatches = rounds->job->domain->counts.mismatches;
    hc_allreduce(rounds->job->domain->comm, &mismatches, 1, MPI_INT64_T, MPI_SUM);
    return mismatches == 0;
}

bool hc_rounds_sound(const hc_rounds *rounds) {
    return rounds->wrong_copies == 0 && !rounds->wrong_trail && stamps_sound(rounds);
}

// By the end of a round, waves and reductions have carried an error far. So the round is played
// again, and if it is right this time, the error began where the two trails first part.
static void trace_to_origin(hc_rounds *rounds) {
    hc_model *model = rounds->job->model;
    const int steps = rounds->marks.count;
    hc_word *wrong = hc_allocate(steps, sizeof *wrong);
    memcpy(wrong, rounds->marks.copy, steps * sizeof *wrong);
    hc_error error;
    rewind_model(rounds);
    while (model->clock.step < steps && hc_model_step(model, &error))
        mark_trail(rounds);
    hc_model_settle(model);
    whole_trail(rounds);
    int own = 0;
    while (own < steps && wrong[own] == rounds->marks.copy[own])
        own++;
    free(wrong);
    int first = own;
    hc_allreduce(model->domain->comm, &first, 1, MPI_INT, MPI_MIN);
    if (digest_copies(rounds).wrong > 0 || first == steps)
        return;
    rounds->first_wrong_step = first + 1;
    if (own == first)
        snprintf(rounds->suspicion, sizeof rounds->suspicion,
                 "its cells were the first to go wrong, in step %d of round %lld", first + 1,
                 (long long)rounds->count);
}

static void find_suspects(hc_rounds *rounds) {
    if (!stamps_sound(rounds)) {
        if (rounds->job->domain->counts.mismatches > 0)
            strcpy(rounds->suspicion, "it unpacked a message or a sum with the wrong stamp");
        return;
    }
    if (rounds->wrong_copies > 0 || rounds->wrong_trail)
        trace_to_origin(rounds);
    if (rounds->first_wrong_step == 0 && rounds->holds_wrong_copy)
        strcpy(rounds->suspicion, "it holds a part of a wrong copy");
}

void hc_rounds_judge(hc_rounds *rounds, hc_checks *checks) {
    const hc_problem *problem = rounds->problem;
    const long long count = rounds->count, copies = (long long)problem->across * problem->up;
    hc_timer_start(&hc_checks_timer);
    find_suspects(rounds);
    hc_timer_stop(&hc_checks_timer);
    if (rounds->wrong_copies > 0)
        hc_checks_add(checks, "reference", false, (double)rounds->wrong_copies, 0,
                      "%lld of %lld copies differ from %016llx in round %lld",
                      (long long)rounds->wrong_copies, copies,
                      (unsigned long long)*due_digest(rounds), count);
    else if (problem->expected.has_digest)
        hc_checks_add(checks, "reference", true, 0, 0, "%lld digests", copies * count);
    else
        hc_checks_skip(checks, "reference", "this run makes one");

    if (rounds->wrong_trail)
        hc_checks_add(checks, "trail", false, 1, 0, "a step of round %lld had wrong bits", count);
    else if (problem->expected.has_trail || count > 1)
        hc_checks_add(checks, "trail", true, 0, 0, "%lld steps", count * rounds->marks.count);
    else
        hc_checks_skip(checks, "trail", "none to compare with");
}
