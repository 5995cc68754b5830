// Reduces exact sums. Their words are integers, so MPI may add them in any order that it likes.
#include "comm/sum.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "memory/timer.h"

#include <math.h>
#include <stdlib.h>

HC_TIMER(hc_reduce_timer, "reductions", &hc_step_timer, 350);

struct hc_sum {
    hc_domain *domain;
    int capacity;
    hc_exact *on_device, *on_host;
};

static void reduce(hc_domain *domain, hc_exact *sums, int count) {
    hc_timer_start(&hc_reduce_timer);
    hc_allreduce(domain->comm, sums, count * HC_EXACT_WORDS, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    if (domain->settings.simulated_latency > 0) // one hop for each level of a binary tree
        hc_pause(domain->settings.simulated_latency * ceil(log2(domain->ranks)), 0, NULL);
    hc_timer_stop(&hc_reduce_timer);
}

void hc_sum_over_ranks(hc_domain *domain, hc_exact *sums, int count) {
    for (int n = 0; n < count; n++) {
        hc_exact_carry(&sums[n]);
        sums[n].word[HC_EXACT_RANKS] = 1;
    }
    if (domain->ranks == 1)
        return;
    reduce(domain, sums, count);
    for (int n = 0; n < count; n++) {
        const hc_word ranks = sums[n].word[HC_EXACT_RANKS];
        hc_domain_count_check(domain, ranks == (hc_word)domain->ranks,
                              "a sum at step %lld came from %llu ranks, not %d",
                              (long long)domain->step, ranks, domain->ranks);
    }
}

static hc_arena *host_arena(hc_device *device) {
    const bool cpu = device->settings.backend == HC_BACKEND_CPU;
    return hc_device_arena(device, cpu ? HC_SPACE_HOST : HC_SPACE_PINNED);
}

hc_sum *hc_sum_create(hc_domain *domain, int capacity) {
    const size_t bytes = sizeof(hc_exact) * capacity;
    hc_sum *sum = hc_allocate(1, sizeof *sum);
    *sum = (hc_sum){domain, capacity,
                    hc_arena_take(hc_device_arena(domain->device, HC_SPACE_DEVICE), bytes),
                    hc_arena_take(host_arena(domain->device), bytes)};
    return sum;
}

void hc_sum_destroy(hc_sum *sum) {
    if (!sum)
        return;
    hc_arena_give_back(hc_device_arena(sum->domain->device, HC_SPACE_DEVICE), sum->on_device);
    hc_arena_give_back(host_arena(sum->domain->device), sum->on_host);
    free(sum);
}

hc_exact *hc_sum_begin(hc_sum *sum) {
    hc_device_zero(sum->domain->device, HC_STREAM_COMPUTE, sum->on_device,
                   sizeof(hc_exact) * sum->capacity);
    return sum->on_device;
}

void hc_sum_finish(hc_sum *sum, int count, int divisor, double *totals) {
    hc_device *device = sum->domain->device;
    hc_device_copy(device, HC_STREAM_COMPUTE, sum->on_host, sum->on_device,
                   sizeof(hc_exact) * count);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_sum_over_ranks(sum->domain, sum->on_host, count);
    for (int n = 0; n < count; n++)
        totals[n] = hc_exact_round(&sum->on_host[n], divisor);
}
