// Runs the cases with known answers, and measures their errors and orders of convergence.
#include "verify/answers/answers.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/run.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const hc_known_answer *const answers[] = {
    &hc_gravity_wave,
    &hc_adjustment,
    &hc_internal_wave,
    &hc_ekman_layer,
    &hc_stommel_gyre,
    &hc_solid_body,
    &hc_advection_2,
    &hc_advection_3,
    &hc_advection_5,
    &hc_resting_sea,
    &hc_stirred_sea,
    &hc_lock_exchange,
    &hc_deep_seiche,
    &hc_short_internal_wave,
    &hc_taylor_green,
    &hc_taylor_green_drift,
    &hc_nonhydrostatic_resting_sea,
    &hc_nonhydrostatic_stirred_sea,
};
enum { ANSWERS = sizeof answers / sizeof(hc_known_answer *), MAX_GRIDS = 3 };

// Grids this coarse have not quite reached the limit in which an order holds.
static const double order_tolerance = 0.25;

// Adds the model's value less the answer to misfit[k][j][i], in every wet cell.
static void add_misfit(const hc_known_answer *answer, hc_model *model, hc_field_id quantity,
                       double *misfit) {
    const hc_grid *grid = &model->grid;
    const int64_t cells = hc_box_cells(grid->own);
    const hc_field field = hc_model_field(model, quantity, 0);
    const hc_scene now = {answer->value, &(hc_moment){model->clock.time, model->settings.dt}};
    for (int k = 0; k < field.levels; k++) {
        hc_real *values = hc_field_read_level(model->device, &field, k);
        double *exact = hc_scene_sample(&now, &grid->shape, quantity, 0, grid->place, k);
        for (int64_t n = 0; n < cells; n++)
            if (k < grid->wet_levels[n])
                misfit[k * cells + n] += values[n] - (hc_real)exact[n];
        free(values);
        free(exact);
    }
}

// Steps a started model to the end, and returns its error: NaN if a step failed.
static double error_at_end(const hc_known_answer *answer, const hc_setup *setup, hc_model *model) {
    const size_t cells =
        hc_box_cells(model->grid.own) * hc_field_levels(answer->quantity, &model->settings);
    const int samples = hc_imax(1, setup->averaged), quantities = 1 + answer->and_next;
    double *misfit = hc_allocate(quantities * cells, sizeof *misfit);
    hc_error unused;
    hc_run run = {model, setup->steps};
    bool ok = true;
    for (int step = setup->steps - samples + 1; step <= setup->steps && ok; step++) {
        ok = hc_run_until(&run, step, &unused);
        for (int n = 0; n < quantities && !answer->measure; n++)
            add_misfit(answer, model, answer->quantity + n, misfit + n * cells);
    }
    double squares = 0;
    for (size_t n = 0; n < quantities * cells; n++)
        squares += misfit[n] * misfit[n];
    free(misfit);
    if (!ok)
        return NAN;
    return answer->measure ? answer->measure(model)
                           : sqrt(squares / (double)cells) / samples / answer->scale;
}

// Projects u on the shape of a standing wave, so that other modes do not disturb its timing.
static double flow_in_mode(const hc_known_answer *answer, hc_model *model) {
    const hc_grid *grid = &model->grid;
    const hc_scene fastest = {answer->value,
                              &(hc_moment){answer->period() / 4, model->settings.dt}};
    double sum = 0;
    for (int k = 0; k < grid->shape.nz; k++) {
        hc_real *u = hc_field_read_level(model->device, &model->field[HC_U], k);
        double *mode = hc_scene_sample(&fastest, &grid->shape, HC_U, 0, grid->place, k);
        for (int64_t n = 0; n < hc_box_cells(grid->own); n++)
            sum += u[n] * mode[n];
        free(u);
        free(mode);
    }
    return sum;
}

// Steps a started model, and returns the time from the first reversal of its flow to the third.
// That is NaN if a step failed, or if the flow did not reverse so often.
static double measure_period(const hc_known_answer *answer, const hc_setup *setup,
                             hc_model *model) {
    hc_error unused;
    hc_run run = {model, setup->steps};
    double reversal[3], before = 0;
    int found = 0;
    for (int step = 1; step <= setup->steps && hc_run_until(&run, step, &unused); step++) {
        const double now = flow_in_mode(answer, model);
        if (step > 1 && (now < 0) != (before < 0))
            reversal[found++] = model->clock.time - model->settings.dt * now / (now - before);
        if (found == 3)
            return reversal[2] - reversal[0];
        before = now;
    }
    return NAN;
}

hc_job_settings hc_settings_for_case(const hc_job_settings *deck, const hc_setup *setup) {
    hc_job_settings settings = {setup->model, deck->device, deck->comm,
                                .memory_limit = deck->memory_limit};
    settings.comm.simulated_bandwidth = settings.comm.simulated_latency = 0;
    return settings;
}

static bool run_alone(const hc_job_settings *deck, const hc_known_answer *answer, int refinement,
                      double *result, hc_error *error) {
    const hc_setup setup = answer->setup(refinement);
    const hc_moment start = {0, setup.model.dt};
    const hc_job_settings settings = hc_settings_for_case(deck, &setup);
    hc_job job = {&settings, {answer->value, &start}};
    const bool ok = hc_job_create(&job, MPI_COMM_SELF, error) && hc_job_start(&job, error);
    if (ok)
        *result = answer->period
                      ? fabs(measure_period(answer, &setup, job.model) / answer->period() - 1)
                      : error_at_end(answer, &setup, job.model);
    hc_job_destroy(&job);
    return ok;
}

static void judge(const hc_known_answer *answer, const double *errors, hc_checks *checks) {
    const int last = answer->grids - 1;
    const hc_setup finest = answer->setup(1 << last);
    const hc_shape *shape = &finest.model.shape;
    hc_checks_add(checks, answer->name, errors[last] <= answer->limit, errors[last], answer->limit,
                  "%dx%dx%d, %d steps", shape->nx, shape->ny, shape->nz, finest.steps);
    if (answer->order == 0)
        return;
    char name[sizeof checks->check->name];
    snprintf(name, sizeof name, "%s order", answer->name);
    const double order = log2(errors[last - 1] / errors[last]);
    hc_checks_add(checks, name, order >= answer->order - order_tolerance, order,
                  answer->order - order_tolerance, "from %.1e to %.1e", errors[last - 1],
                  errors[last]);
}

bool hc_check_answers(const hc_job_settings *deck, hc_checks *checks, hc_error *error) {
    const int rank = hc_rank_in(MPI_COMM_WORLD), ranks = hc_size_of(MPI_COMM_WORLD);
    double errors[ANSWERS][MAX_GRIDS] = {{0}};
    bool ok = true;
    // Grid by grid, so that runs of like cost follow one another and go to different ranks.
    for (int grid = 0, turn = 0; grid < MAX_GRIDS; grid++)
        for (int n = 0; n < ANSWERS; n++)
            if (grid < answers[n]->grids && turn++ % ranks == rank && ok &&
                !hc_stop_was_signalled())
                ok = run_alone(deck, answers[n], 1 << grid, &errors[n][grid], error);
    if (!hc_agree(MPI_COMM_WORLD, ok, error) || !hc_carry_on(error))
        return false;
    hc_allreduce(MPI_COMM_WORLD, errors, ANSWERS * MAX_GRIDS, MPI_DOUBLE, MPI_SUM);
    for (int n = 0; n < ANSWERS; n++)
        judge(answers[n], errors[n], checks);
    return true;
}
