// A kernel that only streams memory, and one that only computes.
#include "verify/roofline/ceilings_kernel.h"

#include "grid/kernel.h"

HC_KERNEL(hc_triad, tile, a) {
    HC_EACH (p, tile)
        a->a[p.c] = hc_fma(a->scale, a->c[p.c], a->b[p.c]);
}

// Twelve independent chains keep every pipeline full.
typedef struct {
    hc_real a, b, c, d, e, f, g, h, i, j, k, l;
} chains;

HC_INLINE chains once(chains x, hc_real by) {
    const chains next = {hc_fma(x.a, by, by), hc_fma(x.b, by, by), hc_fma(x.c, by, by),
                         hc_fma(x.d, by, by), hc_fma(x.e, by, by), hc_fma(x.f, by, by),
                         hc_fma(x.g, by, by), hc_fma(x.h, by, by), hc_fma(x.i, by, by),
                         hc_fma(x.j, by, by), hc_fma(x.k, by, by), hc_fma(x.l, by, by)};
    return next;
}

HC_INLINE chains four_times(chains x, hc_real by) {
    return once(once(once(once(x, by), by), by), by);
}

HC_KERNEL(hc_spin, tile, a) {
    HC_PLANE(seed, 0);
    HC_EACH (p, tile)
        seed[p.s] = a->factor;
    for (int k = 0; k < tile.levels; k++)
        HC_EACH (p, tile) {
            const hc_real s = seed[p.s];
            const chains start = {s,     s + 1, s + 2, s + 3, s + 4,  s + 5,
                                  s + 6, s + 7, s + 8, s + 9, s + 10, s + 11};
            const chains x = four_times(four_times(start, a->factor), a->factor);
            seed[p.s] = (((x.a - x.b) + (x.c - x.d)) + ((x.e - x.f) + (x.g - x.h))) +
                        ((x.i - x.j) + (x.k - x.l));
        }
    HC_EACH (p, tile)
        a->out[p.c] = seed[p.s];
}
