// halocline plan: what a job would need, worked out without MPI and without allocating its fields.
#include "app/commands/commands.h"
#include "app/estimate/estimate.h"
#include "app/files/files.h"
#include "physics/needs.h"
#include "physics/subdomains.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_RANKS = 100000000, MOST_TRIES = 30000 };

typedef struct {
    hc_partition partition;
    hc_rank_needs needs;
} job_plan;

static bool cut_evenly(hc_partition *partition, const hc_model_settings *model, int ranks,
                       const hc_partition_request *request, hc_error *error) {
    return hc_partition_create(partition, &model->shape, ranks, hc_model_halo(model), request,
                               error);
}

static bool make_plan(job_plan *plan, const hc_settings *settings, int ranks, hc_error *error) {
    hc_inputs inputs;
    const hc_job job = hc_job_of(settings, &inputs);
    const bool on_device = hc_job_expects_device(job.settings);
    if (!cut_evenly(&plan->partition, &settings->job.model, ranks, &settings->job.partition,
                    error) ||
        !hc_plan_subdomains(&job, on_device, &plan->partition, error))
        return false;
    plan->needs = hc_rank_needs_of(job.settings, &plan->partition, on_device);
    return true;
}

// A subdomain that balancing has widened holds more land, and no more work. So the time is that of
// the same px and py without balancing.
static json_t *estimate_time(const hc_settings *settings, const hc_partition *cuts,
                             hc_error *error) {
    hc_partition_request request = settings->job.partition;
    request.px = cuts->px;
    hc_partition even;
    json_t *estimate = cut_evenly(&even, &settings->job.model, cuts->px * cuts->py, &request, error)
                           ? hc_estimate(settings, &even, error)
                           : NULL;
    hc_partition_destroy(&even);
    return estimate;
}

// No shape has less halo than a square, so no fewer ranks can hold the fields. Infinite if not even
// the smallest subdomain fits.
static double ranks_at_least(const hc_settings *settings) {
    enum { SIDE = 4096 };
    const hc_shape *shape = &settings->job.model.shape;
    const int halo = hc_model_halo(&settings->job.model);
    const double column = 0.98 *
                          hc_job_bytes(&settings->job, (hc_box){0, 0, SIDE, SIDE}, halo, false) /
                          (double)hc_layout_of(SIDE, SIDE, halo).plane;
    const double side = sqrt((double)settings->job.memory_limit / column) - 2 * halo;
    return side < 1 ? INFINITY : (double)shape->nx * shape->ny / (side * side);
}

// With a free choice of partition; 0 if none is found. A count with few divisors can need more than
// a smaller one, so each is tried in turn. Even widths will do, because a job keeps them if moved
// cuts would not fit.
static int fewest_nodes(const hc_settings *settings) {
    const hc_shape *shape = &settings->job.model.shape;
    const int per_node = settings->ranks_per_node, halo = hc_model_halo(&settings->job.model);
    const double first = fmax(1, ceil(ranks_at_least(settings) / per_node));
    const double most =
        fmin(MOST_RANKS, (double)hc_imax(1, shape->nx / halo) * hc_imax(1, shape->ny / halo));
    const double last = fmin(first + MOST_TRIES, most / per_node);
    for (int nodes = (int)fmin(first, most + 1); nodes <= last; nodes++) {
        job_plan plan = {0};
        hc_error error;
        const bool ok = cut_evenly(&plan.partition, &settings->job.model, nodes * per_node,
                                   &(hc_partition_request){0}, &error);
        if (ok)
            plan.needs = hc_rank_needs_of(&settings->job, &plan.partition,
                                          hc_job_expects_device(&settings->job));
        hc_partition_destroy(&plan.partition);
        if (ok && plan.needs.fields + plan.needs.buffers <= (double)settings->job.memory_limit)
            return nodes;
    }
    return 0;
}

static void add_layout(json_t *tree, const hc_settings *settings, const job_plan *plan, int ranks) {
    const hc_partition *partition = &plan->partition;
    hc_box most = {0};
    for (int n = 0; n < partition->px; n++)
        most.nx = hc_imax(most.nx, partition->x_start[n + 1] - partition->x_start[n]);
    for (int n = 0; n < partition->py; n++)
        most.ny = hc_imax(most.ny, partition->y_start[n + 1] - partition->y_start[n]);
    json_t *cuts = hc_json_partition(partition);
    hc_json_add(cuts, "{s[ii]}", "largest", most.nx, most.ny);
    hc_json_add(tree, "{si si sI sI so}", "ranks", ranks, "nodes",
                hc_pieces(ranks, settings->ranks_per_node), "cells",
                (json_int_t)hc_cell_count(&settings->job.model), "steps",
                (json_int_t)settings->steps, "partition", cuts);
    hc_json_add(tree, "{s{sI sI sI}}", "memory_per_rank", "total",
                (json_int_t)fmin(plan->needs.fields + plan->needs.buffers, 9e18), "fields",
                (json_int_t)fmin(plan->needs.fields, 9e18), "buffers",
                (json_int_t)plan->needs.buffers);
    for (int n = 0; n < plan->needs.exchanges; n++)
        hc_json_append(tree, "exchanges", "{ss si si sI sI}", "name", plan->needs.exchange[n].name,
                       "halo", plan->needs.exchange[n].width, "messages",
                       plan->needs.sent[n].messages, "largest",
                       (json_int_t)plan->needs.sent[n].largest, "bytes",
                       (json_int_t)plan->needs.sent[n].bytes);
}

static bool check_fit(hc_results *results, const hc_settings *settings, const job_plan *plan,
                      hc_error *error) {
    const double need = plan->needs.fields + plan->needs.buffers,
                 memory = (double)settings->job.memory_limit;
    const int nodes = memory > 0 ? fewest_nodes(settings) : 0;
    hc_json_add(results->tree, "{so}", "fewest_nodes",
                nodes > 0 ? json_integer(nodes) : json_null());
    hc_checks *checks = &results->checks;
    if (memory == 0)
        hc_checks_skip(checks, "memory", "set plan.memory");
    else if (nodes == 0)
        hc_checks_add(checks, "memory", need <= memory, need, memory,
                      "no count of nodes was found to fit; raise plan.memory");
    else
        hc_checks_add(checks, "memory", need <= memory, need, memory,
                      "the fewest nodes that fit are %d, with %d ranks of %s", nodes,
                      nodes * settings->ranks_per_node, hc_bytes_text(memory).text);
    int64_t largest = 0;
    for (int n = 0; n < plan->needs.exchanges; n++)
        largest = plan->needs.sent[n].largest > largest ? plan->needs.sent[n].largest : largest;
    hc_checks_add(checks, "message size", largest <= INT32_MAX, (double)largest, INT32_MAX, "%s",
                  largest <= INT32_MAX ? "MPI can count it" : "over MPI's 2 GiB; use more ranks");
    return hc_results_add_checks(results, true, error);
}

// Takes `--ranks N` or `--ranks=N` out of the arguments.
static bool take_ranks(int *count, char **arguments, int *ranks, hc_error *error) {
    const char *text = "";
    int kept = 0;
    for (int n = 0; n < *count; n++)
        if (strncmp(arguments[n], "--ranks=", 8) == 0)
            text = arguments[n] + 8;
        else if (strcmp(arguments[n], "--ranks") == 0)
            text = ++n < *count ? arguments[n] : "";
        else
            arguments[kept++] = arguments[n];
    *count = kept;
    char *end;
    const long number = strtol(text, &end, 10);
    *ranks = (int)number;
    return (!*end && number >= 1 && number <= MOST_RANKS) ||
           hc_fail(error, HC_EXIT_INPUT, "plan needs --ranks N, with N from 1 to %d", MOST_RANKS);
}

bool hc_plan_command(int count, char **arguments, hc_error *error) {
    int ranks;
    hc_settings settings;
    hc_problem problem;
    if (!take_ranks(&count, arguments, &ranks, error) ||
        !hc_settings_load(&settings, NULL, count, arguments, error) ||
        (hc_frozen_problem_of(settings.deck) &&
         !hc_settings_make_problem(&settings, &problem, ranks, error)))
        return false;
    // The job's own files need not be writable from here.
    *settings.trace.file = *settings.output.file = *settings.checkpoint.file = '\0';
    job_plan plan = {0};
    hc_results results;
    json_t *estimate = make_plan(&plan, &settings, ranks, error)
                           ? estimate_time(&settings, &plan.partition, error)
                           : NULL;
    bool ok = estimate && hc_report_open(&results, "plan", &settings, error);
    if (ok) {
        add_layout(results.tree, &settings, &plan, ranks);
        json_object_update(results.tree, estimate);
        ok = hc_report_close(&results, &settings, check_fit(&results, &settings, &plan, error),
                             error);
    }
    json_decref(estimate);
    hc_partition_destroy(&plan.partition);
    return ok;
}
