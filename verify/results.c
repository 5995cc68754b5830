// The parts of the tree of results that several commands have.
#include "verify/results.h"

#include "comm/collective.h"

#include <math.h>

void hc_results_add_machine(hc_results *results, const hc_domain *domain) {
    const hc_census *census = hc_census_take(domain);
    hc_json_add(
        results->tree, "{so*}", "machine",
        hc_machine_describe(&results->machine, results->sysfs, domain ? domain->device : NULL));
    if (!domain)
        return;
    const hc_device *device = domain->device;
    const hc_comm_settings *comm = &domain->settings;
    hc_json_add(results->tree, "{ss so si ss ss so sb}", "backend",
                hc_backend_name(device->settings.backend), "device", hc_json_text(device->name),
                "gpus", census->gpus, "halo_method", hc_halo_method_name(comm->method), "halo_path",
                hc_halo_path_name(domain->path), "halo_path_reason",
                hc_json_text(domain->path_reason), "simulated_link", hc_link_is_simulated(comm));
    if (device->settings.backend != HC_BACKEND_GPU || !census->rank)
        return;
    hc_json_add(results->tree, "{so sb}", "driver", hc_json_text(device->driver), "gpus_shared",
                census->gpu_sharers > 0);
    for (const hc_rank_info *r = census->rank; r < census->rank + domain->ranks; r++)
        hc_json_append(results->tree, "gpu_of_rank", "{si so si si so}", "rank", r->rank, "host",
                       hc_json_text(r->host), "gpu", r->gpu, "visible_gpus", r->visible_gpus,
                       "bus_id", hc_json_text(r->bus_id));
}

bool hc_results_add_job(hc_results *results, const hc_job *job, hc_error *error) {
    if (!hc_check_same_backend(hc_census_take(job->domain), error))
        return false;
    if (job->domain) {
        json_t *partition = hc_json_partition(&job->domain->partition);
        const hc_imbalance *now = &job->imbalance, *even = &job->even_imbalance;
        hc_json_add(partition, "{sf sf sf sf sf}", "imbalance", now->wet_cells, "even_imbalance",
                    even->wet_cells, "work_imbalance", now->work, "even_work_imbalance", even->work,
                    "work_saved", 1 - now->most_work / even->most_work);
        hc_json_add(results->tree, "{sI sI so}", "cells",
                    (json_int_t)hc_cell_count(&job->settings->model), "wet_cells",
                    (json_int_t)job->wet_cells, "partition", partition);
    }
    hc_results_add_machine(results, job->domain);
    results->show(results);
    return true;
}

static void add_timer(json_t *tree, const hc_timer *timer) {
    const double seconds = timer->total.seconds;
    double most[] = {(double)timer->total.calls, seconds, -seconds}, sum = seconds;
    hc_allreduce(MPI_COMM_WORLD, most, 3, MPI_DOUBLE, MPI_MAX);
    if (most[0] == 0)
        return;
    hc_allreduce(MPI_COMM_WORLD, &sum, 1, MPI_DOUBLE, MPI_SUM);
    hc_json_append(tree, "timers", "{ss ss? sI sf sf sf}", "name", timer->name, "part_of",
                   timer->part_of ? timer->part_of->name : NULL, "calls", (json_int_t)most[0],
                   "min", -most[2], "mean", sum / hc_world_get()->ranks, "max", most[1]);
}

// Sensors are too slow to follow one step, so the steps are charged at the mean power.
static void add_energy(json_t *tree, const hc_run *run) {
    const double seconds = hc_run_seconds_per_step(run) * (double)run->steps;
    const double watts = *run->power.source && run->steps > 0 ? run->power.watts : NAN;
    hc_json_add(tree, "{so so ss?}", "joules", hc_json_number(watts * seconds), "watts",
                hc_json_number(watts), "joules_source", isnan(watts) ? NULL : run->power.source);
}

void hc_results_add_usage(hc_results *results, const hc_run *run) {
    for (const hc_timer *timer = hc_first_timer(); timer; timer = timer->next)
        add_timer(results->tree, timer);
    json_t *arenas = json_object();
    for (int space = 0; space < HC_SPACE_COUNT; space++) {
        const hc_arena *arena = run->model->device->arena[space];
        const hc_arena_usage usage = hc_arena_usage_of(arena);
        json_int_t most[] = {(json_int_t)usage.peak, (json_int_t)usage.held,
                             usage.system_allocations, run->allocations[space]};
        hc_allreduce(MPI_COMM_WORLD, most, 4, MPI_LONG_LONG, MPI_MAX);
        hc_json_add(arenas, "{s{sI sI sI sI}}", usage.name, "peak", most[0], "held", most[1],
                    "system_allocations", most[2], "system_allocations_in_steps", most[3]);
    }
    hc_json_add(results->tree, "{so}", "arenas", arenas);
    add_energy(results->tree, run);
}

double hc_results_add_speed(hc_results *results, const hc_run *run) {
    const double seconds = hc_run_seconds_per_step(run);
    const double speed =
        hc_gpu_is_stand_in() ? NAN : (double)hc_cell_count(&run->model->settings) / seconds;
    hc_json_add(results->tree, "{so so}", "seconds_per_step", hc_json_number(seconds),
                "cell_steps_per_second", hc_json_number(speed));
    return speed;
}

void hc_results_add_years_per_day(hc_results *results, const hc_model_settings *model,
                                  double cell_steps_per_second) {
    const double steps_per_second = cell_steps_per_second / (double)hc_cell_count(model);
    hc_json_add(results->tree, "{so}", "simulated_years_per_day",
                hc_json_number(steps_per_second * model->dt / HC_DAYS_A_YEAR));
}

bool hc_results_add_checks(hc_results *results, bool ok, hc_error *error) {
    const hc_checks *checks = &results->checks;
    hc_json_add(results->tree, "{s[]}", "checks");
    for (const hc_check *check = checks->check; check < checks->check + checks->count; check++)
        hc_json_append(results->tree, "checks", "{ss ss so so so}", "name", check->name, "status",
                       hc_outcome_name(check->status), "value", hc_json_number(check->value),
                       "limit", hc_json_number(check->limit), "detail",
                       hc_json_text(check->detail));
    const hc_check *failed = hc_checks_failure(checks);
    if (ok && failed)
        return hc_fail(error, HC_EXIT_CHECK, "the check \"%s\" failed: %s", failed->name,
                       failed->detail);
    return ok;
}
