// Runs the kernels of the memory test over a list of blocks.
#include "verify/diagnose/sweep.h"

#include "grid/maths.h"
#include "verify/diagnose/memory_kernel.h"

#include <stdlib.h>

enum { ROW = HC_LEAST_BLOCK / (HC_PATTERN_PLANES * sizeof(hc_word)) };
enum { WRONG_WORDS, WRONG_BIT, RESULTS };

// Each pair gives every bit both values. The first pair finds faults of addressing, and the second
// finds bits that follow their neighbours.
static const hc_pattern patterns[HC_PATTERNS] = {
    {~0ULL, 0}, {~0ULL, ~0ULL}, {0, 0x5555555555555555}, {0, 0xaaaaaaaaaaaaaaaa}};

static hc_launch launch_on(const hc_sweep *sweep, hc_block block) {
    const int rows = (int)(block.bytes / HC_LEAST_BLOCK);
    const hc_layout layout = {ROW, rows, 0, ROW, (ptrdiff_t)ROW * rows, 0};
    return hc_launch_on(sweep->device, &layout, (hc_box){0, 0, ROW, rows}, 1);
}

static void write_block(const hc_sweep *sweep, hc_block block, int pattern) {
    const hc_launch launch = launch_on(sweep, block);
    hc_write_pattern(&launch, &(hc_write_pattern_args){block.words, patterns[pattern]});
}

// Checks the blocks from `first` on.
static void check_blocks(hc_sweep *sweep, int first, int pattern) {
    hc_words found = hc_words_create(sweep->device, RESULTS * sweep->blocks);
    for (ptrdiff_t n = first; n < sweep->blocks; n++) {
        const hc_launch launch = launch_on(sweep, sweep->block[n]);
        hc_word *results = &found.word[RESULTS * n];
        hc_check_pattern(&launch,
                         &(hc_check_pattern_args){sweep->block[n].words, patterns[pattern],
                                                  &results[WRONG_WORDS], &results[WRONG_BIT]});
    }
    const hc_word *results = hc_words_read(&found);
    for (int n = 0; n < sweep->blocks; n++, results += RESULTS) {
        const hc_word packed = results[WRONG_BIT];
        if (packed && sweep->wrong_words == 0)
            sweep->first = (hc_wrong_bit){(uintptr_t)&sweep->block[n].words[(packed >> 7) - 1],
                                          (int)(packed >> 1 & 63), (int)(packed & 1)};
        sweep->wrong_words += (int64_t)results[WRONG_WORDS];
    }
    hc_words_destroy(&found);
}

// Planes that lie a large power of two apart compete for the same sets of the caches, and take four
// times as long. An odd count of rows prevents that.
static size_t rows_for(size_t bytes) {
    return (bytes + HC_LEAST_BLOCK - 1) / HC_LEAST_BLOCK | 1;
}

// The first write makes the system find pages for the block, which is no part of the memory's rate.
void hc_sweep_grow(hc_sweep *sweep, size_t bytes) {
    hc_block block = {.bytes = rows_for(bytes) * HC_LEAST_BLOCK};
    block.words = hc_arena_take(hc_device_arena(sweep->device, HC_SPACE_DEVICE), block.bytes);
    sweep->block = realloc(sweep->block, (sweep->blocks + 1) * sizeof block);
    if (!sweep->block)
        hc_fatal(HC_EXIT_SYSTEM, "There is no memory for a list of blocks.");
    sweep->block[sweep->blocks++] = block;
    sweep->bytes += block.bytes;
    write_block(sweep, block, HC_PATTERNS - 1);
    hc_stream_wait(sweep->device, HC_STREAM_COMPUTE);
    const double start = hc_now();
    check_blocks(sweep, sweep->blocks - 1, HC_PATTERNS - 1);
    sweep->seconds_to_read += hc_now() - start;
}

static hc_word *stuck_word(const hc_sweep *sweep) {
    size_t offset = hc_hash(sweep->seed + 1) % sweep->bytes;
    const hc_block *block = sweep->block;
    while (offset >= block->bytes)
        offset -= block++->bytes;
    return &block->words[offset / sizeof(hc_word)];
}

hc_wrong_bit hc_sweep_stuck_bit(const hc_sweep *sweep) {
    const uint64_t random = hc_hash(hc_hash(sweep->seed + 1));
    return (hc_wrong_bit){(uintptr_t)stuck_word(sweep), (int)(random & 63), (int)(random >> 63)};
}

static void inject_stuck_bit(const hc_sweep *sweep) {
    const hc_wrong_bit stuck = hc_sweep_stuck_bit(sweep);
    hc_word word;
    hc_device_copy(sweep->device, HC_STREAM_COMPUTE, &word, stuck_word(sweep), sizeof word);
    hc_stream_wait(sweep->device, HC_STREAM_COMPUTE);
    word = (word & ~(1ULL << stuck.bit)) | (hc_word)stuck.value << stuck.bit;
    hc_device_copy(sweep->device, HC_STREAM_COMPUTE, stuck_word(sweep), &word, sizeof word);
    hc_stream_wait(sweep->device, HC_STREAM_COMPUTE);
}

void hc_sweep_test(hc_sweep *sweep, int pattern) {
    const double start = hc_now();
    for (int n = 0; n < sweep->blocks; n++)
        write_block(sweep, sweep->block[n], pattern);
    if (sweep->injects)
        inject_stuck_bit(sweep);
    check_blocks(sweep, 0, pattern);
    sweep->seconds += hc_now() - start;
    sweep->moved += 2.0 * (double)sweep->bytes;
}

void hc_sweep_destroy(hc_sweep *sweep) {
    for (int n = 0; n < sweep->blocks; n++)
        hc_arena_give_back(hc_device_arena(sweep->device, HC_SPACE_DEVICE), sweep->block[n].words);
    free(sweep->block);
    sweep->block = NULL;
}
