// The phases of set-up, in their order.
#include "physics/job.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "grid/arithmetic.h"
#include "grid/maths.h"
#include "memory/text.h"
#include "physics/needs.h"
#include "physics/subdomains.h"

#include <stdlib.h>
#include <unistd.h>

static HC_TIMER(device_timer, "device", &hc_setup_timer, 20);
static HC_TIMER(partition_timer, "partition", &hc_setup_timer, 30);
static HC_TIMER(model_timer, "model", &hc_setup_timer, 40);
static HC_TIMER(state_timer, "initial state", &hc_setup_timer, 60);

void hc_job_claim_gpu(hc_backend backend) {
    if (backend != HC_BACKEND_AUTO && backend != HC_BACKEND_GPU)
        return;
    hc_device_settings settings = hc_device_defaults();
    settings.node_rank = hc_node_rank_from_environment();
    hc_error error; // it comes again, and is reported, when the job opens its own device
    hc_timer_start(&device_timer);
    hc_device_close(hc_device_open(&settings, &error));
    hc_timer_stop(&device_timer);
}

static bool check_stack(const hc_device *device, hc_error *error) {
    const hc_world *world = hc_world_get();
    return device->settings.backend != HC_BACKEND_CPU || world->stack_bytes >= HC_CPU_STACK_BYTES ||
           hc_fail(
               error, HC_EXIT_INPUT,
               "a thread on %s has %s of stack free, but the kernels keep their scratch there and "
               "need %s. Raise OMP_STACKSIZE and `ulimit -s`, for example to 8 MiB",
               world->host, hc_bytes_text((double)world->stack_bytes).text,
               hc_bytes_text(HC_CPU_STACK_BYTES).text);
}

static bool open_device(hc_job *job, MPI_Comm comm, hc_error *error) {
    hc_device_settings settings = job->settings->device;
    const int launched_as = hc_node_rank_from_environment();
    settings.node_rank = launched_as > 0 ? launched_as : hc_world_get()->node_rank;
    settings.threads = hc_world_get()->threads;
    job->device = hc_device_open(&settings, error);
    const bool ok =
        job->device && check_stack(job->device, error) && hc_check_arithmetic(job->device, error);
    return hc_agree(comm, ok, error);
}

double hc_node_memory(void) {
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return fmin(installed, hc_cgroup_limits().bytes);
}

hc_rank_memory hc_job_rank_memory(const hc_job *job) {
    const hc_device *device = job->device;
    uint64_t gpu = 0; // a launcher may show each rank its own GPU as number 0
    for (const char *letter = device->bus_id; *letter; letter++)
        gpu = hc_hash(gpu + (unsigned char)*letter);
    MPI_Comm node = hc_split_by_node(MPI_COMM_WORLD), sharers = hc_split(node, (int)(gpu >> 33));
    const double own =
        (device->memory > 0 ? device->memory : hc_node_memory()) / hc_size_of(sharers);
    hc_comm_free(&sharers);
    hc_comm_free(&node);
    return (hc_rank_memory){-hc_max_over(MPI_COMM_WORLD, -floor(own)),
                            device->settings.backend != HC_BACKEND_CPU};
}

bool hc_find_rank_memory(const hc_job_settings *settings, hc_rank_memory *memory, hc_error *error) {
    hc_job job = {settings};
    const bool ok = open_device(&job, MPI_COMM_WORLD, error);
    if (ok)
        *memory = hc_job_rank_memory(&job);
    hc_device_close(job.device);
    return ok;
}

// Linux promises memory that it does not have, and kills the process that touches it. Asking first
// gives a message instead. A GPU's memory is left to its arena, which is told what to expect.
static bool check_capacity(MPI_Comm comm, const hc_job_settings *settings,
                           const hc_partition *partition, hc_device *device, hc_error *error) {
    const int rank = hc_rank_in(comm), ranks = hc_size_of(comm);
    const hc_backend backend = device->settings.backend;
    double need = hc_job_bytes(settings, hc_partition_box(partition, rank),
                               hc_partition_narrowest(partition), backend != HC_BACKEND_CPU);
    const double allowed = (double)settings->memory_limit;
    const bool within =
        allowed == 0 || need <= allowed ||
        hc_fail(error, HC_EXIT_SYSTEM,
                "not enough memory: the fields of rank %d need %s, and plan.memory is %s; "
                "`halocline plan` gives the fewest nodes that fit",
                rank, hc_bytes_text(need).text, hc_bytes_text(allowed).text);
    if (!hc_agree(comm, within, error))
        return false;
    hc_device_expect(device, ranks, (size_t)fmin(need, 1e18));
    need = backend == HC_BACKEND_GPU ? 0 : need;
    hc_allreduce(comm, &need, 1, MPI_DOUBLE, MPI_SUM);

    const hc_world *world = hc_world_get();
    const double memory = hc_node_memory(), here = need / ranks * hc_imin(world->node_ranks, ranks);
    const double nodes = ceil(need / memory);
    const bool fits =
        here <= memory ||
        hc_fail(error, HC_EXIT_SYSTEM,
                "not enough memory: the fields need %s of the host arena on %s, which has %s. Use "
                "fewer cells, or at least %.0f such nodes (%.0f ranks at %d a node)",
                hc_bytes_text(here).text, world->host, hc_bytes_text(memory).text, nodes,
                nodes * world->node_ranks, world->node_ranks);
    return hc_agree(comm, fits, error);
}

// A job that is far too large is refused before its floor is read. Moved cuts are checked again.
static bool choose_partition(hc_job *job, MPI_Comm comm, hc_partition *partition,
                             hc_sea_floor *floor, hc_error *error) {
    const hc_job_settings *settings = job->settings;
    const bool cut =
        hc_partition_create(partition, &settings->model.shape, hc_size_of(comm),
                            hc_model_halo(&settings->model), &settings->partition, error);
    return hc_agree(comm, cut, error) &&
           check_capacity(comm, settings, partition, job->device, error) &&
           hc_fit_subdomains(job, comm, partition, floor, error) &&
           check_capacity(comm, settings, partition, job->device, error);
}

bool hc_job_create(hc_job *job, MPI_Comm comm, hc_error *error) {
    hc_timer_start(&hc_setup_timer);

    hc_timer_start(&device_timer);
    const bool ok = open_device(job, comm, error);
    hc_timer_stop(&device_timer);

    hc_partition partition = {0};
    hc_sea_floor floor = {0};
    hc_timer_start(&partition_timer);
    if (ok && choose_partition(job, comm, &partition, &floor, error))
        job->domain = hc_domain_create(comm, job->device, partition, &job->settings->comm, error);
    else
        hc_partition_destroy(&partition);
    hc_timer_stop(&partition_timer);

    hc_timer_start(&model_timer);
    if (job->domain)
        job->model = hc_model_create(&job->settings->model, job->domain, floor.wet_levels);
    hc_timer_stop(&model_timer);

    free(floor.wet_levels);
    hc_timer_stop(&hc_setup_timer);
    return job->model != NULL;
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
