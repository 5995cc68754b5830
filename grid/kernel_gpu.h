// The kernel vocabulary under CUDA and HIP: a tile is a thread block, and scratch is shared memory.
#pragma once

#ifdef __HIPCC__
typedef hipStream_t hc_native_stream;
#define HC_IN_PLACE
#else
typedef cudaStream_t hc_native_stream;
#define HC_IN_PLACE __grid_constant__ // else a pointer to an argument copies it for each thread
#endif

typedef int hc_index;

#define HC_SPECIALISE 0
#define HC_TILE_Y HC_GPU_TILE_Y
#define HC_STRIP_ROWS HC_GPU_TILE_Y
#define HC_LEFT_PAD HC_MAX_RIM
#define HC_ROW (HC_GPU_TILE_X + 2 * HC_MAX_RIM)

#define HC_INLINE static __device__ inline __attribute__((always_inline, unused))
#define HC_SCRATCH(name, size) __shared__ hc_real name[size]
#define HC_TALLY(name, count) __shared__ hc_word name[count]

#define HC_KERNEL(name, tile, a)                                                                   \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a);                                \
    __global__ void __launch_bounds__(HC_GPU_THREADS, 2)                                           \
        name##_grid(const HC_IN_PLACE hc_tiling tiling, const HC_IN_PLACE name##_args args) {      \
        const hc_tile mine = hc_tile_on(&tiling, hc_tile_box(&tiling, (int)blockIdx.x));           \
        if (mine.levels > 0)                                                                       \
            name##_body(mine, &args);                                                              \
    }                                                                                              \
    extern "C" void name##_gpu(const hc_launch *launch, int tiles, const void *args) {             \
        hc_native_stream stream = (hc_native_stream)hc_gpu_stream(launch->device, launch->stream); \
        name##_grid<<<tiles, HC_GPU_THREADS, 0, stream>>>(launch->tiling,                          \
                                                          *(const name##_args *)args);             \
        hc_gpu_check_launch(#name);                                                                \
    }                                                                                              \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a)

// Neighbouring threads take neighbouring points of a row, so that their loads coalesce. The outer
// loop runs once, to put the barrier after the body; the inner one, to declare the point.
#define HC_EACH(p, tile)                                                                           \
    for (int p##_open = 1; p##_open; p##_open = 0, __syncthreads())                                \
        for (int p##_n = (int)threadIdx.x, p##_nx = (tile).box.nx; p##_n < p##_nx * (tile).box.ny; \
             p##_n += HC_GPU_THREADS)                                                              \
            for (hc_point p = hc_point_at(tile, (tile).box.x + p##_n % p##_nx,                     \
                                          (tile).box.y + p##_n / p##_nx),                          \
                          p##_once = {1, 0, 0, 0};                                                 \
                 p##_once.i; p##_once.i = 0)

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
