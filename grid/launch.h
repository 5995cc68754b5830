// Launching a kernel on a region, on whichever back end the device has.
#pragma once

#include "grid/tile.h"

#ifdef __cplusplus
extern "C" {
#endif

#include "grid/field.h"
#include "memory/timer.h"

// Called between tiles on the CPU, so that messages move while a kernel runs.
typedef struct {
    void (*call)(void *context);
    void *context;
} hc_poll;

// What a kernel must move and compute for each cell, at the least: its place on the roofline.
typedef struct {
    hc_timer *timer;
    double bytes, flops;
} hc_cost;

typedef struct {
    hc_device *device;
    hc_stream stream;
    hc_tiling tiling;
    hc_poll poll;
    hc_cost cost;
} hc_launch;

// A launch on the compute stream over one box of fields with this layout.
hc_launch hc_launch_on(hc_device *device, const hc_layout *layout, hc_box box, int levels);

// Bytes of column workspace that kernels on such fields need, with up to so many shares.
size_t hc_column_bytes(const hc_device *device, const hc_layout *layout, int levels, int shares);

// The `shares` of a launch on this box, for a kernel whose work on a tile is so many independent
// pieces. It is more than 1 only if the tiles alone are too few to fill a GPU.
int hc_shares_for(hc_box box, int pieces);

// The entry points of one kernel. Each takes the kernel's struct of arguments.
typedef void hc_tile_function(const hc_tile *tile, const void *args);
typedef void hc_grid_function(const hc_launch *launch, int tiles, const void *args);
typedef struct {
    hc_tile_function *cpu, *emulated;
    hc_grid_function *gpu;
    size_t args_size;
} hc_kernel;

void hc_kernel_launch(hc_kernel kernel, const hc_launch *launch, const void *args);

// Ends the program. The emulated device calls it when a kernel breaks a rule of the vocabulary.
__attribute__((noreturn)) void hc_kernel_misuse(const char *misuse);

#ifdef __cplusplus
}
#endif

// Without a GPU back end, a kernel's entry for the GPU is NULL unless a test links one in.
#ifdef HC_WITH_GPU
#define HC_GPU_LINKAGE
#else
#define HC_GPU_LINKAGE __attribute__((weak))
#endif

// In a header, declares the kernel that HC_KERNEL defines, as the host function
//     void name(const hc_launch *launch, const name_args *args);
// The arguments are copied, and pointers in them are to the memory where kernels run.
#ifdef __cplusplus
#define HC_DECLARE_KERNEL(name) extern "C" hc_grid_function name##_gpu
#else
#define HC_DECLARE_KERNEL(name)                                                                    \
    hc_tile_function name##_cpu, name##_emulated;                                                  \
    HC_GPU_LINKAGE hc_grid_function name##_gpu;                                                    \
    static inline __attribute__((unused)) void name(const hc_launch *launch,                       \
                                                    const name##_args *args) {                     \
        const hc_kernel kernel = {name##_cpu, name##_emulated, name##_gpu, sizeof *args};          \
        hc_kernel_launch(kernel, launch, args);                                                    \
    }                                                                                              \
    _Static_assert(sizeof(name##_args) <= HC_MAX_ARGS_SIZE, "too large for a GPU launch")
#endif

enum { HC_MAX_ARGS_SIZE = 3584 };
