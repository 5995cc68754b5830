// Sums the bits of a field.
#include "app/bench/trail_kernel.h"

#include "grid/kernel.h"

// Few enough rows at once for a CPU to prefetch, and few enough atomic additions for a GPU.
enum { LEVELS_AT_ONCE = 8 };

HC_KERNEL(hc_sum_bits, tile, a) {
    HC_TALLY(total, 1);
    hc_tally_clear(total, 1);
    const int levels = hc_imin(tile.levels, a->nz);
    for (int top = 0; top < levels; top += LEVELS_AT_ONCE) {
        const int bottom = hc_imin(top + LEVELS_AT_ONCE, levels);
        HC_EACH_SCALAR (p, tile) {
            hc_word sum = 0;
            for (int k = top; k < bottom; k++)
                sum += hc_bits_of(a->values[k * tile.plane + p.c] + 0);
            hc_tally_add(total, a->weight * sum);
        }
    }
    hc_tally_flush(a->total, total, 1);
}
