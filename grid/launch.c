// Runs a kernel's tiles: on the team of threads, on the emulated device's queue, or as a GPU grid.
#include "grid/launch.h"

#include "grid/cpu_tiles.h"
#include "grid/team.h"
#include "memory/fault.h"

#include <string.h>

hc_launch hc_launch_on(hc_device *device, const hc_layout *layout, hc_box box, int levels) {
    return (hc_launch){.device = device,
                       .stream = HC_STREAM_COMPUTE,
                       .tiling = {hc_region_of(box), layout->pitch, layout->plane, levels}};
}

// A CPU thread solves one row of a tile at a time. A device solves all columns at once.
static size_t column_elements_per_thread(int levels) {
    return (size_t)HC_CPU_COLUMN_ARRAYS * levels * HC_CPU_TILE_X;
}

size_t hc_column_bytes(const hc_device *device, const hc_layout *layout, int levels, int shares) {
    if (device->settings.backend == HC_BACKEND_CPU)
        return sizeof(hc_real) * device->settings.threads * column_elements_per_thread(levels);
    return sizeof(hc_real) * HC_GPU_COLUMN_ARRAYS * shares * levels * layout->plane;
}

int hc_shares_for(hc_box box, int pieces) {
    enum { ENOUGH_BLOCKS = 1024 }; // a few waves of a large GPU
    const int64_t tiles =
        (int64_t)hc_pieces(box.nx, HC_GPU_TILE_X) * hc_pieces(box.ny, HC_GPU_TILE_Y);
    return hc_imax(1, hc_imin(pieces, (int)(ENOUGH_BLOCKS / tiles)));
}

typedef struct {
    hc_tile_function *function;
    hc_tiling tiling;
    const void *args;
    hc_poll poll;
} cpu_kernel;

typedef struct {
    const cpu_kernel *kernel;
    int thread;
} cpu_worker;

static void run_wet_tile(hc_tile tile, void *context) {
    const cpu_worker *worker = context;
    const cpu_kernel *kernel = worker->kernel;
    if (tile.column)
        tile.column += worker->thread * column_elements_per_thread(kernel->tiling.levels);
    kernel->function(&tile, kernel->args);
}

static void run_cpu_tile(void *context, int index, int thread) {
    const cpu_kernel *kernel = context;
    hc_each_wet_tile(&kernel->tiling, hc_tile_box(&kernel->tiling, index), run_wet_tile,
                     &(cpu_worker){kernel, thread});
    if (kernel->poll.call && thread == 0)
        kernel->poll.call(kernel->poll.context);
}

static void run_on_cpu(hc_tile_function *function, const hc_launch *launch, const void *args) {
    cpu_kernel kernel = {function, launch->tiling, args, launch->poll};
    hc_shape_cpu_tiles(&kernel.tiling, &launch->device->settings);
    hc_team_share(launch->device, (hc_work){hc_tile_count(&kernel.tiling), run_cpu_tile, &kernel});
}

typedef struct {
    hc_tile_function *function;
    hc_tiling tiling;
    _Alignas(16) char args[HC_MAX_ARGS_SIZE];
} queued_kernel;

// A GPU runs tiles in any order. Running them backwards exposes a kernel that depends on the order.
static void run_queued(const void *payload) {
    const queued_kernel *queued = payload;
    for (int index = hc_tile_count(&queued->tiling) - 1; index >= 0; index--) {
        const hc_tile tile = hc_tile_on(&queued->tiling, hc_tile_box(&queued->tiling, index));
        for (int n = hc_imax(queued->tiling.shares, 1) - 1; n >= 0 && tile.levels > 0; n--) {
            const hc_tile share = hc_share_of(&queued->tiling, tile, n);
            queued->function(&share, queued->args);
        }
    }
}

void hc_kernel_misuse(const char *misuse) {
    hc_fatal(HC_EXIT_SYSTEM, "a kernel breaks a rule of its vocabulary: %s", misuse);
}

static void queue_on_device(hc_kernel kernel, hc_launch launch, const void *args) {
    launch.tiling.tile_x = launch.tiling.tile_x ? launch.tiling.tile_x : HC_GPU_TILE_X;
    launch.tiling.tile_y = launch.tiling.tile_y ? launch.tiling.tile_y : HC_GPU_TILE_Y;
    if (launch.device->settings.backend == HC_BACKEND_GPU) {
        kernel.gpu(&launch, hc_tile_count(&launch.tiling), args);
    } else {
        queued_kernel queued = {kernel.emulated, launch.tiling, {0}};
        memcpy(queued.args, args, kernel.args_size);
        hc_emulated_enqueue(launch.device, launch.stream, run_queued, &queued,
                            offsetof(queued_kernel, args) + kernel.args_size);
    }
}

// The faults that only cost time. The kernel began at `start`.
static void inject_delays(const hc_launch *launch, double start) {
    if (hc_fault_is(HC_FAULT_SLOW_RANK)) {
        hc_stream_wait(launch->device, launch->stream);
        hc_inject_slowdown(start);
    }
    hc_inject_jitter();
}

void hc_kernel_launch(hc_kernel kernel, const hc_launch *launch, const void *args) {
    const double cells = (double)hc_region_cells(launch->tiling.region) * launch->tiling.levels;
    if (cells == 0)
        return;
    const double start = hc_fault_is(HC_FAULT_SLOW_RANK) ? hc_now() : 0;
    hc_timer_start(launch->cost.timer);
    hc_span *span = hc_trace_work_begin(launch->device, launch->stream);
    if (launch->device->settings.backend == HC_BACKEND_CPU)
        run_on_cpu(kernel.cpu, launch, args);
    else
        queue_on_device(kernel, *launch, args);
    hc_trace_work_end(launch->device, span);
    if (launch->device->settings.time_kernels)
        hc_stream_wait(launch->device, launch->stream);
    inject_delays(launch, start);
    hc_timer_stop(launch->cost.timer);
    hc_timer_add_work(launch->cost.timer, cells * launch->cost.bytes, cells * launch->cost.flops);
}
