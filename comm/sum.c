// Reduces exact sums. Their words are integers, so MPI may add them in any order that it likes.
#include "comm/sum.h"

#include "comm/collective.h"
#include "comm/runtime.h"
#include "grid/words.h"

#include <math.h>
#include <stdlib.h>

HC_TIMER(hc_reduce_timer, "reductions", &hc_step_timer, 350);

struct hc_sum {
    hc_domain *domain;
    hc_reducer *reduce;
    hc_words words; // HC_EXACT_WORDS for each sum
};

static void add_over_ranks(hc_domain *domain, hc_reducer *reduce, hc_exact *sums, int count) {
    for (int n = 0; n < count; n++) {
        hc_exact_carry(&sums[n]);
        sums[n].word[HC_EXACT_RANKS] = 1;
    }
    if (domain->ranks == 1)
        return;
    hc_timer_start(&hc_reduce_timer);
    reduce(domain->comm, sums, count * HC_EXACT_WORDS, MPI_UNSIGNED_LONG_LONG, MPI_SUM);
    if (domain->settings.simulated_latency > 0) // one hop for each level of a binary tree
        hc_pause(domain->settings.simulated_latency * ceil(log2(domain->ranks)), NULL, NULL);
    hc_timer_stop(&hc_reduce_timer);
    for (int n = 0; n < count; n++) {
        const hc_word ranks = sums[n].word[HC_EXACT_RANKS];
        hc_domain_count_check(domain, ranks == (hc_word)domain->ranks,
                              "a sum at step %lld came from %llu ranks, not %d",
                              (long long)domain->step, ranks, domain->ranks);
    }
}

void hc_sum_over_ranks(hc_domain *domain, hc_exact *sums, int count) {
    add_over_ranks(domain, hc_allreduce, sums, count);
}

hc_sum *hc_sum_create(hc_domain *domain, int capacity) {
    hc_sum *sum = hc_allocate(1, sizeof *sum);
    sum->domain = domain;
    sum->reduce = hc_allreduce;
    sum->words = hc_words_create(domain->device, capacity * HC_EXACT_WORDS);
    return sum;
}

void hc_sum_tune(hc_sum *sum) {
    sum->reduce = hc_choose_reducer(sum->domain->comm, sum->domain->settings.reduction);
}

void hc_sum_destroy(hc_sum *sum) {
    if (sum)
        hc_words_destroy(&sum->words);
    free(sum);
}

hc_exact *hc_sum_begin(hc_sum *sum) {
    hc_words_clear(&sum->words);
    return (hc_exact *)sum->words.word;
}

void hc_sum_finish(hc_sum *sum, int count, int divisor, double *totals) {
    hc_words_read(&sum->words);
    hc_exact *sums = (hc_exact *)sum->words.copy;
    add_over_ranks(sum->domain, sum->reduce, sums, count);
    for (int n = 0; n < count; n++)
        totals[n] = hc_exact_round(&sums[n], divisor);
}
