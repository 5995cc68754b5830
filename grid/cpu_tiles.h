// The shapes of the CPU's tiles, which follow the sea floor.
#pragma once

#include "grid/tile.h"
#include "memory/device.h"

// What it costs to start a row of a tile, in cells. The row has a rim, and its loops must start.
enum { HC_ROW_START_COST = 12 };

enum { HC_BLOCKS_ACROSS = HC_CPU_TILE_X / HC_ACTIVE_X + 2 }; // the most that a tile overlaps

// Chooses tile_x and tile_y, where they are 0.
void hc_shape_cpu_tiles(hc_tiling *tiling, const hc_device_settings *settings);

// Cuts a row of blocks, with so many wet levels each, into the runs that cost least. A run goes
// down to its deepest block. The run that starts at block n ends before block end[n].
void hc_cut_into_runs(int blocks, const int *levels, int *end);

// Visits tiles that together hold all wet cells of the box, which is no larger than a CPU's tile.
typedef void hc_tile_visitor(hc_tile tile, void *context);
void hc_each_wet_tile(const hc_tiling *tiling, hc_box box, hc_tile_visitor *visit, void *context);
