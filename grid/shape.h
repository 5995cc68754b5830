// The global grid: its size, spacing and rotation, before it is shared out among ranks.
//
// Index i runs east, j north and k down from the surface. u lives on a cell's west face, v on its
// south face and w on its top face.
#pragma once

#include <stdbool.h>

typedef enum { HC_PERIODIC_NONE, HC_PERIODIC_X, HC_PERIODIC_Y, HC_PERIODIC_XY } hc_periodic;
typedef enum { HC_CARTESIAN, HC_SPHERE } hc_geometry;

enum { HC_MAX_LISTED_LEVELS = 256 };

typedef struct {
    int count;
    double item[HC_MAX_LISTED_LEVELS];
} hc_real_list;

typedef struct {
    int nx, ny, nz;
    hc_periodic periodic; // a set of bits: test with `periodic & HC_PERIODIC_X`
    hc_geometry geometry;
    double depth;      // m, of a full column
    double stretch;    // thickness of the lowest level over that of the highest; 1 for even levels
    bool active_cells; // skip land

    // A Cartesian grid, with f = f0 + beta y, y from the southern edge.
    double dx, dy, f0, beta;

    // A latitude-longitude grid, with f = 2 rotation sin(latitude).
    double south, north, west, longitudes; // degrees: three edges, and the width
    double radius, rotation;               // m, 1/s

    // If this lists the thicknesses in m, from the top, they take the place of `stretch`.
    hc_real_list levels;
    double listed_top[HC_MAX_LISTED_LEVELS + 2]; // see hc_shape_follow_levels
} hc_shape;

// Sets nz, depth and the depths of the faces from a list of levels that is not empty.
void hc_shape_follow_levels(hc_shape *shape);

// In these, i, j and k count faces: cell n lies between n and n + 1, with its centre at n + 0.5.
double hc_shape_x(const hc_shape *shape, double i);  // m from the western edge, or degrees east
double hc_shape_y(const hc_shape *shape, double j);  // m from the southern edge, or degrees north
double hc_shape_dx(const hc_shape *shape, double j); // m
double hc_shape_dy(const hc_shape *shape);           // m
double hc_shape_coriolis(const hc_shape *shape, double j);
double hc_shape_curvature(const hc_shape *shape, double j); // tan(latitude) / radius, or 0

// At rest, in m: the depth of level k's top face (k up to nz), its thickness, its centre's depth.
double hc_shape_top(const hc_shape *shape, int k);
double hc_shape_dz(const hc_shape *shape, int k);
double hc_shape_centre(const hc_shape *shape, int k);

// How many levels have their centre above a sea floor at this depth.
int hc_shape_wet_levels(const hc_shape *shape, double depth);

// The greatest 1 / dx^2 + 1 / dy^2 of any row, leaving out an axis of one cell. Every limit on the
// time step scales with it.
double hc_shape_inverse_spacing_squared(const hc_shape *shape);
