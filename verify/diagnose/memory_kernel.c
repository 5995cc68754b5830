// The two halves of a memory test.
#include "verify/diagnose/memory_kernel.h"

#include "grid/kernel.h"

HC_INLINE hc_word pattern_at(const hc_word *word, hc_pattern pattern) {
    return ((hc_word)(uintptr_t)word & pattern.address_bits) ^ pattern.flipped_bits;
}

HC_KERNEL(hc_write_pattern, tile, a) {
    HC_EACH (p, tile)
        HC_UNROLLED (n, HC_PATTERN_PLANES) {
            hc_word *word = &a->block[n * tile.plane + p.c];
            *word = pattern_at(word, a->pattern);
        }
}

HC_INLINE int lowest_bit(hc_word bits) {
    int bit = 0;
    while (!(bits >> bit & 1))
        bit++;
    return bit;
}

// Each word is read only once, since a weak bit may be right the next time.
HC_KERNEL(hc_check_pattern, tile, a) {
    HC_TALLY(wrong_words, 1);
    hc_tally_clear(wrong_words, 1);
    HC_EACH_SCALAR (p, tile) {
        hc_word read[HC_PATTERN_PLANES];
        HC_UNROLLED (n, HC_PATTERN_PLANES)
            read[n] = a->block[n * tile.plane + p.c];
        HC_UNROLLED (n, HC_PATTERN_PLANES) {
            const ptrdiff_t at = n * tile.plane + p.c;
            const hc_word wrong = read[n] ^ pattern_at(&a->block[at], a->pattern);
            if (wrong) {
                const int bit = lowest_bit(wrong);
                hc_tally_add(wrong_words, 1);
                hc_atomic_max(a->wrong_bit, hc_pack_wrong_bit(at, bit, read[n] >> bit & 1));
            }
        }
    }
    hc_tally_flush(a->wrong_words, wrong_words, 1);
}
