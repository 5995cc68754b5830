// Sets each kernel's declared bytes and operations against the machine's measured ceilings.
#include "verify/roofline/roofline.h"
#include "comm/collective.h"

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
    json_array_append_new(kernels, json_pack("{ss sf sf sf sf ss}", "name", timer->name, "seconds",
                                             seconds, "bytes", bytes, "flops", flops, "share",
                                             share, "bound", bound));
}

void hc_results_add_roofline(hc_results *results, const hc_run *run) {
    const hc_domain *domain = run->model->domain;
    double rates[] = {
        hc_measure_triad(domain->device, domain->comm, hc_triad_bytes(domain->device), TRIES),
        hc_measure_fma(domain->device, domain->comm, TRIES)};
    average(domain, rates, 2);
    const ceilings top = {rates[0], rates[1]};
    json_t *kernels = json_array();
    for (const hc_timer *timer = hc_first_timer(); timer; timer = timer->next)
        add_kernel(kernels, domain, timer, top);
    const double triad_bytes = hc_run_seconds_per_step(run) * top.triad * domain->ranks /
                               (double)hc_cell_count(&run->model->settings);
    hc_json_add(results->tree, "{s{sf sf so so}}", "roofline", "triad_bytes_per_second", top.triad,
                "flops_per_second", top.fma, "triad_bytes_per_cell_step",
                hc_json_number(triad_bytes), "kernels", kernels);
}
