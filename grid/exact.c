// Exact sums in host code.
#include "grid/exact_round.h"

void hc_exact_add(hc_exact *sum, double x) {
    const hc_exact_term term = hc_exact_term_of(x);
    sum->word[term.first] += term.low;
    sum->word[term.first + 1] += term.middle;
    sum->word[term.first + 2] += term.high;
}

void hc_exact_carry(hc_exact *sum) {
    hc_exact_carry_digits(sum->word);
}

double hc_exact_round(const hc_exact *sum, int divisor) {
    hc_exact copy = *sum;
    return hc_exact_round_in_place(copy.word, divisor);
}
