// What runs where: the head of a report.
#include "app/report/placement.h"

#include "app/report/console.h"
#include "app/report/report.h"
#include "comm/collective.h"
#include "comm/runtime.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED_RANKS = 8 };

static const char *plural(int64_t count) {
    return count == 1 ? "" : "s";
}

static int by_gpu(const hc_seat *a, const hc_seat *b) {
    const int host = strcmp(a->host, b->host), bus = strcmp(a->bus_id, b->bus_id);
    if (host != 0)
        return host;
    return bus != 0 || *a->bus_id ? bus : a->gpu - b->gpu;
}

static int by_seat(const void *first, const void *second) {
    const hc_seat *a = first, *b = second;
    return by_gpu(a, b) != 0 ? by_gpu(a, b) : a->rank - b->rank;
}

hc_gpu_census hc_count_gpus(hc_seat *seats, int count) {
    qsort(seats, (size_t)count, sizeof *seats, by_seat);
    hc_gpu_census census = {0};
    for (int n = 0; n < count; n++) {
        const bool shared = n > 0 && by_gpu(&seats[n - 1], &seats[n]) == 0;
        census.gpus += seats[n].gpu >= 0 && !shared;
        census.sharing += seats[n].gpu >= 0 && shared;
    }
    return census;
}

static void list_seats(hc_report *report, const hc_seat *seats, int ranks) {
    json_t *list = json_array();
    for (const hc_seat *seat = seats; seat < seats + ranks; seat++) {
        if (seat->rank < LISTED_RANKS)
            hc_say_item("", "rank %d on %s has GPU %d of %d, at %s", seat->rank, seat->host,
                        seat->gpu, seat->gpus, seat->bus_id);
        json_array_append_new(list, json_pack("{si so si so}", "rank", seat->rank, "host",
                                              hc_json_text(seat->host), "gpu", seat->gpu, "bus_id",
                                              hc_json_text(seat->bus_id)));
    }
    if (ranks > LISTED_RANKS)
        hc_say_item("", "the report lists the other %d", ranks - LISTED_RANKS);
    hc_report_set(report, "gpu_of_rank", list);
}

static void report_gpus(hc_report *report, const hc_domain *domain) {
    const hc_device *device = domain->device;
    const int ranks = domain->ranks;
    hc_seat own = {.rank = domain->rank, .gpu = device->gpu, .gpus = device->gpus};
    memcpy(own.host, hc_world_get()->host, sizeof own.host);
    memcpy(own.bus_id, device->bus_id, sizeof own.bus_id);
    hc_seat *seats = hc_gather(domain->comm, &own, sizeof own);
    if (!seats)
        return;
    list_seats(report, seats, ranks);
    const hc_gpu_census census = hc_count_gpus(seats, ranks);
    if (census.sharing > 0)
        hc_complain("warning",
                    "%d ranks share %d GPU%s. If the nodes have more, check the launcher's GPU "
                    "binding and CUDA_VISIBLE_DEVICES or ROCR_VISIBLE_DEVICES",
                    ranks, census.gpus, plural(census.gpus));
    hc_report_set(report, "gpus", json_integer(census.gpus));
    hc_report_set(report, "driver", hc_json_text(device->driver));
    free(seats);
}

static void report_hardware(hc_report *report, const hc_domain *domain) {
    const hc_world *world = hc_world_get();
    const hc_device *device = domain->device;
    const hc_backend backend = device->settings.backend;
    hc_say_item("machine", "%d rank%s of %d thread%s on %d node%s", domain->ranks,
                plural(domain->ranks), world->threads, plural(world->threads), world->nodes,
                plural(world->nodes));
    if (backend == HC_BACKEND_EMULATED)
        hc_say_item("back end", "emulated: a checking tool, whose times say nothing of a GPU");
    else if (backend == HC_BACKEND_GPU)
        hc_say_item("back end", "gpu: %s, %s", device->name, device->driver);
    else
        hc_say_item("back end", "cpu");
    hc_report_set(report, "backend", json_string(hc_backend_name(backend)));
    hc_report_set(report, "device", hc_json_text(device->name));
    hc_report_set(report, "gpus", json_integer(0));
    if (backend == HC_BACKEND_GPU)
        report_gpus(report, domain);
}

static void report_halos(hc_report *report, const hc_domain *domain) {
    const hc_comm_settings *comm = &domain->settings;
    const bool simulated = comm->simulated_bandwidth > 0 || comm->simulated_latency > 0;
    hc_say_item("halos", "%s (%s), overlap %s", hc_halo_path_name(domain->path),
                domain->path_reason, comm->overlap ? "on" : "off");
    if (simulated)
        hc_say_item("link", "simulated: the times say nothing of this machine's network");
    hc_report_set(report, "halo_path", json_string(hc_halo_path_name(domain->path)));
    hc_report_set(report, "halo_path_reason", hc_json_text(domain->path_reason));
    hc_report_set(report, "simulated_link", json_boolean(simulated));
}

void hc_report_machine(hc_report *report, const hc_domain *domain) {
    report_hardware(report, domain);
    report_halos(report, domain);
}

void hc_report_job(hc_report *report, const hc_job *job) {
    const hc_shape *shape = &job->settings->model.shape;
    const hc_partition *partition = &job->domain->partition;
    const int64_t cells = (int64_t)shape->nx * shape->ny * shape->nz;
    hc_say_item("grid", "%d x %d x %d = %lld cells, %.0f%% wet", shape->nx, shape->ny, shape->nz,
                (long long)cells, 100 * (double)job->wet_cells / (double)cells);
    hc_say_item("partition", "%d x %d; wet cells max/mean %.3f, from %.3f before balancing",
                partition->px, partition->py, job->imbalance, job->even_imbalance);
    hc_report_set(report, "cells", json_integer(cells));
    hc_report_set(report, "wet_cells", json_integer(job->wet_cells));
    hc_report_set(report, "partition",
                  json_pack("{si si so so sf sf}", "px", partition->px, "py", partition->py, "x",
                            hc_json_widths(partition->x_start, partition->px), "y",
                            hc_json_widths(partition->y_start, partition->py), "imbalance",
                            job->imbalance, "even_imbalance", job->even_imbalance));
    hc_report_machine(report, job->domain);
}
