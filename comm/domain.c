// Sets up a rank's domain: its communicator, its halo path and method, and where its neighbours
// are.
#include "comm/domain.h"

#include "comm/collective.h"
#include "comm/messages.h"
#include "comm/runtime.h"
#include "memory/text.h"

#include <stdlib.h>

const char *hc_halo_path_name(hc_halo_path path) {
    static const char *const names[] = {"host", "staged", "direct"};
    return names[path];
}

const char *hc_halo_method_name(hc_halo_method method) {
    return hc_method_of(method)->name;
}

const char *hc_obstacle_to_direct_path(const hc_domain *domain) {
    const hc_method *method = hc_method_of(domain->settings.method);
    if (method->fails_on_gpus && domain->device->settings.backend == HC_BACKEND_GPU)
        return method->fails_on_gpus;
    return method->needs_host_memory;
}

static bool check_buffers(const hc_comm_settings *settings, hc_error *error) {
    const hc_method *method = hc_method_of(settings->method);
    return settings->buffers == HC_BUFFERS_PERSISTENT || !method->needs_kept_buffers ||
           hc_fail(error, HC_EXIT_INPUT,
                   "comm.method=%s cannot work with comm.buffers=per_exchange, because %s. Change "
                   "one of them.",
                   method->name, method->needs_kept_buffers);
}

static bool take_path(hc_domain *domain, hc_halo_path path, const char *reason) {
    domain->path = path;
    domain->path_reason = reason;
    return true;
}

static bool choose_path(hc_domain *domain, hc_error *error) {
    const hc_backend backend = domain->device->settings.backend;
    const hc_gpu_aware wanted = domain->settings.gpu_aware;
    if (backend == HC_BACKEND_CPU)
        return take_path(domain, HC_PATH_HOST, "the fields are in host memory");
    if (wanted == HC_AWARE_OFF)
        return take_path(domain, HC_PATH_STAGED, "comm.gpu_aware is off");
    const char *obstacle = hc_obstacle_to_direct_path(domain);
    if (obstacle && wanted == HC_AWARE_ON)
        return hc_fail(error, HC_EXIT_INPUT,
                       "comm.method=%s cannot work with comm.gpu_aware=on, because %s. Change one "
                       "of them.",
                       hc_halo_method_name(domain->settings.method), obstacle);
    if (obstacle)
        return take_path(domain, HC_PATH_STAGED, obstacle);
    if (backend == HC_BACKEND_EMULATED)
        return take_path(domain, HC_PATH_DIRECT, "the emulated device counts as GPU-aware");

    const hc_gpu_support answer = hc_mpi_is_gpu_aware(domain->device);
    if (wanted == HC_AWARE_ON && answer == HC_GPU_SUPPORT_NO)
        return hc_fail(error, HC_EXIT_INPUT,
                       "comm.gpu_aware is on, but MPI says that it cannot take device pointers.\n"
                       "Set %s,\nor use comm.gpu_aware=off.",
                       hc_mpi_gpu_switch());
    if (wanted == HC_AWARE_AUTO && answer != HC_GPU_SUPPORT_YES)
        return take_path(domain, HC_PATH_STAGED,
                         answer == HC_GPU_SUPPORT_NO ? "MPI says that it is not GPU-aware"
                                                     : "MPI cannot say whether it is GPU-aware");
    hc_warn_of_device_pointers();
    return take_path(domain, HC_PATH_DIRECT,
                     answer == HC_GPU_SUPPORT_YES ? "MPI says that it is GPU-aware"
                                                  : "comm.gpu_aware is on, and MPI cannot say");
}

// Every message here carries the same number, so one tag serves all sides.
static void locate_neighbours(hc_domain *domain) {
    int mine = hc_world_get()->node, node[9], count = 0;
    MPI_Request requests[2 * 9];
    for (int n = 0; n < 9; n++) {
        const int peer =
            hc_partition_neighbour(&domain->partition, domain->rank, n % 3 - 1, n / 3 - 1);
        node[n] = mine;
        if (peer < 0 || peer == domain->rank)
            continue;
        const hc_message in = {.peer = peer, .bytes = sizeof mine, .address = &node[n]};
        const hc_message out = {.peer = peer, .bytes = sizeof mine, .address = &mine};
        hc_isend_post(domain->comm, HC_RECEIVE, in, &requests[count++]);
        hc_isend_post(domain->comm, HC_SEND, out, &requests[count++]);
    }
    hc_wait(count, requests, "its neighbours to say where they are");
    for (int n = 0; n < 9; n++)
        domain->off_node[n / 3][n % 3] = node[n] != mine;
}

hc_domain *hc_domain_create(MPI_Comm comm, hc_device *device, hc_partition partition,
                            const hc_comm_settings *settings, hc_error *error) {
    hc_domain *domain = hc_allocate(1, sizeof *domain);
    *domain = (hc_domain){.device = device, .settings = *settings, .partition = partition};
    domain->link.bandwidth = settings->simulated_bandwidth;
    domain->link.latency = settings->simulated_latency;
    domain->comm = hc_split(comm, 0);
    domain->rank = hc_rank_in(comm);
    domain->ranks = hc_size_of(comm);
    const bool fits = partition.px * partition.py == domain->ranks ||
                      hc_fail(error, HC_EXIT_INPUT, "A partition of %d x %d does not fit %d ranks.",
                              partition.px, partition.py, domain->ranks);
    if (!hc_agree(comm, fits && check_buffers(settings, error) && choose_path(domain, error),
                  error)) {
        hc_domain_destroy(domain);
        return NULL;
    }
    domain->place = hc_partition_box(&partition, domain->rank);
    locate_neighbours(domain);
    return domain;
}

void hc_domain_destroy(hc_domain *domain) {
    if (!domain)
        return;
    MPI_Comm_free(&domain->comm);
    hc_partition_destroy(&domain->partition);
    free(domain);
}

void hc_domain_count_check(hc_domain *domain, bool ok, const char *format, ...) {
    hc_message_counts *counts = &domain->counts;
    counts->checked++;
    if (ok || counts->mismatches++ > 0)
        return;
    char what[sizeof counts->first_mismatch];
    HC_FORMAT(what, format);
    hc_append(counts->first_mismatch, sizeof what, "rank %d on host %s: %s", hc_world_get()->rank,
              hc_world_get()->host, what);
}
