// Sets each kernel's declared bytes and operations against the machine's measured ceilings.
#include "app/report/roofline.h"

#include "app/report/console.h"
#include "comm/collective.h"
#include "verify/machine/ceilings.h"

#include <math.h>

enum { TRIES = 8 };

typedef struct {
    double triad, fma; // B/s and FLOP/s of one rank
} ceilings;

static void average(const hc_domain *domain, double *values, int count) {
    hc_allreduce(domain->comm, values, count, MPI_DOUBLE, MPI_SUM);
    for (int n = 0; n < count; n++)
        values[n] /= domain->ranks;
}

// A kernel's ceiling is the longer of the times that its bytes and its operations must take.
static void add_kernel(json_t *kernels, const hc_domain *domain, const hc_timer *timer,
                       ceilings top) {
    const hc_timer_total own = timer->total;
    double mean[] = {own.seconds, own.bytes, own.flops};
    average(domain, mean, 3);
    const double seconds = mean[0], bytes = mean[1], flops = mean[2];
    if (bytes == 0 || seconds == 0)
        return;
    const char *bound = bytes / top.triad > flops / top.fma ? "memory" : "arithmetic";
    const double share = fmax(bytes / top.triad, flops / top.fma) / seconds;
    hc_say("  %-20s %10.4f %9.1f %9.1f %9.0f%%  %s\n", timer->name, seconds, bytes / seconds / 1e9,
           flops / seconds / 1e9, 100 * share, bound);
    json_array_append_new(kernels, json_pack("{ss sf sf sf sf ss}", "name", timer->name, "seconds",
                                             seconds, "bytes", bytes, "flops", flops, "share",
                                             share, "bound", bound));
}

void hc_report_roofline(hc_report *report, const hc_job *job, double seconds_per_step) {
    const hc_domain *domain = job->domain;
    double rates[] = {
        hc_measure_triad(job->device, domain->comm, hc_triad_bytes(job->device), TRIES),
        hc_measure_fma(job->device, domain->comm, TRIES)};
    average(domain, rates, 2);
    const ceilings top = {rates[0], rates[1]};

    hc_say("\n%-22s %10s %9s %9s %10s  %s\n", "Roofline of a rank", "seconds", "GB/s", "GFLOP/s",
           "of ceiling", "bound by");
    hc_say("  %-20s %10s %9.1f %9.1f\n", "triad and fma", "", top.triad / 1e9, top.fma / 1e9);
    json_t *kernels = json_array();
    for (const hc_timer *timer = hc_first_timer(); timer; timer = timer->next)
        add_kernel(kernels, domain, timer, top);

    const hc_shape *shape = &job->model->settings.shape;
    const double triad_bytes =
        seconds_per_step * top.triad * domain->ranks / shape->nx / shape->ny / shape->nz;
    if (triad_bytes > 0)
        hc_say("  A cell-step takes as long as %.0f bytes of the triad.\n", triad_bytes);
    json_object_set_new(report->json, "roofline",
                        json_pack("{sf sf so so}", "triad_bytes_per_second", top.triad,
                                  "flops_per_second", top.fma, "triad_bytes_per_cell_step",
                                  hc_json_number(triad_bytes), "kernels", kernels));
}
