// A memory test of one rank, in the memory where a device's kernels run. Nothing here needs MPI.
//
//     hc_sweep sweep = {device};
//     while (...)
//         hc_sweep_grow(&sweep, bytes);
//     for (int pattern = 0; pattern < HC_PATTERNS; pattern++)
//         hc_sweep_test(&sweep, pattern);
//     hc_sweep_destroy(&sweep);
#pragma once

#include "grid/words.h"

enum { HC_PATTERNS = 4, HC_LEAST_BLOCK = 8 << 10, HC_LARGEST_BLOCK = 1 << 30 };

typedef struct {
    uint64_t address; // of its word, in this process
    int bit, value;   // the value is what it read as
} hc_wrong_bit;

typedef struct {
    hc_word *words;
    size_t bytes;
} hc_block;

typedef struct {
    hc_device *device;
    bool injects;  // the fault stuck_bit strikes here
    uint64_t seed; // chooses that bit

    int blocks;
    hc_block *block;
    size_t bytes;
    double seconds_to_read; // all blocks once, as far as their first use tells
    double moved, seconds;  // by hc_sweep_test: bytes written and read, and the time for that
    int64_t wrong_words;    // a word counts once for each pattern in which it was wrong
    hc_wrong_bit first;     // that was found
} hc_sweep;

// Takes one more block, of these bytes rounded up to an odd multiple of HC_LEAST_BLOCK.
void hc_sweep_grow(hc_sweep *sweep, size_t bytes);

// Writes a pattern to all blocks, and then checks them all. So a write that lands at another
// address shows, and no cache can answer for the memory.
void hc_sweep_test(hc_sweep *sweep, int pattern);

// The bit that the fault stuck_bit holds, once all blocks are there.
hc_wrong_bit hc_sweep_stuck_bit(const hc_sweep *sweep);

void hc_sweep_destroy(hc_sweep *sweep);
