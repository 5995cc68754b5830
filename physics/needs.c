// Counts what a job's ranks need, without a visit to each of millions.
#include "physics/needs.h"

#include <math.h>
#include <string.h>

bool hc_job_expects_device(const hc_job_settings *settings) {
    const hc_backend backend = settings->device.backend;
    return backend == HC_BACKEND_AUTO ? strcmp(hc_gpu_platform(), "none") != 0
                                      : backend != HC_BACKEND_CPU;
}

double hc_job_bytes(const hc_job_settings *settings, hc_box box, int narrowest, bool on_device) {
    const hc_model_needs needs = hc_model_needs_of(&settings->model, box, narrowest, on_device);
    return needs.bytes + fmax(needs.check_bytes, settings->keeps_start ? needs.state_bytes : 0);
}

static void add_messages(hc_rank_needs *needs, const hc_partition *partition, int rank) {
    double buffers = 0;
    for (int n = 0; n < needs->exchanges; n++) {
        const hc_exchange_size *e = &needs->exchange[n];
        hc_field blank = {.levels = e->levels, .members = 1, .type = HC_TYPE_REAL};
        const hc_halo_traffic sent =
            hc_halo_traffic_of(partition, rank, &(hc_halo_group){e->name, e->width, 1, {&blank}});
        needs->sent[n] = sent.bytes > needs->sent[n].bytes ? sent : needs->sent[n];
        buffers += 2 * (double)sent.bytes;
    }
    needs->buffers = fmax(needs->buffers, buffers);
}

// Whether a part along an axis needs no more than the one before it. The first may lie at a wall.
static bool repeats(const int *start, int n) {
    return n >= 2 && start[n + 1] - start[n] == start[n] - start[n - 1];
}

hc_rank_needs hc_rank_needs_of(const hc_job_settings *settings, const hc_partition *partition,
                               bool on_device) {
    const int narrowest = hc_partition_narrowest(partition);
    const hc_model_needs model =
        hc_model_needs_of(&settings->model, (hc_box){0, 0, 1, 1}, narrowest, false);
    hc_rank_needs needs = {.exchanges = model.exchanges};
    memcpy(needs.exchange, model.exchange, sizeof *needs.exchange * model.exchanges);
    for (int row = 0; row < partition->py; row++)
        for (int column = 0; column < partition->px && !repeats(partition->y_start, row);
             column++) {
            if (repeats(partition->x_start, column))
                continue;
            const int rank = row * partition->px + column;
            const hc_box box = hc_partition_box(partition, rank);
            needs.fields = fmax(needs.fields, hc_job_bytes(settings, box, narrowest, on_device));
            add_messages(&needs, partition, rank);
        }
    return needs;
}
