// How a launch is cut into tiles, and what a kernel knows of its tile.
#pragma once

#include "grid/box.h"
#include "memory/real.h"

#include <stddef.h>

// The tile of a thread block. The build's option HALOCLINE_GPU_TILE sets these.
#ifndef HC_GPU_TILE_X
#define HC_GPU_TILE_X 32
#define HC_GPU_TILE_Y 8
#endif

enum {
    HC_MAX_RIM = 3, // how far scratch planes reach beyond a tile
    HC_CPU_TILE_X = 296,
    HC_CPU_TILE_Y = 16, // the largest tile on the CPU
    // A block has a thread for each column of its tile and of one ring round it, in whole warps.
    // It needs no row to the south if its terms reach only the tile's faces.
    HC_GPU_THREADS_TO_FACES = HC_GPU_TILE_X * (HC_GPU_TILE_Y + 1) + 32,
    HC_GPU_THREADS = HC_GPU_THREADS_TO_FACES + HC_GPU_TILE_X,
    HC_ACTIVE_X = 8,
    HC_ACTIVE_Y = 4, // cells in a block of the active-cell map
    // Arrays in the column workspace. A device keeps them for all columns, and so has fewer.
    HC_CPU_COLUMN_ARRAYS = 3,
    HC_GPU_COLUMN_ARRAYS = 2,
    HC_MAX_PREFETCHES = 6, // in one loop
};

// The stack that a thread needs for the scratch of the largest CPU kernel, that of the tracers.
enum { HC_CPU_STACK_BYTES = 1016 << 10 };

// Wet levels: the most in any column, and the fewest in any column or within HC_MAX_RIM of one.
typedef struct {
    int deepest, shallowest;
} hc_depth_range;

// The active-cell map: the depth range of each block of a subdomain's own cells.
typedef struct {
    const hc_depth_range *block; // [row][column], where kernels run; NULL to skip nothing
    int columns;
    bool skip_land; // if false, the map only tells where no masks are needed
} hc_active_map;

// What all tiles of a launch share.
typedef struct {
    hc_region region;
    ptrdiff_t pitch, plane; // of the fields that the kernel indexes by a point
    int levels;
    hc_active_map active;
    hc_real *column;    // the column workspace, if the kernel needs one
    int tile_x, tile_y; // 0 for the back end's own; 1 by 1 makes each point a work item
    int shares;         // blocks that share each tile's work on a device; 0 means 1
} hc_tiling;

typedef struct {
    hc_box box; // the points that a loop visits
    int x, y;   // the cell at index 0 of the scratch planes
    ptrdiff_t pitch, plane;
    int levels;      // from this level down the tile is dry
    int open_levels; // above this level the tile and its rim are all wet
    hc_real *column;
    int share, shares; // this block's number among those that share the tile, and their count

    // The rest is the vocabulary's own.
    bool in_phase;
    int rim, grown; // how far terms may reach, and how far this one does
    int at_i, at_j; // a phase's column, or on the CPU its row
    int wider;      // by so many cells than the launch made it
    int threads;    // of its block
    const hc_real *prefetch[HC_MAX_PREFETCHES]; // see hc_prefetching
    int prefetch_count;
} hc_tile;

HC_SHARED hc_depth_range hc_depth_range_of(const hc_tiling *tiling, hc_box box) {
    const hc_active_map *map = &tiling->active;
    hc_depth_range range = {tiling->levels, 0};
    if (!map->block)
        return range;
    range.deepest = map->skip_land ? 0 : tiling->levels;
    range.shallowest = tiling->levels;
    for (int j = box.y / HC_ACTIVE_Y; j <= (box.y + box.ny - 1) / HC_ACTIVE_Y; j++)
        for (int i = box.x / HC_ACTIVE_X; i <= (box.x + box.nx - 1) / HC_ACTIVE_X; i++) {
            const hc_depth_range block = map->block[(ptrdiff_t)j * map->columns + i];
            range.deepest = hc_imax(range.deepest, block.deepest);
            range.shallowest = hc_imin(range.shallowest, block.shallowest);
        }
    return range;
}

HC_SHARED hc_tile hc_tile_over(const hc_tiling *tiling, hc_box box, hc_depth_range range) {
    hc_tile tile = {box, box.x, box.y, tiling->pitch, tiling->plane};
    tile.levels = range.deepest;
    tile.open_levels = range.shallowest;
    tile.column = tiling->column;
    tile.shares = 1;
    return tile;
}

// One of the blocks that share a tile. Each has a column workspace of its own.
HC_SHARED hc_tile hc_share_of(const hc_tiling *tiling, hc_tile tile, int share) {
    tile.share = share;
    tile.shares = hc_imax(tiling->shares, 1);
    if (tile.column)
        tile.column += (ptrdiff_t)share * HC_GPU_COLUMN_ARRAYS * tiling->levels * tiling->plane;
    return tile;
}

HC_SHARED hc_tile hc_tile_on(const hc_tiling *tiling, hc_box box) {
    return hc_tile_over(tiling, box, hc_depth_range_of(tiling, box));
}

HC_SHARED int hc_tiles_in(const hc_tiling *tiling, hc_box box) {
    return hc_pieces(box.nx, tiling->tile_x) * hc_pieces(box.ny, tiling->tile_y);
}

HC_SHARED int hc_tile_count(const hc_tiling *tiling) {
    int count = 0;
    for (int n = 0; n < tiling->region.count; n++)
        count += hc_tiles_in(tiling, tiling->region.box[n]);
    return count;
}

// Tiles are numbered through the region's boxes, row by row in each.
HC_SHARED hc_box hc_tile_box(const hc_tiling *tiling, int index) {
    int n = 0;
    for (; index >= hc_tiles_in(tiling, tiling->region.box[n]); n++)
        index -= hc_tiles_in(tiling, tiling->region.box[n]);
    const hc_box box = tiling->region.box[n];
    const int across = hc_pieces(box.nx, tiling->tile_x);
    const hc_box full = {box.x + index % across * tiling->tile_x,
                         box.y + index / across * tiling->tile_y, tiling->tile_x, tiling->tile_y};
    return hc_box_overlap(full, box);
}
