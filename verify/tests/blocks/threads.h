// As much of CUDA as grid/kernel_gpu.h uses, so that its thread blocks can run on the CPU. The
// build puts this ahead of each kernel file, whose entry points then replace the emulated device's.
#pragma once

#include "grid/tile.h"

#include <stdlib.h>

typedef struct {
    unsigned x;
} block_index;

extern block_index threadIdx, blockIdx;

typedef void thread_function(const hc_tiling *tiling, const void *args);

// Runs one tile as a block of threads. They take turns, in a new order after each barrier.
void run_block(thread_function *function, const hc_tile *tile, const void *args);

// Aborts unless all threads of the block stop at the same `place`.
void reach_barrier(int place);

// NOLINTBEGIN(bugprone-reserved-identifier): these are CUDA's names
#define __device__
#define __global__ static
#define __shared__ static
#define __launch_bounds__(threads, blocks)
#define __syncthreads() reach_barrier(__COUNTER__ + 1)
#define __builtin_assume(fact) ((fact) ? (void)0 : abort())
// NOLINTEND(bugprone-reserved-identifier)

// A thread runs undisturbed until its next barrier.
#define atomicAdd(word, value) (*(word) += (value))
#define atomicMax(word, value) (*(word) = *(word) < (value) ? (value) : *(word))

#define HC_ON_GPU 1
#define HC_IN_PLACE
#define HC_IN_REGISTER "+r"
#define HC_LAUNCHER(name)                                                                          \
    static void name##_thread(const hc_tiling *tiling, const void *args) {                         \
        name##_grid(*tiling, *(const name##_args *)args);                                          \
    }                                                                                              \
    void name##_emulated(const hc_tile *tile, const void *args) {                                  \
        run_block(name##_thread, tile, args);                                                      \
    }
