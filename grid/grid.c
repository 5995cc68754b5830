// Builds one rank's mesh: the tables of rows and levels, the sea floor and the active-cell map.
#include "grid/grid.h"

#include <limits.h>
#include <stdlib.h>

// The global row that a row of the halo stands for. Beyond a wall any finite spacing will do.
static int global_row(const hc_shape *shape, int j, int last) {
    return shape->periodic & HC_PERIODIC_Y ? hc_wrap(j, shape->ny) : hc_imax(0, hc_imin(j, last));
}

static hc_row row_at(const hc_shape *shape, int j) {
    const double centre = global_row(shape, j, shape->ny - 1) + 0.5;
    const double centre_south = global_row(shape, j - 1, shape->ny - 1) + 0.5;
    const double face = global_row(shape, j, shape->ny);
    const double dy = hc_shape_dy(shape), dx = hc_shape_dx(shape, centre);
    const double dx_south = hc_shape_dx(shape, centre_south), dx_v = hc_shape_dx(shape, face);
    const double dx_v_north = hc_shape_dx(shape, global_row(shape, j + 1, shape->ny));
    return (hc_row){
        .dx = HC_R(dx),
        .per_dx = HC_R(1 / dx),
        .per_area = HC_R(1 / (dx * dy)),
        .dx_v = HC_R(dx_v),
        .per_dx_v = HC_R(1 / dx_v),
        .per_area_v = HC_R(1 / (dx_v * dy)),
        .f = HC_R(hc_shape_coriolis(shape, centre)),
        .f_south = HC_R(hc_shape_coriolis(shape, centre_south) * (dx_south / dx_v)),
        .f_north = HC_R(hc_shape_coriolis(shape, centre) * (dx / dx_v)),
        .curvature = HC_R(hc_shape_curvature(shape, centre)),
        .curvature_v = HC_R(hc_shape_curvature(shape, face)),
        .laplace = {HC_R(1 / (dx * dx)), HC_R(dx_v / dx / (dy * dy)),
                    HC_R(dx_v_north / dx / (dy * dy))},
        .laplace_v = {HC_R(1 / (dx_v * dx_v)), HC_R(dx_south / dx_v / (dy * dy)),
                      HC_R(dx / dx_v / (dy * dy))},
    };
}

static hc_level level_at(const hc_shape *shape, int k) {
    const double dz = hc_shape_dz(shape, k);
    const double per_dz_w = k > 0 ? 2 / (dz + hc_shape_dz(shape, k - 1)) : 0;
    return (hc_level){HC_R(dz), HC_R(1 / dz), HC_R(hc_shape_centre(shape, k)), HC_R(per_dz_w)};
}

// Cells outside the halo count as land.
static int levels_at(const hc_field *wet, int i, int j) {
    const hc_layout *layout = &wet->layout;
    if (i < -layout->halo || j < -layout->halo)
        return 0;
    return ((const int32_t *)wet->data)[j * layout->pitch + i];
}

static hc_depth_range range_in(const hc_field *wet, hc_box box) {
    hc_depth_range range = {0, INT_MAX};
    for (int j = box.y; j < box.y + box.ny; j++)
        for (int i = box.x; i < box.x + box.nx; i++) {
            range.deepest = hc_imax(range.deepest, levels_at(wet, i, j));
            range.shallowest = hc_imin(range.shallowest, levels_at(wet, i, j));
        }
    return range;
}

// No stencil reads a cell further away than the halo is wide.
static hc_depth_range block_at(const hc_grid *grid, const hc_field *wet, int column, int row) {
    const hc_box full = {column * HC_ACTIVE_X, row * HC_ACTIVE_Y, HC_ACTIVE_X, HC_ACTIVE_Y};
    const hc_box block = hc_box_overlap(full, grid->own);
    const int halo = grid->layout.halo;
    const hc_box seen = hc_box_grow(block, halo, halo, halo, halo);
    return (hc_depth_range){range_in(wet, block).deepest, range_in(wet, seen).shallowest};
}

// The three tables share one block, which is filled on the host and copied in one go.
static void create_tables(hc_grid *grid, const hc_field *wet) {
    const int row_count = grid->own.ny + 2 * HC_ROW_RIM, nz = grid->shape.nz;
    const int columns = hc_pieces(grid->own.nx, HC_ACTIVE_X);
    const size_t blocks = (size_t)columns * hc_pieces(grid->own.ny, HC_ACTIVE_Y);
    const size_t levels_start = row_count * sizeof(hc_row);
    const size_t map_start = levels_start + (nz + 1) * sizeof(hc_level);
    const size_t bytes = map_start + blocks * sizeof(hc_depth_range);

    hc_arena *pinned = hc_device_arena(grid->device, HC_SPACE_PINNED);
    char *host = hc_arena_take(pinned, bytes);
    for (int n = 0; n < row_count; n++)
        ((hc_row *)host)[n] = row_at(&grid->shape, grid->place.y + n - HC_ROW_RIM);
    for (int k = 0; k <= nz; k++)
        ((hc_level *)(host + levels_start))[k] = level_at(&grid->shape, k);
    for (size_t n = 0; n < blocks; n++)
        ((hc_depth_range *)(host + map_start))[n] =
            block_at(grid, wet, (int)(n % columns), (int)(n / columns));

    char *tables = hc_arena_take(hc_device_arena(grid->device, HC_SPACE_DEVICE), bytes);
    hc_device_copy(grid->device, HC_STREAM_COMPUTE, tables, host, bytes);
    hc_stream_wait(grid->device, HC_STREAM_COMPUTE);
    hc_arena_give_back(pinned, host);

    grid->tables = tables;
    grid->mesh.row = (const hc_row *)tables + HC_ROW_RIM;
    grid->mesh.level = (const hc_level *)(tables + levels_start);
    grid->active = (hc_active_map){(const hc_depth_range *)(tables + map_start), columns,
                                   grid->shape.active_cells};
}

// The floor under centres, or under the faces towards the cell (di, dj) behind.
static hc_floor create_floor(hc_grid *grid, const hc_field *wet, int first, int di, int dj) {
    const int halo = grid->layout.halo;
    const size_t cells = (size_t)(grid->own.nx + 2 * halo) * (grid->own.ny + 2 * halo);
    hc_real *host = hc_allocate(3 * cells, sizeof *host), *next = host;
    for (int j = -halo; j < grid->own.ny + halo; j++)
        for (int i = -halo; i < grid->own.nx + halo; i++, next++) {
            const int levels = hc_imin(levels_at(wet, i, j), levels_at(wet, i - di, j - dj));
            const double depth = hc_shape_top(&grid->shape, levels);
            next[0] = HC_R(levels);
            next[cells] = HC_R(depth);
            next[2 * cells] = levels > 0 ? HC_R(1 / depth) : 0;
        }
    hc_field_upload(grid->device, &grid->floor, first, 3, halo, host);
    free(host);
    const hc_real *at = grid->floor.at + first * grid->layout.plane;
    return (hc_floor){at, at + grid->layout.plane, at + 2 * grid->layout.plane};
}

void hc_grid_create(hc_grid *grid, hc_device *device, const hc_shape *shape, hc_box place,
                    const hc_field *wet_levels) {
    const double dy = hc_shape_dy(shape);
    *grid = (hc_grid){.shape = *shape,
                      .device = device,
                      .place = place,
                      .own = {0, 0, place.nx, place.ny},
                      .layout = wet_levels->layout,
                      .mesh = {.nz = shape->nz, .dy = HC_R(dy), .per_dy = HC_R(1 / dy)}};
    grid->wet_levels = hc_field_read_level(device, wet_levels, 0);
    for (int64_t n = 0; n < hc_box_cells(place); n++)
        grid->wet_cells += grid->wet_levels[n];

    create_tables(grid, wet_levels);
    grid->floor = hc_field_create(device, "floor", grid->layout, 1, HC_FLOOR_ARRAYS);
    grid->mesh.cell = create_floor(grid, wet_levels, 0, 0, 0);
    grid->mesh.u = create_floor(grid, wet_levels, 3, 1, 0);
    grid->mesh.v = create_floor(grid, wet_levels, 6, 0, 1);
}

void hc_grid_destroy(hc_grid *grid) {
    hc_field_destroy(grid->device, &grid->floor);
    hc_arena_give_back(hc_device_arena(grid->device, HC_SPACE_DEVICE), grid->tables);
    free(grid->wet_levels);
}

hc_box hc_grid_reach(const hc_grid *grid, int rings) {
    const hc_shape *shape = &grid->shape;
    const int x = shape->periodic & HC_PERIODIC_X ? rings : 0;
    const int y = shape->periodic & HC_PERIODIC_Y ? rings : 0;
    const hc_box globe = {-grid->place.x, -grid->place.y, shape->nx, shape->ny};
    return hc_box_overlap(hc_box_grow(grid->own, rings, rings, rings, rings),
                          hc_box_grow(globe, x, x, y, y));
}

hc_launch hc_grid_launch(const hc_grid *grid) {
    hc_launch launch = hc_launch_on(grid->device, &grid->layout, grid->own, grid->shape.nz);
    launch.tiling.active = grid->active;
    return launch;
}

hc_launch hc_grid_launch_2d(const hc_grid *grid, hc_box box) {
    return hc_launch_on(grid->device, &grid->layout, box, 1);
}
