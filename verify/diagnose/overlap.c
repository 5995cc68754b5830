// The overlap probe: how much of one of the model's halo exchanges work can hide.
#include "verify/diagnose/probes.h"

#include "comm/halo.h"
#include "verify/roofline/ceilings_kernel.h"

#include <math.h>

enum { WIDTH = 3, LEVELS = 32, ROW = 256, MOST_REPEATS = 40 };
enum { ALONE, UNPOLLED, POLLED, WAYS };

// Seconds that an exchange takes from a rank that works for so long meanwhile. Polls count, since
// MPI may do all its copying in them.
static double exposed(hc_halo *halo, const hc_field *scratch, double work, bool poll) {
    hc_device *device = halo->domain->device;
    const hc_launch launch = hc_launch_on(device, &scratch->layout, (hc_box){0, 0, ROW, 1}, 100);
    hc_barrier(MPI_COMM_WORLD);
    const double start = hc_now();
    hc_halo_begin(halo);
    double worked = 0;
    while (worked < work) {
        const double before = hc_now();
        hc_spin(&launch, &(hc_spin_args){scratch->at, HC_R(0.99)});
        hc_stream_wait(device, HC_STREAM_COMPUTE);
        worked += hc_now() - before;
        if (poll)
            hc_halo_progress(halo);
    }
    hc_halo_settle(halo);
    return hc_worst(hc_now() - start - worked);
}

static void record_figures(hc_diagnosis *d, const double *best, double bytes) {
    const double unpolled = hc_figure(d, "hidden", fmax(0, 1 - best[UNPOLLED] / best[ALONE]));
    const double polled = hc_figure(d, "hidden_polled", fmax(0, 1 - best[POLLED] / best[ALONE]));
    hc_figure(d, "bytes", bytes);
    hc_figure(d, "seconds", best[ALONE]);
    if (polled > unpolled + 0.25)
        hc_advise(d, "Messages move only while MPI is polled, as the model does with "
                     "comm.overlap=on. Other programs may need a progress thread.");
    else if (polled < 0.25 && hc_world_get()->nodes > 1)
        hc_advise(d, "The cores do most of the moving, so comm.overlap gains little. Check that "
                     "MPI uses RDMA and not TCP.");
}

const char *hc_probe_overlap(hc_diagnosis *d) {
    if (d->ranks == 1)
        return "it needs two ranks";
    const hc_box place = d->domain->place;
    hc_field field =
        hc_field_create(d->device, "overlap", hc_layout_of(place.nx, place.ny, WIDTH), LEVELS, 1);
    hc_field scratch = hc_field_create(d->device, "work", hc_layout_of(ROW, 1, 0), 1, 1);
    const hc_halo_group group = {"overlap probe", WIDTH, 1, {&field}};
    hc_halo *halo = hc_halo_create(d->domain, &group);
    const double start = hc_now();
    hc_halo_warm(&halo, 1);

    double best[WAYS] = {INFINITY, INFINITY, INFINITY};
    for (int repeat = 0; repeat < MOST_REPEATS; repeat++) {
        for (int way = ALONE; way < WAYS; way++)
            best[way] =
                fmin(best[way],
                     exposed(halo, &scratch, way == ALONE ? 0 : 1.5 * best[ALONE], way == POLLED));
        if (hc_worst(hc_now() - start) > d->seconds * (repeat + 1) / (repeat + 2))
            break;
    }
    record_figures(d, best,
                   (double)hc_halo_traffic_of(&d->domain->partition, d->rank, &group).bytes);
    hc_halo_destroy(halo);
    hc_field_destroy(d->device, &scratch);
    hc_field_destroy(d->device, &field);
    return NULL;
}
