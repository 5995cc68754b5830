// The load of a subdomain: the work of one step on it, over a given sea floor. It counts the cells
// that the kernels' tiles visit, wet or not, the 2-D work and the halos. Its unit is the work on
// one cell.
#pragma once

#include "grid/partition.h"

typedef struct {
    bool on_device; // which has other tiles than the CPU
    double column;  // the work on each column, land included
    double edge;    // that of the halo beside one column
} hc_load_costs;

// The sea floor in blocks of HC_ACTIVE_X by HC_ACTIVE_Y columns.
typedef struct {
    hc_load_costs costs;
    int columns, rows; // of blocks
    int16_t *levels;   // [row][column]: the most wet levels in each block
    double *sum;       // [rows + 1][columns + 1]: the load south and west of each corner
} hc_load_map;

// Make a map of land for nx by ny columns, add the sea floor, and then sum it up.
hc_load_map hc_load_map_create(int nx, int ny, hc_load_costs costs);
void hc_load_map_add(hc_load_map *map, hc_box box, const int *wet_levels); // [box.ny][box.nx]
void hc_load_map_sum(hc_load_map *map);
void hc_load_map_destroy(hc_load_map *map);

// The load of a subdomain with these columns. It takes the same short time for any box.
double hc_load_of(const hc_load_map *map, hc_box box);

// Subdomains whose widths are multiples of this, along x or y, have no part of a vector or a tile
// to spare.
int hc_load_alignment(const hc_load_costs *costs, bool along_x);

// Moves the cuts whose widths the request does not give, to lighten the heaviest subdomain. If the
// request gives nothing, cuts in x may be traded for cuts in y. The partition stays as it is unless
// the gain is clear. Returns whether it changed. See grid/balance.c.
bool hc_balance(hc_partition *partition, const hc_partition_request *request, int halo,
                const hc_load_map *map);
