// Adding to an exact sum in a kernel. `a->sum` is an hc_exact *, such as hc_sum_begin returns.
//
//     HC_TALLY(tally, HC_EXACT_WORDS);
//     hc_tally_clear(tally, HC_EXACT_WORDS);
//     HC_EACH_SCALAR (p, tile)
//         hc_exact_tally(tally, a->x[p.c] * a->y[p.c]);
//     hc_tally_flush(a->sum->word, tally, HC_EXACT_WORDS);
//
// A term costs far more than an addition. No rank splits a column, so where the last bit of each
// cell does not matter, add a column up in plain doubles, from the top, and tally that.
#pragma once

#include "grid/kernel.h"

HC_INLINE void hc_exact_tally(hc_word *tally, double x) {
    const hc_exact_term term = hc_exact_term_of(x);
    hc_tally_add(&tally[term.first], term.low);
    hc_tally_add(&tally[term.first + 1], term.middle);
    hc_tally_add(&tally[term.first + 2], term.high);
}
