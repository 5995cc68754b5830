// Lays the kernels' tiles over a whole map once, and keeps their work in a summed-area table. A
// subdomain's own tiles start at its corner instead, which changes its load by a few percent.
#include "grid/load.h"

#include "grid/cpu_tiles.h"
#include "memory/arena.h"

#include <stdlib.h>

// A row that ends in a part of a vector costs as much as so many more cells.
enum { RAGGED_ROW_COST = 7 };

hc_load_map hc_load_map_create(int nx, int ny, hc_load_costs costs) {
    hc_load_map map = {costs, hc_pieces(nx, HC_ACTIVE_X), hc_pieces(ny, HC_ACTIVE_Y)};
    map.levels = hc_allocate((size_t)map.columns * map.rows, sizeof *map.levels);
    return map;
}

void hc_load_map_destroy(hc_load_map *map) {
    free(map->levels);
    free(map->sum);
}

static int16_t *block_at(const hc_load_map *map, int column, int row) {
    return &map->levels[(ptrdiff_t)row * map->columns + column];
}

static double *corner_at(const hc_load_map *map, int column, int row) {
    return &map->sum[(ptrdiff_t)row * (map->columns + 1) + column];
}

void hc_load_map_add(hc_load_map *map, hc_box box, const int *wet_levels) {
    for (int j = box.y; j < box.y + box.ny; j++)
        for (int i = box.x; i < box.x + box.nx; i++) {
            int16_t *block = block_at(map, i / HC_ACTIVE_X, j / HC_ACTIVE_Y);
            *block = (int16_t)hc_imax(*block, *wet_levels++);
        }
}

// These two give the work on one column of each block in a row.

// The start of the whole row is left to hc_load_of, since every subdomain has its own.
static void visits_on_cpu(const hc_load_map *map, int row, double *work) {
    const int across = hc_pieces(map->columns, HC_CPU_TILE_X / HC_ACTIVE_X);
    const int width = hc_pieces(map->columns, across);
    for (int first = 0; first < map->columns; first += width) {
        const int blocks = hc_imin(width, map->columns - first);
        int levels[HC_BLOCKS_ACROSS], end[HC_BLOCKS_ACROSS];
        for (int n = 0; n < blocks; n++)
            levels[n] = *block_at(map, first + n, row);
        hc_cut_into_runs(blocks, levels, end);
        for (int run = 0; run < blocks; run = end[run]) {
            const double start = run > 0 ? HC_ROW_START_COST : 0;
            int deepest = 0;
            for (int n = run; n < end[run]; n++)
                deepest = hc_imax(deepest, levels[n]);
            for (int n = run; n < end[run]; n++)
                work[first + n] = deepest * (1 + start / (HC_ACTIVE_X * (end[run] - run)));
        }
    }
}

static void visits_on_device(const hc_load_map *map, int row, double *work) {
    const int wide = hc_pieces(HC_GPU_TILE_X, HC_ACTIVE_X);
    const int tall = hc_pieces(HC_GPU_TILE_Y, HC_ACTIVE_Y);
    for (int column = 0; column < map->columns; column++) {
        const hc_box tile =
            hc_box_overlap((hc_box){column / wide * wide, row / tall * tall, wide, tall},
                           (hc_box){0, 0, map->columns, map->rows});
        int deepest = 0;
        for (int j = tile.y; j < tile.y + tile.ny; j++)
            for (int i = tile.x; i < tile.x + tile.nx; i++)
                deepest = hc_imax(deepest, *block_at(map, i, j));
        work[column] = deepest;
    }
}

void hc_load_map_sum(hc_load_map *map) {
    map->sum = hc_allocate((size_t)(map->columns + 1) * (map->rows + 1), sizeof *map->sum);
    double *work = hc_allocate(map->columns, sizeof *work);
    for (int row = 0; row < map->rows; row++) {
        (map->costs.on_device ? visits_on_device : visits_on_cpu)(map, row, work);
        double in_row = 0;
        for (int column = 0; column < map->columns; column++) {
            in_row += work[column] * (HC_ACTIVE_X * HC_ACTIVE_Y);
            *corner_at(map, column + 1, row + 1) = *corner_at(map, column + 1, row) + in_row;
        }
    }
    free(work);
}

// The load is even within a block, so bilinear interpolation is exact.
static double south_west_of(const hc_load_map *map, int i, int j) {
    const int column = hc_imin(i / HC_ACTIVE_X, map->columns - 1);
    const int row = hc_imin(j / HC_ACTIVE_Y, map->rows - 1);
    const double x = (double)i / HC_ACTIVE_X - column, y = (double)j / HC_ACTIVE_Y - row;
    const double *south = corner_at(map, column, row), *north = corner_at(map, column, row + 1);
    return (1 - y) * ((1 - x) * south[0] + x * south[1]) + y * ((1 - x) * north[0] + x * north[1]);
}

int hc_load_alignment(const hc_load_costs *costs, bool along_x) {
    if (costs->on_device)
        return along_x ? HC_GPU_TILE_X : HC_GPU_TILE_Y;
    return along_x ? HC_ACTIVE_X : 1;
}

// The columns that the box costs as much as. A GPU gives a whole block of threads to a part of a
// tile.
static double padded_columns(const hc_load_costs *costs, hc_box box) {
    if (costs->on_device)
        return (double)hc_pieces(box.nx, HC_GPU_TILE_X) * hc_pieces(box.ny, HC_GPU_TILE_Y) *
               (HC_GPU_TILE_X * HC_GPU_TILE_Y);
    return (double)(box.nx + HC_ROW_START_COST + (box.nx % HC_ACTIVE_X ? RAGGED_ROW_COST : 0)) *
           box.ny;
}

double hc_load_of(const hc_load_map *map, hc_box box) {
    const int east = box.x + box.nx, north = box.y + box.ny;
    const double visits = south_west_of(map, east, north) - south_west_of(map, box.x, north) -
                          south_west_of(map, east, box.y) + south_west_of(map, box.x, box.y);
    const double per_column = visits / (double)hc_box_cells(box) + map->costs.column;
    return per_column * padded_columns(&map->costs, box) + map->costs.edge * 2 * (box.nx + box.ny);
}
