// A kernel takes every column of a tile down to the tile's deepest level. A CPU's tile is long
// enough to span a continent, so over an uneven floor it is cut into smaller ones.
#include "grid/cpu_tiles.h"

#include <limits.h>

// Tiles of equal width, in whole vectors, and as long as scratch planes allow. Long ones have
// fewer rows, so that the planes stay in the second-level cache. A few rows less may also let the
// threads have equal shares.
void hc_shape_cpu_tiles(hc_tiling *tiling, const hc_device_settings *settings) {
    int nx = 0, ny = 0;
    for (int n = 0; n < tiling->region.count; n++) {
        nx = hc_imax(nx, tiling->region.box[n].nx);
        ny = hc_imax(ny, tiling->region.box[n].ny);
    }
    if (tiling->tile_x == 0) {
        const int even = hc_pieces(hc_pieces(nx, hc_pieces(nx, HC_CPU_TILE_X)), 8) * 8;
        tiling->tile_x = settings->tile_x ? hc_imin(settings->tile_x, HC_CPU_TILE_X) : even;
    }
    int rows = tiling->tile_x > HC_CPU_TILE_X / 2 ? HC_CPU_TILE_Y / 2 : HC_CPU_TILE_Y;
    const int sharing = hc_pieces(settings->threads, hc_pieces(nx, tiling->tile_x));
    if (sharing > 1)
        rows = hc_imax(HC_ACTIVE_Y, hc_pieces(ny, hc_pieces(ny, rows * sharing) * sharing));
    if (tiling->tile_y == 0)
        tiling->tile_y = settings->tile_y ? hc_imin(settings->tile_y, HC_CPU_TILE_Y) : rows;
}

// Dynamic programming, from the east: least[n] is the cost of the best runs from block n on.
void hc_cut_into_runs(int blocks, const int *levels, int *end) {
    int least[HC_BLOCKS_ACROSS + 1];
    least[blocks] = 0;
    for (int first = blocks - 1; first >= 0; first--) {
        least[first] = INT_MAX;
        for (int next = first + 1, deepest = 0; next <= blocks; next++) {
            deepest = hc_imax(deepest, levels[next - 1]);
            const int cost =
                deepest * (HC_ROW_START_COST + (next - first) * HC_ACTIVE_X) + least[next];
            if (cost <= least[first]) {
                least[first] = cost;
                end[first] = next;
            }
        }
    }
}

// The part of a box that lies in so many columns of the active-cell map, from its n-th on.
static hc_box in_blocks(hc_box box, int n, int count) {
    const int x = (box.x / HC_ACTIVE_X + n) * HC_ACTIVE_X;
    return hc_box_overlap(box, (hc_box){x, box.y, count * HC_ACTIVE_X, box.ny});
}

static bool is_level(const hc_tiling *tiling, hc_tile tile) {
    const hc_active_map *map = &tiling->active;
    const hc_box box = tile.box;
    for (int j = box.y / HC_ACTIVE_Y; j * HC_ACTIVE_Y < box.y + box.ny; j++)
        for (int i = box.x / HC_ACTIVE_X; i * HC_ACTIVE_X < box.x + box.nx; i++)
            if (map->block[(ptrdiff_t)j * map->columns + i].deepest != tile.levels)
                return false;
    return true;
}

// Where the band that starts at row y ends. A band is a row of blocks. A single row of cells joins
// its neighbour, because its rim would cost more than it saves.
static int end_of_band(hc_box box, int y) {
    const int end = ((y + 1) / HC_ACTIVE_Y + 1) * HC_ACTIVE_Y, north = box.y + box.ny;
    return end + 1 >= north ? north : end;
}

static void visit_band(const hc_tiling *tiling, hc_box band, hc_tile_visitor *visit,
                       void *context) {
    const int blocks = hc_pieces(band.x % HC_ACTIVE_X + band.nx, HC_ACTIVE_X);
    int levels[HC_BLOCKS_ACROSS], end[HC_BLOCKS_ACROSS];
    for (int n = 0; n < blocks; n++)
        levels[n] = hc_depth_range_of(tiling, in_blocks(band, n, 1)).deepest;
    hc_cut_into_runs(blocks, levels, end);
    for (int n = 0; n < blocks; n = end[n]) {
        const hc_tile tile = hc_tile_on(tiling, in_blocks(band, n, end[n] - n));
        if (tile.levels > 0)
            visit(tile, context);
    }
}

void hc_each_wet_tile(const hc_tiling *tiling, hc_box box, hc_tile_visitor *visit, void *context) {
    const hc_tile whole = hc_tile_on(tiling, box);
    if (whole.levels == 0)
        return;
    if (!tiling->active.block || !tiling->active.skip_land || is_level(tiling, whole)) {
        visit(whole, context);
        return;
    }
    for (int y = box.y; y < box.y + box.ny; y = end_of_band(box, y))
        visit_band(tiling, (hc_box){box.x, y, box.nx, end_of_band(box, y) - y}, visit, context);
}
