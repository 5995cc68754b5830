// The phases of set-up, in their order.
#include "app/job.h"

#include "app/alike.h"
#include "app/capacity.h"
#include "comm/balance.h"
#include "comm/collective.h"
#include "comm/runtime.h"
#include "grid/arithmetic.h"
#include "physics/scene.h"
#include "verify/halo_check.h"

#include <stdlib.h>
#include <string.h>

static HC_TIMER(device_timer, "device", &hc_setup_timer, 20);
static HC_TIMER(partition_timer, "partition", &hc_setup_timer, 30);
static HC_TIMER(model_timer, "model", &hc_setup_timer, 40);
static HC_TIMER(halo_check_timer, "halo check", &hc_setup_timer, 50);
static HC_TIMER(state_timer, "initial state", &hc_setup_timer, 60);

void hc_job_claim_gpu(void) {
    if (strcmp(hc_gpu_platform(), "none") == 0)
        return;
    hc_device_settings settings = hc_device_defaults();
    settings.node_rank = hc_node_rank_from_environment();
    hc_error error; // it comes again, and is reported, when the job opens its own device
    hc_timer_start(&device_timer);
    hc_device *device = hc_device_open(&settings, &error);
    if (device)
        hc_device_close(device);
    hc_timer_stop(&device_timer);
}

static bool open_device(hc_job *job, MPI_Comm comm, hc_error *error) {
    hc_device_settings settings = job->settings->device;
    const int launched_as = hc_node_rank_from_environment();
    settings.node_rank = launched_as > 0 ? launched_as : hc_world_get()->node_rank;
    settings.threads = hc_world_get()->threads;
    job->device = hc_device_open(&settings, error);
    return hc_agree(comm, job->device && hc_check_arithmetic(job->device, error), error);
}

static bool open_files(hc_job *job, MPI_Comm comm, hc_error *error) {
    const hc_settings *settings = job->settings;
    if (*settings->init.file) {
        job->initial = hc_initial_open(settings->init.file, comm, &settings->model, error);
        if (!job->initial)
            return false;
    }
    if (*settings->init.restart)
        job->checkpoint = hc_checkpoint_open(settings->init.restart, comm, &settings->model, error);
    return job->checkpoint || !*settings->init.restart;
}

// The sea floor under one rank's box.
typedef struct {
    double *depth;
    int *wet_levels;
    int64_t wet_cells;
} sea_floor;

static bool sound(const hc_job *job, hc_box box, sea_floor *floor, hc_error *error) {
    const hc_shape *shape = &job->settings->model.shape;
    free(floor->depth);
    free(floor->wet_levels);
    *floor = (sea_floor){0};
    if (job->checkpoint)
        floor->depth = hc_checkpoint_depth(job->checkpoint, box, error);
    else if (job->initial)
        floor->depth = hc_initial_depth(job->initial, box, error);
    else
        floor->depth = hc_scene_depth(&job->scene, shape, box);
    if (!floor->depth)
        return false;
    floor->wet_levels = hc_allocate((size_t)hc_box_cells(box), sizeof(int));
    for (int64_t n = 0; n < hc_box_cells(box); n++) {
        floor->wet_levels[n] = hc_shape_wet_levels(shape, floor->depth[n]);
        floor->wet_cells += floor->wet_levels[n];
    }
    return true;
}

// Starts from even widths, and moves the cuts once each rank has seen the land under its own box.
static bool share_out(hc_job *job, MPI_Comm comm, hc_partition *partition, sea_floor *floor,
                      hc_error *error) {
    const hc_settings *settings = job->settings;
    const hc_partition_request request = hc_settings_partition(settings);
    const int halo = hc_model_halo(&settings->model);
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    const bool cut =
        hc_partition_create(partition, &settings->model.shape, ranks, halo, &request, error);
    if (!hc_agree(comm, cut, error) ||
        !hc_check_capacity(comm, settings, partition, job->device, error) ||
        !open_files(job, comm, error) ||
        !sound(job, hc_partition_box(partition, rank), floor, error))
        return false;

    job->wet_cells = floor->wet_cells;
    hc_allreduce(comm, &job->wet_cells, 1, MPI_INT64_T, MPI_SUM);
    if (job->wet_cells == 0)
        return hc_fail(error, HC_EXIT_INPUT,
                       "every cell is land: a level is wet where the depth, in m and positive, is "
                       "greater than its centre's");
    job->even_imbalance = hc_imbalance(comm, floor->wet_cells);
    if (settings->partition.balance && settings->model.shape.active_cells &&
        hc_balance(comm, partition, &request, halo, floor->wet_levels) &&
        !sound(job, hc_partition_box(partition, rank), floor, error))
        return false;
    job->imbalance = hc_imbalance(comm, floor->wet_cells);
    return true;
}

static bool create_domain(hc_job *job, MPI_Comm comm, sea_floor *floor, hc_error *error) {
    hc_partition partition = {0};
    if (!share_out(job, comm, &partition, floor, error)) {
        hc_partition_destroy(&partition);
        return false;
    }
    job->domain = hc_domain_create(comm, job->device, partition, &job->settings->comm, error);
    return job->domain && hc_check_alike(job->domain, error);
}

bool hc_job_create(hc_job *job, const hc_settings *settings, MPI_Comm comm, const hc_scene *scene,
                   hc_error *error) {
    *job = (hc_job){.settings = settings,
                    .scene = scene ? *scene : hc_built_in_scene(&settings->model)};
    if (*settings->init.file)
        job->scene = (hc_scene){0};
    hc_timer_start(&hc_setup_timer);

    hc_timer_start(&device_timer);
    bool ok = open_device(job, comm, error);
    hc_timer_stop(&device_timer);

    sea_floor floor = {0};
    hc_timer_start(&partition_timer);
    ok = ok && create_domain(job, comm, &floor, error);
    hc_timer_stop(&partition_timer);

    hc_timer_start(&model_timer);
    if (ok)
        job->model = hc_model_create(&settings->model, job->domain, floor.depth);
    hc_timer_stop(&model_timer);

    free(floor.depth);
    free(floor.wet_levels);
    hc_timer_stop(&hc_setup_timer);
    return ok;
}

bool hc_job_check_halos(hc_job *job, hc_checks *checks) {
    hc_timer_start(&hc_setup_timer);
    hc_timer_start(&halo_check_timer);
    const hc_halo_verdict verdict =
        hc_halo_check(job->domain, job->model->plans, job->model->plan_count);
    hc_timer_stop(&halo_check_timer);
    hc_timer_stop(&hc_setup_timer);
    return hc_halo_verdict_add(checks, "halos", verdict);
}

static bool fill(hc_job *job, hc_error *error) {
    if (job->checkpoint && !hc_checkpoint_load(job->checkpoint, job->model, error))
        return false;
    if (!job->checkpoint)
        hc_scene_fill(&job->scene, job->model);
    return !job->initial ||
           hc_initial_load(job->initial, job->model,
                           job->checkpoint ? HC_FORCING : HC_FORCING | HC_PROGNOSTIC, error);
}

bool hc_job_start(hc_job *job, hc_error *error) {
    hc_timer_start(&hc_setup_timer);
    hc_timer_start(&state_timer);
    const bool ok = fill(job, error);
    if (ok && job->checkpoint)
        hc_model_resume(job->model);
    else if (ok)
        hc_model_start(job->model);
    hc_timer_stop(&state_timer);
    hc_timer_stop(&hc_setup_timer);
    return ok;
}

void hc_job_check_messages(const hc_job *job, hc_checks *checks) {
    const hc_message_counts *audit = &job->domain->counts;
    int64_t counts[2] = {audit->checked, audit->mismatches};
    hc_allreduce(job->domain->comm, counts, 2, MPI_INT64_T, MPI_SUM);
    hc_error first;
    hc_fail(&first, HC_EXIT_CHECK, "%s", audit->first_mismatch);
    if (!hc_agree(job->domain->comm, audit->mismatches == 0, &first))
        hc_checks_add(checks, "messages", false, (double)counts[1], 0, "%s", first.text);
    else if (counts[0] > 0 && job->domain->ranks > 1)
        hc_checks_add(checks, "messages", true, 0, 0, "%lld stamps", (long long)counts[0]);
    else
        hc_checks_skip(checks, "messages", "none was sent");
}

void hc_job_close_files(hc_job *job) {
    hc_initial_close(job->initial);
    hc_checkpoint_close(job->checkpoint);
    job->initial = NULL;
    job->checkpoint = NULL;
}

void hc_job_destroy(hc_job *job) {
    hc_job_close_files(job);
    if (job->model)
        hc_model_destroy(job->model);
    if (job->domain)
        hc_domain_destroy(job->domain);
    if (job->device)
        hc_device_close(job->device);
    *job = (hc_job){0};
}
