// Halocline, with a record for run/kernel-counts of what a GPU would be given. It takes halocline's
// arguments, and needs device.backend=emulated. It writes in the current folder:
//
//     launches.jsonl    a line for each launch: its parameters, and its most open tile
//     ADDRESS.memory    each hunk of device memory, as it was when it was given back
//
// The linker sends the calls of three functions to the __wrap_ functions here.
#include "grid/launch.h"
#include "memory/emulated.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void __real_hc_kernel_launch(hc_kernel kernel, const hc_launch *launch, const void *args);
void *__real_hc_guarded_map(size_t bytes, void (*explain)(void));
void __real_hc_guarded_unmap(void *hunk);

typedef struct {
    hc_kernel kernel;
    hc_tiling tiling;
    char args[HC_MAX_ARGS_SIZE];
} launch_record;

typedef struct hunk_record {
    void *address;
    size_t bytes;
    struct hunk_record *next;
} hunk_record;

static hc_kernel current_kernel;
static hunk_record *hunks;

static FILE *open_file(const char *name, const char *mode) {
    FILE *file = fopen(name, mode);
    if (!file)
        hc_fatal(HC_EXIT_SYSTEM, "%s cannot be opened", name);
    return file;
}

static void close_file(FILE *file) {
    if (ferror(file) || fclose(file) != 0)
        hc_fatal(HC_EXIT_SYSTEM, "the record of the launches cannot be written");
}

static void write_hex(FILE *file, const char *key, const void *data, size_t bytes) {
    fprintf(file, ", \"%s\": \"", key);
    for (size_t n = 0; n < bytes; n++)
        fprintf(file, "%02x", ((const unsigned char *)data)[n]);
    fputc('"', file);
}

// Of the largest tiles with water, the one with the most levels that have no land near them.
static int most_open_tile(const hc_tiling *tiling) {
    int best = 0;
    int64_t best_score = -1;
    for (int index = 0; index < hc_tile_count(tiling); index++) {
        const hc_tile tile = hc_tile_on(tiling, hc_tile_box(tiling, index));
        const int64_t score = hc_box_cells(tile.box) * (tiling->levels + 1) + tile.open_levels;
        if (tile.levels > 0 && score > best_score) {
            best = index;
            best_score = score;
        }
    }
    return best;
}

// This runs in the device's queue, because it reads the active-cell map.
static void write_launch(const void *payload) {
    const launch_record *record = payload;
    const hc_tiling *tiling = &record->tiling;
    const int index = most_open_tile(tiling);
    const hc_tile tile = hc_tile_on(tiling, hc_tile_box(tiling, index));
    Dl_info symbol = {0};
    dladdr((void *)record->kernel.cpu, &symbol);
    FILE *file = open_file("launches.jsonl", "a");
    fprintf(file, "{\"symbol\": \"%s\", \"blocks\": %d, \"block\": %d, \"nx\": %d, \"ny\": %d",
            symbol.dli_sname ? symbol.dli_sname : "", hc_tile_count(tiling), index, tile.box.nx,
            tile.box.ny);
    fprintf(file, ", \"tile_x\": %d, \"tile_y\": %d, \"levels\": %d, \"open_levels\": %d",
            tiling->tile_x, tiling->tile_y, tile.levels,
            tiling->active.block ? tile.open_levels : tile.levels);
    write_hex(file, "tiling", tiling, sizeof *tiling);
    write_hex(file, "args", record->args, record->kernel.args_size);
    fputs("}\n", file);
    close_file(file);
}

static void record_in_place_of_gpu(const hc_launch *launch, int tiles, const void *args) {
    (void)tiles;
    launch_record record = {.kernel = current_kernel, .tiling = launch->tiling};
    record.tiling.shares = 1; // so that one block has all the work of its cells
    memcpy(record.args, args, current_kernel.args_size);
    hc_emulated_enqueue(launch->device, launch->stream, write_launch, &record, sizeof record);
}

// Each launch is made twice: first as if on a GPU, so that the record has a GPU's tiling.
void __wrap_hc_kernel_launch(hc_kernel kernel, const hc_launch *launch, const void *args) {
    if (launch->device->settings.backend == HC_BACKEND_EMULATED) {
        hc_device gpu = *launch->device;
        gpu.settings.backend = HC_BACKEND_GPU;
        hc_launch on_gpu = *launch;
        on_gpu.device = &gpu;
        current_kernel = kernel;
        current_kernel.gpu = record_in_place_of_gpu;
        __real_hc_kernel_launch(current_kernel, &on_gpu, args);
    }
    __real_hc_kernel_launch(kernel, launch, args);
}

void *__wrap_hc_guarded_map(size_t bytes, void (*explain)(void)) {
    hunk_record *added = hc_allocate(1, sizeof *added);
    *added = (hunk_record){__real_hc_guarded_map(bytes, explain), bytes, hunks};
    hunks = added;
    return added->address;
}

void __wrap_hc_guarded_unmap(void *hunk) {
    const hunk_record *found = hunks;
    while (found->address != hunk)
        found = found->next;
    char name[32];
    snprintf(name, sizeof name, "%zx.memory", (size_t)hunk);
    FILE *file = open_file(name, "w");
    fwrite(hc_guarded_second_address(hunk), 1, found->bytes, file);
    close_file(file);
    __real_hc_guarded_unmap(hunk);
}
// NOLINTEND(bugprone-reserved-identifier)
