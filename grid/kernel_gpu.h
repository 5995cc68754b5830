// The kernel vocabulary under CUDA and HIP: a tile is a thread block, and scratch is shared memory.
#pragma once

#ifdef __HIPCC__
typedef hipStream_t hc_native_stream;
#define HC_IN_PLACE
#define HC_IN_REGISTER "+v"
// HIP counts the waves of 64 threads on each of a compute unit's four SIMD units.
#define HC_RESIDENT(threads, blocks) (((blocks) * (((threads) + 63) / 64) + 3) / 4)
#elif defined(__CUDACC__)
typedef cudaStream_t hc_native_stream;
#define HC_IN_PLACE __grid_constant__ // without it, each thread would copy the arguments
#define HC_IN_REGISTER "+r"
#define HC_RESIDENT(threads, blocks) (blocks)
#endif

// The stand-in for the runtime is plain C, and brings its own form of these.
#ifndef HC_LAUNCH
#define HC_REGISTER(name)
#define HC_LAUNCH(name, tiles, shares, threads, stream, tiling, args)                              \
    name##_grid<<<dim3(tiles, shares), threads, 0, stream>>>(tiling, args)
#define HC_PRIVATE(type, name) type name = {}
#define hc_require(rule, misuse) ((void)0)
#endif

#define HC_LAUNCHER(name, threads)                                                                 \
    HC_REGISTER(name)                                                                              \
    void name##_gpu(const hc_launch *launch, int tiles, const void *args) {                        \
        hc_native_stream stream = (hc_native_stream)hc_gpu_stream(launch->device, launch->stream); \
        HC_LAUNCH(name, tiles, hc_imax(launch->tiling.shares, 1), threads, stream, launch->tiling, \
                  *(const name##_args *)args);                                                     \
        hc_gpu_check_launch(#name);                                                                \
    }

typedef int hc_index;

#define HC_SPECIALISE 1
#define HC_TILE_Y HC_GPU_TILE_Y
#define HC_ON_CPU 0
#define HC_COLUMN_ARRAYS HC_GPU_COLUMN_ARRAYS
#define HC_PRIVATE_IN_REGISTER 1
#define HC_LEFT_PAD HC_MAX_RIM
#define HC_ROW (HC_GPU_TILE_X + 2 * HC_MAX_RIM)

#define HC_INLINE static __device__ inline __attribute__((always_inline, unused))
#define HC_SCRATCH(type, name, size) __shared__ type name[size]
#define HC_TALLY(name, count) __shared__ hc_word name[count]

typedef struct {
    hc_real at[1];
} hc_private;

// The second member goes first, so that the stand-in finds a loop that depends on the order.
#define HC_BOTH(n) _Pragma("unroll") for (int n = 1; n >= 0; n--)
#define HC_UNROLLED(n, count) _Pragma("unroll") for (int n = 0; n < (count); n++)

// One thread looks the tile up for its block.
HC_INLINE hc_tile hc_block_tile(const hc_tiling *tiling, int threads) {
    __shared__ hc_box box;
    __shared__ hc_depth_range range;
    if (threadIdx.x == 0) {
        box = hc_tile_box(tiling, (int)blockIdx.x);
        range = hc_depth_range_of(tiling, box);
    }
    __syncthreads();
    hc_tile tile = hc_share_of(tiling, hc_tile_over(tiling, box, range), (int)blockIdx.y);
    tile.threads = threads;
    tile.pitch = (unsigned)tile.pitch; // strides of 32 bits make addresses cheaper
    tile.plane = (unsigned)tile.plane;
    return tile;
}

// Nearly all tiles are full. With their size a constant, a thread finds its point in each loop with
// fewer instructions. So a kernel may have a second copy of its body for them.
HC_INLINE bool hc_is_full(hc_tile tile) {
    return tile.box.nx == HC_GPU_TILE_X && tile.box.ny == HC_GPU_TILE_Y;
}

HC_INLINE hc_tile hc_as_full(hc_tile tile) {
    tile.box.nx = HC_GPU_TILE_X;
    tile.box.ny = HC_GPU_TILE_Y;
    return tile;
}

// The compiler caps the registers, so that so many blocks can run at once.
#define HC_DEFINE_KERNEL(name, tile, a, threads, blocks, copy_for_full)                            \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a);                                \
    __global__ void __launch_bounds__(threads, HC_RESIDENT(threads, blocks))                       \
        name##_grid(const HC_IN_PLACE hc_tiling tiling, const HC_IN_PLACE name##_args args) {      \
        const hc_tile mine = hc_block_tile(&tiling, threads);                                      \
        if (mine.levels > 0) {                                                                     \
            if ((copy_for_full) && hc_is_full(mine))                                               \
                name##_body(hc_as_full(mine), &args);                                              \
            else                                                                                   \
                name##_body(mine, &args);                                                          \
        }                                                                                          \
    }                                                                                              \
    HC_LAUNCHER(name, threads)                                                                     \
    HC_INLINE void name##_body(hc_tile tile, const name##_args *a)

#define HC_APART(name, args, tile, a) HC_INLINE void name(hc_tile tile, const args *a)
#define HC_CALL(name, tile, a) name(tile, a)

// Hides from the compiler that an index never changes. Otherwise it would keep a 64-bit address for
// every array through the loop over levels, and run out of registers.
#define HC_HIDE(index)                                                                             \
    do {                                                                                           \
        int hidden = (int)(index);                                                                 \
        __asm__ volatile("" : HC_IN_REGISTER(hidden));                                             \
        (index) = hidden;                                                                          \
    } while (0)

HC_INLINE int hc_thread(void) {
    int n = (int)threadIdx.x;
    HC_HIDE(n);
    __builtin_assume((unsigned)n < HC_GPU_THREADS);
    return n;
}

// Neighbouring threads take neighbouring points of a row, so that their loads coalesce. A thread
// seldom takes two, so unrolling would only double the code.
#define HC_THREAD_LOOP(n, tile)                                                                    \
    _Pragma("unroll 1") for (int n = hc_thread(); n < (tile).box.nx * (tile).box.ny;               \
                             n += (tile).threads)

// A GPU divides in software, unless the divisor is a constant. Most tiles have the full width.
HC_INLINE int hc_row_of_nth(hc_tile tile, int n) {
    const unsigned full = HC_GPU_TILE_X + tile.wider;
    return (int)(tile.box.nx == (int)full ? (unsigned)n / full : (unsigned)n / tile.box.nx);
}

// The outer loop runs once, to put the barrier after the body.
#define HC_EACH(p, tile)                                                                           \
    for (int p##_open = 1; p##_open; p##_open = 0, __syncthreads())                                \
        HC_THREAD_LOOP(p##_n, tile)                                                                \
    HC_WITH_POINT(                                                                                 \
        p, hc_loop_point(tile, (tile).box.x + p##_n - hc_row_of_nth(tile, p##_n) * (tile).box.nx,  \
                         (tile).box.y + hc_row_of_nth(tile, p##_n)))

#define HC_EACH_SCALAR HC_EACH

// In every phase a thread has the same column, so that is worked out once. Whole warps take the
// tile's rows and the row to its north. The next takes the western and eastern ring, and its spare
// threads have columns outside. The last warps, if the kernel has them, take the row to the south.
HC_INLINE hc_tile hc_threads_column(hc_tile part) {
    const int n = (int)threadIdx.x, on_ring = n - HC_GPU_TILE_X * (HC_GPU_TILE_Y + 1);
    const int on_south = n - HC_GPU_THREADS_TO_FACES;
    part.at_i = part.x + (on_ring < 0     ? n % HC_GPU_TILE_X
                          : on_south >= 0 ? on_south
                          : n % 2         ? HC_GPU_TILE_X
                                          : -1);
    part.at_j = part.y + (on_ring < 0 ? n / HC_GPU_TILE_X : on_south >= 0 ? -1 : on_ring / 2 - 1);
    HC_HIDE(part.pitch);
    return part;
}

#define HC_PARTS(part, tile, rim)                                                                  \
    for (hc_tile part = hc_threads_column(hc_part_at(tile, rim, 0, 0)); (part).in_phase;           \
         (part).in_phase = false, __syncthreads())                                                 \
        for (bool part##_open = (rim) > 0 || hc_has_column(part); part##_open; part##_open = false)

#define HC_TERM(p, part)                                                                           \
    for (bool p##_open = hc_has_column(part); p##_open; p##_open = false)                          \
    HC_WITH_POINT(p, hc_term_point(part, (part).at_i, (part).at_j))

HC_INLINE void hc_tally_clear(hc_word *tally, int count) {
    for (int n = (int)threadIdx.x; n < count; n += (int)blockDim.x)
        tally[n] = 0;
    __syncthreads();
}

#if defined(__HIPCC__) || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800)

// AMD's shared memory adds 64 bits in one instruction. NVIDIA has no warp sum before Ampere.
HC_INLINE void hc_tally_add(hc_word *word, hc_word value) {
    atomicAdd(word, value);
}

#else

// NVIDIA's shared memory adds only 32 bits, and 64 would be a compare-and-swap loop. So the threads
// of a warp that have the same word add up first, in pieces whose sums cannot overflow. One of them
// then adds the two halves, and passes the carry on.
HC_INLINE void hc_tally_add(hc_word *word, hc_word value) {
    const unsigned peers = __match_any_sync(__activemask(), (unsigned)(uintptr_t)word);
    hc_word sum = 0;
    HC_UNROLLED (n, 3)
        sum += (hc_word)__reduce_add_sync(peers, (unsigned)(value >> 22 * n) & 0x3fffff) << 22 * n;
    const unsigned peers_before = peers & ((1U << threadIdx.x % 32) - 1);
    if (peers_before == 0 && sum != 0) {
        unsigned *half = (unsigned *)word;
        const unsigned low = (unsigned)sum, before = atomicAdd(&half[0], low);
        atomicAdd(&half[1], (unsigned)(sum >> 32) + (before + low < low));
    }
}

#endif

HC_INLINE void hc_tally_flush(hc_word *total, const hc_word *tally, int count) {
    for (int n = (int)threadIdx.x; n < count; n += (int)blockDim.x)
        if (tally[n])
            atomicAdd(&total[n], tally[n]);
    __syncthreads();
}

// The word only ever rises, so a stale read can cost an atomic but never skip a needed one.
HC_INLINE void hc_atomic_max(hc_word *word, hc_word value) {
    if (*(volatile hc_word *)word < value)
        atomicMax(word, value);
}
