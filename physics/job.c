// The phases of set-up, in their order.
#include "physics/job.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "grid/arithmetic.h"

#include <stdlib.h>
#include <string.h>

static HC_TIMER(device_timer, "device", &hc_setup_timer, 20);
static HC_TIMER(partition_timer, "partition", &hc_setup_timer, 30);
static HC_TIMER(model_timer, "model", &hc_setup_timer, 40);
static HC_TIMER(state_timer, "initial state", &hc_setup_timer, 60);

void hc_job_claim_gpu(void) {
    if (strcmp(hc_gpu_platform(), "none") == 0)
        return;
    hc_device_settings settings = hc_device_defaults();
    settings.node_rank = hc_node_rank_from_environment();
    hc_error error; // it comes again, and is reported, when the job opens its own device
    hc_timer_start(&device_timer);
    hc_device *device = hc_device_open(&settings, &error);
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

hc_partition_request hc_partition_request_of(const hc_partition_settings *settings) {
    return (hc_partition_request){settings->px,      settings->py,     settings->x.count,
                                  settings->y.count, settings->x.item, settings->y.item};
}

// The sea floor under one rank's box.
typedef struct {
    double *depth;
    int *wet_levels;
    int64_t wet_cells;
} sea_floor;

static bool read_floor(const hc_job *job, hc_box box, sea_floor *floor, hc_error *error) {
    const hc_shape *shape = &job->settings->model.shape;
    free(floor->depth);
    free(floor->wet_levels);
    *floor = (sea_floor){0};
    floor->depth = job->files ? job->files->depth(job->files, box, error)
                              : hc_scene_depth(&job->scene, shape, box);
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
static bool choose_partition(hc_job *job, MPI_Comm comm, hc_partition *partition, sea_floor *floor,
                             hc_error *error) {
    const hc_job_settings *settings = job->settings;
    const hc_partition_request request = hc_partition_request_of(&settings->partition);
    const int halo = hc_model_halo(&settings->model);
    const int rank = hc_rank_in(comm), ranks = hc_size_of(comm);
    const bool cut =
        hc_partition_create(partition, &settings->model.shape, ranks, halo, &request, error);
    if (!hc_agree(comm, cut, error) ||
        !hc_check_capacity(comm, settings, partition, job->device, error) ||
        (job->files && !job->files->open(job->files, comm, &settings->model, error)) ||
        !read_floor(job, hc_partition_box(partition, rank), floor, error))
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
        !read_floor(job, hc_partition_box(partition, rank), floor, error))
        return false;
    job->imbalance = hc_imbalance(comm, floor->wet_cells);
    return true;
}

static bool create_domain(hc_job *job, MPI_Comm comm, sea_floor *floor, hc_error *error) {
    hc_partition partition = {0};
    if (!choose_partition(job, comm, &partition, floor, error)) {
        hc_partition_destroy(&partition);
        return false;
    }
    job->domain = hc_domain_create(comm, job->device, partition, &job->settings->comm, error);
    return job->domain != NULL;
}

bool hc_job_create(hc_job *job, MPI_Comm comm, hc_error *error) {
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
        job->model = hc_model_create(&job->settings->model, job->domain, floor.depth);
    hc_timer_stop(&model_timer);

    free(floor.depth);
    free(floor.wet_levels);
    hc_timer_stop(&hc_setup_timer);
    return ok;
}

bool hc_job_start(hc_job *job, hc_error *error) {
    hc_timer_start(&hc_setup_timer);
    hc_timer_start(&state_timer);
    bool ok = true;
    if (job->files) {
        ok = job->files->start(job->files, job->model, error);
    } else {
        hc_scene_fill(&job->scene, job->model);
        hc_model_start(job->model);
    }
    hc_timer_stop(&state_timer);
    hc_timer_stop(&hc_setup_timer);
    return ok;
}

void hc_job_destroy(hc_job *job) {
    if (job->files)
        job->files->close(job->files);
    hc_model_destroy(job->model);
    hc_domain_destroy(job->domain);
    hc_device_close(job->device);
    *job = (hc_job){job->settings, job->scene, job->files};
}
