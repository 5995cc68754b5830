// The kernels that write a pattern to a block of memory, and check that it is still there.
#pragma once

#include "grid/exact.h"
#include "grid/launch.h"

// A block is this many planes of words. A thread takes one word of each, to keep the memory busy.
enum { HC_PATTERN_PLANES = 4 };

// A word holds the bits of its own address that `address_bits` has, with `flipped_bits` inverted.
typedef struct {
    hc_word address_bits, flipped_bits;
} hc_pattern;

typedef struct {
    hc_word *block;
    hc_pattern pattern;
} hc_write_pattern_args;
HC_DECLARE_KERNEL(hc_write_pattern);

// A wrong bit, packed so that an integer maximum can keep it whole. 0 stands for none.
HC_SHARED hc_word hc_pack_wrong_bit(hc_word word, int bit, hc_word value) {
    return (word + 1) << 7 | (hc_word)bit << 1 | value;
}

typedef struct {
    const hc_word *block;
    hc_pattern pattern;
    hc_word *wrong_words; // is added to
    hc_word *wrong_bit;   // is raised to the lowest wrong bit of the last wrong word
} hc_check_pattern_args;
HC_DECLARE_KERNEL(hc_check_pattern);
