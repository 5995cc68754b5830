// The threads of a block, as coroutines that yield at barriers.
#include "verify/tests/blocks/threads.h"

#include "grid/maths.h"
#include "memory/error.h"

#include <ucontext.h>

enum { STACK_BYTES = 1 << 16, MAP_COLUMNS = 1 << 10, FINISHED = 0 };

block_index threadIdx, blockIdx;

static struct {
    ucontext_t context;
    int place;
    char stack[STACK_BYTES];
} threads[HC_GPU_THREADS];

static struct {
    thread_function *function;
    hc_tiling tiling;
    const void *args;
    ucontext_t scheduler;
} block;

void reach_barrier(int place) {
    threads[threadIdx.x].place = place;
    swapcontext(&threads[threadIdx.x].context, &block.scheduler);
}

static void run_thread(void) {
    for (;;) {
        block.function(&block.tiling, block.args);
        reach_barrier(FINISHED);
    }
}

static void create_threads(void) {
    for (int n = 0; n < HC_GPU_THREADS; n++) {
        getcontext(&threads[n].context);
        threads[n].context.uc_stack.ss_sp = threads[n].stack;
        threads[n].context.uc_stack.ss_size = STACK_BYTES;
        makecontext(&threads[n].context, run_thread, 0);
    }
}

// Returns whether the threads have finished.
static bool run_to_barrier(void) {
    static uint64_t rounds;
    const uint64_t random = hc_hash(++rounds);
    const unsigned stride = random >> 63 ? 7 : HC_GPU_THREADS - 7; // each visits every thread
    for (unsigned n = 0; n < HC_GPU_THREADS; n++) {
        threadIdx.x = (random % HC_GPU_THREADS + (uint64_t)n * stride) % HC_GPU_THREADS;
        swapcontext(&block.scheduler, &threads[threadIdx.x].context);
    }
    for (int n = 1; n < HC_GPU_THREADS; n++)
        if (threads[n].place != threads[0].place)
            hc_fatal(HC_EXIT_SYSTEM, "Threads 0 and %d of a block wait at different barriers.", n);
    return threads[0].place == FINISHED;
}

// A launch of this tile alone. A map whose rows all lie on one another gives its depths everywhere.
static hc_tiling tiling_of(const hc_tile *tile) {
    static hc_depth_range map[MAP_COLUMNS];
    const bool mapped = tile->open_levels > 0;
    for (int i = 0; mapped && i < MAP_COLUMNS; i++)
        map[i] = (hc_depth_range){tile->levels, tile->open_levels};
    return (hc_tiling){.region = hc_region_of(tile->box),
                       .pitch = tile->pitch,
                       .plane = tile->plane,
                       .levels = tile->levels,
                       .active = {mapped ? map : NULL, 0, true},
                       .column = tile->column,
                       .tile_x = tile->box.nx,
                       .tile_y = tile->box.ny};
}

void run_block(thread_function *function, const hc_tile *tile, const void *args) {
    if (!block.function)
        create_threads();
    block.function = function;
    block.tiling = tiling_of(tile);
    block.args = args;
    while (!run_to_barrier())
        continue;
}
