// A kernel that uses phases, pairs and private values, rightly or with one mistake.
#include "verify/tests/support/vocabulary.h"

#include "grid/phase.h"

typedef struct {
    hc_private total[2], unset;
    hc_queue_of_levels above;
} column;

// Only the back ends that check the rules may run these.
HC_INLINE void break_rule(hc_misuse misuse, hc_tile tile, column *c, hc_real *plane) {
    if (misuse == HC_PRIVATE_IN_LOOP)
        HC_EACH (p, tile)
            hc_own(c->unset, p) = 0;
    if (misuse == HC_TERM_WITHOUT_PHASE)
        HC_TERM (p, tile)
            plane[p.s] = 0;
    HC_PHASE (part, tile) {
        if (misuse == HC_PRIVATE_OF_NEIGHBOUR)
            HC_TERM (p, part)
                hc_own(c->unset, hc_point_at(part, p.i + 1, p.j)) = 0;
        if (misuse == HC_PRIVATE_ON_RIM)
            HC_TERM (p, hc_grow(part, 0, 1, 0, 0))
                hc_own(c->unset, p) = 0;
        if (misuse == HC_LOOP_IN_PHASE)
            HC_EACH (p, part)
                plane[p.s] = 0;
        if (misuse == HC_PHASE_IN_PHASE)
            HC_PHASE (inner, part)
                continue;
        if (misuse == HC_SOUTH_WITHOUT_THREADS)
            HC_TERM (p, hc_rim(part, 1))
                plane[p.s] = 0;
    }
    if (misuse == HC_RIM_IN_STRIP)
        HC_EACH_STRIP (strip, tile)
            HC_TERM (p, hc_grow(strip, 0, 1, 0, 0))
                plane[p.s] = 0;
}

// The CPU happens to have the western value by then, and happens to have the old northern one.
HC_INLINE void read_too_early(hc_misuse misuse, hc_tile tile, column *c, hc_real *plane) {
    HC_EACH (p, hc_rim(tile, 1))
        plane[p.s] = 0;
    HC_PHASE (part, tile) {
        HC_TERM (p, hc_grow(part, 1, 0, 0, 1))
            plane[p.s] = 1;
        HC_TERM (p, part)
            hc_own(c->total[0], p) +=
                misuse == HC_WEST_TOO_EARLY ? plane[p.s - 1] - 1 : plane[p.s + HC_ROW];
    }
}

HC_TUNED_KERNEL(hc_try_vocabulary, tile, a, HC_GPU_THREADS_TO_FACES, 1) {
    HC_PLANE(plane, 1);
    HC_PRIVATE(column, c);
    break_rule(a->misuse, tile, &c, plane);
    HC_EACH_STRIP (strip, tile)
        HC_TERM (p, strip) {
            hc_own(c.total[0], p) = hc_own(c.total[1], p) = 0;
            hc_push(&c.above, 1, 0, p, 0);
        }
    hc_advance_queue(&c.above);
    for (int k = 0; k < tile.levels; k++) {
        HC_PHASE (part, tile)
            HC_TERM (p, hc_grow(part, 0, 1, 0, 0))
                plane[p.s] = a->in[k * tile.plane + p.c];
        HC_PHASE (part, tile)
            HC_TERM (p, part) {
                const hc_real step = plane[p.s + 1] - hc_queued(&c.above, 1, k + 1, 0, p);
                hc_push(&c.above, 1, k + 1, p, plane[p.s]);
                HC_BOTH (n)
                    hc_own(c.total[n], p) += (hc_real)(n + 1) * step;
            }
        hc_advance_queue(&c.above);
    }
    if (a->misuse == HC_WEST_TOO_EARLY || a->misuse == HC_NORTH_TOO_EARLY)
        read_too_early(a->misuse, tile, &c, plane);
    HC_EACH_STRIP (strip, tile) {
        HC_TERM (p, strip)
            a->out[p.c] = hc_own(c.total[0], p) + hc_own(c.total[1], p);
        if (a->misuse == HC_PRIVATE_UNSET)
            HC_TERM (p, strip)
                a->out[p.c] += hc_own(c.unset, p);
        if (a->misuse == HC_PAIR_IN_ORDER)
            HC_TERM (p, strip)
                HC_BOTH (n)
                    a->out[p.c] = 3 * hc_own(c.total[0], p) * (hc_real)n;
    }
}

HC_KERNEL(hc_try_sum, tile, a) {
    HC_TALLY(tally, HC_EXACT_WORDS);
    hc_tally_clear(tally, HC_EXACT_WORDS);
    HC_EACH_SCALAR (p, tile)
        if (a->in[p.c] != 0)
            hc_exact_tally(tally, a->in[p.c]);
    hc_tally_flush(a->sum->word, tally, HC_EXACT_WORDS);
}
