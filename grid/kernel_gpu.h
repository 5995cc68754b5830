// The kernel vocabulary under CUDA and HIP: a tile is a thread block, and scratch is shared memory.
#pragma once

#include <limits.h>

#ifdef __HIPCC__
typedef hipStream_t hc_native_stream;
#define HC_IN_PLACE
#define HC_IN_REGISTER "+v"
#elif defined(__CUDACC__)
typedef cudaStream_t hc_native_stream;
#define HC_IN_PLACE __grid_constant__ // without it, each thread would copy the arguments
#define HC_IN_REGISTER "+r"
#endif

// The stand-in for the runtime is plain C, and brings its own form of these two.
#ifndef HC_LAUNCH
#define HC_REGISTER(name)
#define HC_LAUNCH(name, blocks, threads, stream, tiling, args)                                     \
    name##_grid<<<blocks, threads, 0, stream>>>(tiling, args)
#endif

#define HC_LAUNCHER(name)                                                                          \
    HC_REGISTER(name)                                                                              \
    void name##_gpu(const hc_launch *launch, int tiles, const void *args) {                        \
        hc_native_stream stream = (hc_native_stream)hc_gpu_stream(launch->device, launch->stream); \
        HC_LAUNCH(name, tiles, HC_GPU_THREADS, stream, launch->tiling,                             \
                  *(const name##_args *)args);                                                     \
        hc_gpu_check_launch(#name);                                                                \
    }

typedef int hc_index;

#define HC_SPECIALISE 1
#define HC_TRACERS_PER_PASS 1
#define HC_TILE_Y HC_GPU_TILE_Y
#define HC_STRIP_ROWS HC_GPU_TILE_Y
#define HC_LEFT_PAD HC_MAX_RIM
#define HC_ROW (HC_GPU_TILE_X + 2 * HC_MAX_RIM)

#define HC_INLINE static __device__ inline __attribute__((always_inline, unused))
#define HC_SCRATCH(name, size) __shared__ hc_real name[size]
#define HC_TALLY(name, count) __shared__ hc_word name[count]

// One thread looks the tile up for its block.
HC_INLINE hc_tile hc_block_tile(const hc_tiling *tiling) {
    __shared__ hc_box box;
    __shared__ hc_depth_range range;
    if (threadIdx.x == 0) {
        box = hc_tile_box(tiling, (int)blockIdx.x);
        range = hc_depth_range_of(tiling, box);
    }
    __syncthreads();
    return hc_tile_over(tiling, box, range);
}

// A kernel's body is compiled twice. Nearly all tiles are full, and with their size a constant a
// thread finds its point in each loop without a division, which a GPU does in software.
HC_INLINE bool hc_is_full(hc_tile tile) {
    return tile.box.nx == HC_GPU_TILE_X && tile.box.ny == HC_GPU_TILE_Y;
}

HC_INLINE hc_tile hc_as_full(hc_tile tile) {
    tile.box.nx = HC_GPU_TILE_X;
    tile.box.ny = HC_GPU_TILE_Y;
    return tile;
}

// Partial tiles are few, so they always take the loops with masks.
HC_INLINE hc_tile hc_as_coastal(hc_tile tile) {
    tile.open_levels = INT_MIN;
    return tile;
}

#define HC_KERNEL(name, tile, a)                                                                   \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a);                                \
    __global__ void __launch_bounds__(HC_GPU_THREADS, 2)                                           \
        name##_grid(const HC_IN_PLACE hc_tiling tiling, const HC_IN_PLACE name##_args args) {      \
        const hc_tile mine = hc_block_tile(&tiling);                                               \
        if (mine.levels == 0)                                                                      \
            return;                                                                                \
        if (hc_is_full(mine))                                                                      \
            name##_body(hc_as_full(mine), &args);                                                  \
        else                                                                                       \
            name##_body(hc_as_coastal(mine), &args);                                               \
    }                                                                                              \
    HC_LAUNCHER(name)                                                                              \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a)

// The empty assembly hides from the compiler that the thread's number never changes. Otherwise it
// would compute the addresses of all loops before the loop over levels, and run out of registers.
HC_INLINE int hc_thread(void) {
    int n = (int)threadIdx.x;
    __asm__ volatile("" : HC_IN_REGISTER(n));
    __builtin_assume((unsigned)n < HC_GPU_THREADS);
    return n;
}

// Neighbouring threads take neighbouring points of a row, so that their loads coalesce. A thread
// seldom takes two, so unrolling would only double the code.
#define HC_THREAD_LOOP(n, box)                                                                     \
    _Pragma("unroll 1") for (int n = hc_thread(); n < (box).nx * (box).ny; n += HC_GPU_THREADS)

#define HC_WITH_NTH_POINT(p, tile, n)                                                              \
    HC_WITH_POINT(p, tile, (tile).box.x + (n) % (tile).box.nx, (tile).box.y + (n) / (tile).box.nx)

// The outer loop runs once, to put the barrier after the body.
#define HC_EACH(p, tile)                                                                           \
    for (int p##_open = 1; p##_open; p##_open = 0, __syncthreads())                                \
        HC_THREAD_LOOP(p##_n, (tile).box)                                                          \
    HC_WITH_NTH_POINT(p, tile, p##_n)

#define HC_EACH_SCALAR HC_EACH

HC_INLINE void hc_tally_clear(hc_word *tally, int count) {
    for (int n = (int)threadIdx.x; n < count; n += HC_GPU_THREADS)
        tally[n] = 0;
    __syncthreads();
}

HC_INLINE void hc_tally_add(hc_word *word, hc_word value) {
    atomicAdd(word, value);
}

HC_INLINE void hc_tally_flush(hc_word *total, const hc_word *tally, int count) {
    for (int n = (int)threadIdx.x; n < count; n += HC_GPU_THREADS)
        if (tally[n])
            atomicAdd(&total[n], tally[n]);
    __syncthreads();
}

// The word only ever rises, so a stale read can cost an atomic but never skip a needed one.
HC_INLINE void hc_atomic_max(hc_word *word, hc_word value) {
    if (*(volatile hc_word *)word < value)
        atomicMax(word, value);
}
