// Times the kernels that measure a machine's ceilings.
#include "verify/roofline/roofline.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/roofline/ceilings_kernel.h"

#include <math.h>

enum { ROW = 256, MIB = 1 << 20 };

// Arrays that lie a power of two apart compete for the same sets of each cache, which can cost a
// triad a third of its rate. The gap after each is a page and about a third.
hc_layout hc_ceiling_layout(int rows) {
    const ptrdiff_t gap = (ptrdiff_t)21 * HC_ALIGNMENT / (ptrdiff_t)sizeof(hc_real);
    return (hc_layout){ROW, rows, 0, ROW, (ptrdiff_t)ROW * rows + gap, 0};
}

static double start_together(hc_device *device, MPI_Comm comm) {
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_barrier(comm);
    return hc_now();
}

static double seconds_since(hc_device *device, double start) {
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    return hc_now() - start;
}

size_t hc_triad_bytes(const hc_device *device) {
    if (device->settings.backend != HC_BACKEND_CPU)
        return (size_t)(device->settings.backend == HC_BACKEND_GPU ? 512 : 1) * MIB;
    const int share = hc_imax(16 * device->settings.threads, 256 / hc_world_get()->node_ranks);
    return (size_t)share * MIB;
}

double hc_measure_triad(hc_device *device, MPI_Comm comm, size_t bytes, int tries) {
    const int rows = hc_imax(1, (int)(bytes / (ROW * sizeof(hc_real))));
    hc_field arrays = hc_field_create(device, "triad", hc_ceiling_layout(rows), 1, 3);
    const hc_triad_args args = {hc_field_member(&arrays, 0, "a").at,
                                hc_field_member(&arrays, 1, "b").at,
                                hc_field_member(&arrays, 2, "c").at, 3};
    const hc_launch launch = hc_launch_on(device, &arrays.layout, (hc_box){0, 0, ROW, rows}, 1);
    double best = INFINITY;
    for (int try = 0; try < tries; try++) {
        const double start = start_together(device, comm);
        hc_triad(&launch, &args);
        best = fmin(best, seconds_since(device, start));
    }
    hc_field_destroy(device, &arrays);
    return 3.0 * sizeof(hc_real) * ROW * rows / best;
}

double hc_measure_fma(hc_device *device, MPI_Comm comm, int tries) {
    const bool gpu = device->settings.backend == HC_BACKEND_GPU;
    const int rows = gpu ? 16384 : 64 * device->settings.threads;
    const int repeats = device->settings.backend == HC_BACKEND_EMULATED ? 2 : 100;
    hc_field out = hc_field_create(device, "fma", hc_ceiling_layout(rows), 1, 1);
    const hc_launch launch = hc_launch_on(device, &out.layout, (hc_box){0, 0, ROW, rows}, repeats);
    double best = INFINITY;
    for (int try = 0; try < tries; try++) {
        const double start = start_together(device, comm);
        hc_spin(&launch, &(hc_spin_args){out.at, HC_R(0.99)});
        best = fmin(best, seconds_since(device, start));
    }
    hc_field_destroy(device, &out);
    return (double)HC_SPIN_FLOPS * repeats * ROW * rows / best;
}
