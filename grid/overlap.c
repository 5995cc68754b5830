// Splits a launch into its interior and its edges.
#include "grid/overlap.h"

int hc_edge_width(const hc_device *device, bool along_x, int extent, int halo) {
    const bool gpu_tile = along_x && device->settings.backend != HC_BACKEND_CPU;
    return hc_imax(halo, hc_imin(gpu_tile ? HC_GPU_TILE_X : 8, extent / 4));
}

static void keep_messages_moving(void *context) {
    const hc_overlap *overlap = context;
    overlap->progress(overlap->context);
}

// The CPU polls the messages between its tiles. A launch on a GPU returns at once.
static void run_polling(hc_overlap overlap, hc_box box) {
    overlap.launch.tiling.region = hc_region_of(box);
    overlap.launch.poll = (hc_poll){keep_messages_moving, &overlap};
    overlap.run(overlap.context, overlap.launch);
}

// On the CPU a cell of a western or eastern edge costs twice as much as one in a whole row. So the
// interior goes band by band, and once the messages are in, the remaining rows are left whole.
hc_box hc_overlap_interior(const hc_overlap *overlap) {
    const hc_device_settings *device = &overlap->launch.device->settings;
    const hc_box all = overlap->interior;
    if (device->backend != HC_BACKEND_CPU || all.nx == overlap->launch.tiling.region.box[0].nx) {
        run_polling(*overlap, all);
        return all;
    }
    hc_box done = {all.x, all.y, all.nx, 0};
    while (done.ny < all.ny && overlap->progress(overlap->context)) {
        const int rows = hc_imin(device->threads * HC_CPU_TILE_Y, all.ny - done.ny);
        run_polling(*overlap, (hc_box){all.x, all.y + done.ny, all.nx, rows});
        done.ny += rows;
    }
    return done;
}

void hc_overlap_edges(const hc_overlap *overlap, hc_box done) {
    hc_launch edges = overlap->launch;
    edges.tiling.region = hc_region_between(edges.tiling.region.box[0], done);
    edges.stream = HC_STREAM_HALO;
    overlap->run(overlap->context, edges);
}
