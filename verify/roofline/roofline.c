// Measures a machine's ceilings, and sets each kernel's declared bytes and operations against them.
#include "verify/roofline/roofline.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "verify/roofline/ceilings_kernel.h"

#include <math.h>

enum { ROW = 256, MIB = 1 << 20, TRIES = 8 };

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
        return (size_t)(hc_device_is_real_gpu(device) ? 512 : 1) * MIB;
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

// Floating-point operations a second, with a fused multiply-add as two. Measured like the triad.
static double measure_fma(hc_device *device, MPI_Comm comm, int tries) {
    const bool gpu = hc_device_is_real_gpu(device);
    const int rows = gpu ? 16384 : 64 * device->settings.threads;
    const int repeats = gpu || device->settings.backend == HC_BACKEND_CPU ? 100 : 2;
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

// Rates of one rank, in B/s and FLOP/s.
enum { TRIAD, FMA, CEILINGS };

static void average(const hc_domain *domain, double *values, int count) {
    hc_allreduce(domain->comm, values, count, MPI_DOUBLE, MPI_SUM);
    for (int n = 0; n < count; n++)
        values[n] /= domain->ranks;
}

// A kernel's ceiling is the longer of the times that its bytes and its operations must take.
static void add_kernel(json_t *kernels, const hc_domain *domain, const hc_timer *timer,
                       const double top[CEILINGS]) {
    const hc_timer_total own = timer->total;
    double mean[] = {own.seconds, own.bytes, own.flops};
    average(domain, mean, 3);
    const double seconds = mean[0], bytes = mean[1], flops = mean[2];
    if (bytes == 0 || seconds == 0)
        return;
    const char *bound = bytes / top[TRIAD] > flops / top[FMA] ? "memory" : "arithmetic";
    const double share = fmax(bytes / top[TRIAD], flops / top[FMA]) / seconds;
    json_array_append_new(kernels, json_pack("{ss sf sf sf sf ss}", "name", timer->name, "seconds",
                                             seconds, "bytes", bytes, "flops", flops, "share",
                                             share, "bound", bound));
}

void hc_results_add_roofline(hc_results *results, const hc_run *run) {
    const hc_domain *domain = run->model->domain;
    double top[CEILINGS] = {
        hc_measure_triad(domain->device, domain->comm, hc_triad_bytes(domain->device), TRIES),
        measure_fma(domain->device, domain->comm, TRIES)};
    average(domain, top, CEILINGS);
    json_t *kernels = json_array();
    for (const hc_timer *timer = hc_first_timer(); timer; timer = timer->next)
        add_kernel(kernels, domain, timer, top);
    const double triad_bytes = hc_run_seconds_per_step(run) * top[TRIAD] * domain->ranks /
                               (double)hc_cell_count(&run->model->settings);
    hc_json_add(results->tree, "{s{sf sf so so}}", "roofline", "triad_bytes_per_second", top[TRIAD],
                "flops_per_second", top[FMA], "triad_bytes_per_cell_step",
                hc_json_number(triad_bytes), "kernels", kernels);
}
