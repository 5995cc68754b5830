// One rank's part of the grid: its layout, spacings and land, in the form that kernels read.
#pragma once

#include "grid/launch.h"
#include "grid/shape.h"

enum { HC_ROW_RIM = 64 }; // the table of rows reaches this far into the halo

// What a Laplacian multiplies the differences to its four neighbours by, in 1/m2.
typedef struct {
    hc_real east_west, south, north;
} hc_laplace;

// Spacings in m along one row. Those ending in _v belong to the row's south faces.
typedef struct {
    hc_real dx, per_dx, per_area; // per_area is 1 / (dx dy)
    hc_real dx_v, per_dx_v, per_area_v;
    hc_real f;                      // the Coriolis parameter, 1/s
    hc_real f_south, f_north;       // of the rows on each side of the south face, times dx / dx_v
    hc_real curvature, curvature_v; // tan(latitude) / radius
    hc_laplace laplace, laplace_v;
} hc_row;

// Sizes in m of one level at rest.
typedef struct {
    hc_real dz, per_dz;
    hc_real depth;    // of its centre
    hc_real per_dz_w; // 1 / the distance to the centre above, across the top face; 0 at the surface
} hc_level;

// The sea floor, as 2-D arrays with halos. Cell (i, j, k) is wet if k < levels, and that is the
// only mask there is: beyond a wall, levels is 0. A face has the lesser count of its two cells. The
// counts are reals so that a vector of them is as long as a vector of values.
typedef struct {
    const hc_real *levels, *depth, *per_depth; // depth sums the wet levels; per_depth is 0 on land
} hc_floor;

// What kernels take by value. Every pointer is to the memory where kernels run.
typedef struct {
    int nz;
    hc_real dy, per_dy;
    const hc_row *row;     // [-HC_ROW_RIM, ny + HC_ROW_RIM)
    const hc_level *level; // [0, nz]
    hc_floor cell, u, v;   // at centres, west faces and south faces
} hc_mesh;

typedef struct {
    hc_shape shape;
    hc_device *device;
    hc_box place; // in the global grid
    hc_box own;   // the same cells in local indices: {0, 0, nx, ny}
    hc_layout layout;
    hc_mesh mesh;
    int *wet_levels; // on the host, [ny][nx] without halo
    int64_t wet_cells;

    hc_field floor; // the arrays of the mesh
    hc_active_map active;
    void *tables; // the mesh's rows and levels, and the active-cell map
} hc_grid;

enum { HC_FLOOR_ARRAYS = 9 };

// `wet_levels` is a 2-D host field of HC_INT32 with its halo filled in. The grid takes its layout.
void hc_grid_create(hc_grid *grid, hc_device *device, const hc_shape *shape, hc_box place,
                    const hc_field *wet_levels);
void hc_grid_destroy(hc_grid *grid);

// The own cells and `rings` more on every side, but none beyond a wall.
hc_box hc_grid_reach(const hc_grid *grid, int rings);

// A launch on the compute stream over all own cells and levels, leaving out land.
hc_launch hc_grid_launch(const hc_grid *grid);

// A launch on the compute stream over a box of 2-D fields, land included.
hc_launch hc_grid_launch_2d(const hc_grid *grid, hc_box box);
