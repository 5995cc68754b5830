// Masks and small operators of the C grid.
//
// A pointer argument points at the value in the point itself, so q[-1] is its western neighbour and
// q[pitch] its northern one. Arguments such as `coast` and `axis` are constants where a function is
// inlined, so each use compiles to a loop without a test in it.
#pragma once

#include "grid/grid.h"
#include "grid/kernel.h"

typedef enum { HC_X, HC_Y } hc_axis;

HC_INLINE hc_axis hc_across(hc_axis axis) {
    return axis == HC_X ? HC_Y : HC_X;
}

// From a point to the next along an axis, in an array whose rows are `pitch` apart.
HC_INLINE ptrdiff_t hc_step(hc_axis axis, ptrdiff_t pitch) {
    return axis == HC_X ? 1 : pitch;
}

HC_INLINE hc_point hc_ahead(hc_tile tile, hc_axis axis, hc_point p) {
    const hc_point next = {p.i + (axis == HC_X), p.j + (axis == HC_Y),
                           p.c + hc_step(axis, tile.pitch), p.s + (hc_index)hc_step(axis, HC_ROW)};
    return next;
}

// The tile's faces across an axis: one more than it has cells.
HC_INLINE hc_tile hc_faces(hc_tile tile, hc_axis axis) {
    return hc_grow(tile, 0, axis == HC_X, 0, axis == HC_Y);
}

// Whether level k of a column, or of a face, is wet. Away from any coast it is, without a look.
HC_INLINE bool hc_wet(bool coast, int k, hc_real levels) {
    return !coast || (hc_real)k < levels;
}

// Whether the tile or its rim has land at any level from the surface down to `deepest`.
HC_INLINE bool hc_coastal(hc_tile tile, const hc_mesh *mesh, int deepest) {
    return !HC_SPECIALISE || hc_imin(deepest, mesh->nz - 1) >= tile.open_levels;
}

// Calls function(coast, ...) with `coast` a constant. Both copies give the same bits at sea.
#define HC_BY_COAST(coast, function, ...)                                                          \
    ((coast) ? function(true, __VA_ARGS__) : function(false, __VA_ARGS__))

// Level k of a 3-D field, or its lowest if there is no such level.
HC_INLINE const hc_real *hc_level_of(hc_tile tile, const hc_mesh *mesh, const hc_real *q, int k) {
    return q + hc_imin(k, mesh->nz - 1) * tile.plane;
}

// The mean of a value and the one behind it: from centres to faces.
HC_INLINE hc_real hc_mean_behind(const hc_real *q, ptrdiff_t step) {
    return hc_mean(q[-step], q[0]);
}

HC_INLINE hc_real hc_stretch(hc_real eta, hc_real per_depth) {
    return hc_fma(eta, per_depth, 1);
}

HC_INLINE hc_real hc_face_stretch(const hc_real *eta, const hc_real *per_depth, ptrdiff_t step) {
    return hc_mean(hc_stretch(eta[-step], per_depth[-step]), hc_stretch(eta[0], per_depth[0]));
}

// What leaves a cell through its four sides, from fluxes that include the faces' widths.
HC_INLINE hc_real hc_net_out(const hc_real *x, const hc_real *y, ptrdiff_t pitch) {
    return (x[1] - x[0]) + (y[pitch] - y[0]);
}

// The same from flows per unit width, in row j.
HC_INLINE hc_real hc_outflow(const hc_mesh *mesh, int j, const hc_real *u, const hc_real *v,
                             ptrdiff_t pitch) {
    return hc_fma(u[1] - u[0], mesh->dy,
                  v[pitch] * mesh->row[j + 1].dx_v - v[0] * mesh->row[j].dx_v);
}

// A number for each side of a point.
typedef struct {
    hc_real west, east, south, north;
} hc_sides;

// Each neighbour's value less the point's.
HC_INLINE hc_sides hc_differences(const hc_real *q, ptrdiff_t pitch) {
    const hc_sides d = {q[-1] - q[0], q[1] - q[0], q[-pitch] - q[0], q[pitch] - q[0]};
    return d;
}

// Puts `at_wall` on the sides, along one axis, where the neighbour is dry at level k.
HC_INLINE hc_sides hc_meet_walls(bool coast, hc_axis axis, hc_sides d, hc_real at_wall, int k,
                                 const hc_real *levels, ptrdiff_t pitch) {
    const bool along_x = coast && axis == HC_X, along_y = coast && axis == HC_Y;
    const hc_sides met = {hc_pick(hc_wet(along_x, k, levels[-1]), d.west, at_wall),
                          hc_pick(hc_wet(along_x, k, levels[1]), d.east, at_wall),
                          hc_pick(hc_wet(along_y, k, levels[-pitch]), d.south, at_wall),
                          hc_pick(hc_wet(along_y, k, levels[pitch]), d.north, at_wall)};
    return met;
}

HC_INLINE hc_sides hc_weighted(hc_sides d, hc_sides weight) {
    const hc_sides product = {d.west * weight.west, d.east * weight.east, d.south * weight.south,
                              d.north * weight.north};
    return product;
}

HC_INLINE hc_real hc_laplacian(hc_sides d, const hc_laplace *by) {
    return hc_fma(d.west + d.east, by->east_west, hc_fma(d.south, by->south, d.north * by->north));
}
