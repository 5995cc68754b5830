// As much of CUDA's language as plain C can have, so that thread blocks run on the CPU. A file of
// kernels must be compiled with STAND_IN_KERNEL_FLAGS, which has each load and store checked.
#pragma once

#include <stddef.h>

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    dim3(unsigned nx = 1, unsigned ny = 1, unsigned nz = 1) : x(nx), y(ny), z(nz) {
    }
#endif
} dim3;

typedef struct {
    dim3 thread, block, block_size, grid_size;
} stand_in_indices;

extern stand_in_indices stand_in_index;

// Stands for kernel<<<grid, block, 0, stream>>>(...). Each thread calls `thread` on a copy of the
// arguments. As with the chevrons, GetLastError tells of a failure.
void stand_in_launch(const char *name, void (*thread)(const void *arguments), dim3 grid, dim3 block,
                     void *stream, const void *arguments, size_t bytes);

// All threads of the block must stop at the same `place`.
void stand_in_barrier(int place);

// The functions of a warp of 32 threads. Those that come to stand_in_active_lanes at the same turn
// are active together. The other two must be called by all the `lanes` that they are given.
unsigned stand_in_active_lanes(void);
unsigned stand_in_match_any(unsigned lanes, unsigned value);
unsigned stand_in_reduce_add(unsigned lanes, unsigned value);

#define threadIdx (stand_in_index.thread)
#define blockIdx (stand_in_index.block)
#define blockDim (stand_in_index.block_size)
#define gridDim (stand_in_index.grid_size)

#define __device__
#define __global__ static
#define __shared__ static __attribute__((section("stand_in_shared")))
#define __launch_bounds__(threads, blocks)
#define __syncthreads() stand_in_barrier(__COUNTER__ + 1)
#define __builtin_assume(fact) ((fact) ? (void)0 : __builtin_trap())
#define __activemask stand_in_active_lanes
#define __match_any_sync stand_in_match_any
#define __reduce_add_sync stand_in_reduce_add

// A thread runs undisturbed until its next barrier, or its next function of a warp.
#define atomicAdd(word, value)                                                                     \
    ({                                                                                             \
        const __typeof__(*(word)) stand_in_before = *(word);                                       \
        *(word) += (value);                                                                        \
        stand_in_before;                                                                           \
    })
#define atomicMax(word, value) (*(word) = *(word) < (value) ? (value) : *(word))
