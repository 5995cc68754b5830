// Masks and small operators of the C grid.
//
// A pointer argument points at the value in the point itself, so q[-1] is its western neighbour and
// q[pitch] its northern one. Along an axis, "behind" is west or south, and "ahead" east or north.
// Arguments such as `coast` and `axis` are constants once a function is inlined, and cost no test.
#pragma once

#include "grid/phase.h"
#include "physics/kernels/kernels.h"

typedef int hc_axis; // HC_BOTH (axis) takes u and v as a pair
enum { HC_X, HC_Y };

HC_INLINE hc_axis hc_across(hc_axis axis) {
    return axis == HC_X ? HC_Y : HC_X;
}

// From a point to the next along an axis, in an array whose rows are `pitch` apart.
HC_INLINE ptrdiff_t hc_stride(hc_axis axis, ptrdiff_t pitch) {
    return axis == HC_X ? 1 : pitch;
}

// The point n cells ahead of p, or behind it if n is negative.
HC_INLINE hc_point hc_neighbour(hc_tile tile, hc_axis axis, hc_point p, int n) {
    const hc_point next = {p.i + n * (axis == HC_X), p.j + n * (axis == HC_Y),
                           p.c + n * hc_stride(axis, tile.pitch),
                           p.s + n * (hc_index)hc_stride(axis, HC_ROW)};
    return next;
}

// The tile's faces across an axis: one more than it has cells.
HC_INLINE hc_tile hc_faces(hc_tile tile, hc_axis axis) {
    return hc_grow(tile, 0, axis == HC_X, 0, axis == HC_Y);
}

// These choose what belongs to the faces across one axis, so that one formula serves u and v.
HC_INLINE hc_component hc_component_on(hc_axis axis, const hc_ocean *a) {
    return axis == HC_X ? a->u : a->v;
}

// The length of a face in row j, m.
HC_INLINE hc_real hc_face_width(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->dy : mesh->row[j].dx_v;
}

// One over the distance between the centres on either side of the face.
HC_INLINE hc_real hc_face_per_spacing(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->row[j].per_dx : mesh->per_dy;
}

HC_INLINE hc_real hc_face_per_area(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->row[j].per_area : mesh->row[j].per_area_v;
}

HC_INLINE const hc_laplace *hc_face_laplace(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? &mesh->row[j].laplace : &mesh->row[j].laplace_v;
}

// Whether level k of a column, or of a face, is wet. With no `coast` near, `levels` is not read.
HC_INLINE bool hc_wet(bool coast, int k, hc_real levels) {
    return !coast || (hc_real)k < levels;
}

// Whether the tile or its rim has land at any level from the surface down to `deepest`.
HC_INLINE bool hc_coastal(hc_tile tile, int nz, int deepest) {
    return !HC_SPECIALISE || hc_imin(deepest, nz - 1) >= tile.open_levels;
}

// Calls function(flag, ...) with `flag` as a constant, such as `coast`: one copy has no masks.
#define HC_BY_FLAG(flag, function, ...)                                                            \
    ((flag) ? function(true, __VA_ARGS__) : function(false, __VA_ARGS__))

// The mean of a value and the one behind it: from centres to faces.
HC_INLINE hc_real hc_mean_behind(const hc_real *q, ptrdiff_t stride) {
    return hc_mean(q[-stride], q[0]);
}

// The thickness at rest of the water that belongs to the top face of level k.
HC_INLINE hc_real hc_dz_w(const hc_mesh *mesh, int k) {
    return hc_mean(k > 0 ? mesh->level[k - 1].dz : 0, mesh->level[k].dz);
}

HC_INLINE hc_real hc_per_dz_w(const hc_mesh *mesh, int k) {
    return k > 0 ? mesh->level[k].per_dz_w : 2 * mesh->level[0].per_dz;
}

// The z* factor 1 + eta / depth: a level's thickness over its thickness at rest.
HC_INLINE hc_real hc_zstar(hc_real eta, hc_real per_depth) {
    return hc_fma(eta, per_depth, 1);
}

HC_INLINE hc_real hc_face_zstar(const hc_real *eta, const hc_real *per_depth, ptrdiff_t stride) {
    return hc_mean(hc_zstar(eta[-stride], per_depth[-stride]), hc_zstar(eta[0], per_depth[0]));
}

// What leaves a cell through its four sides, from fluxes that include the faces' widths.
HC_INLINE hc_real hc_net_outflow(const hc_real *x, const hc_real *y, ptrdiff_t pitch) {
    return (x[1] - x[0]) + (y[pitch] - y[0]);
}

// area (du/dx + dv/dy) for a cell in row j: the same, from fluxes per unit width.
HC_INLINE hc_real hc_area_divergence(const hc_mesh *mesh, int j, const hc_real *u, const hc_real *v,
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
HC_INLINE hc_sides hc_at_walls(bool coast, hc_axis axis, hc_sides d, hc_real at_wall, int k,
                               const hc_real *levels, ptrdiff_t pitch) {
    const bool along_x = coast && axis == HC_X, along_y = coast && axis == HC_Y;
    const hc_sides masked = {hc_pick(hc_wet(along_x, k, levels[-1]), d.west, at_wall),
                             hc_pick(hc_wet(along_x, k, levels[1]), d.east, at_wall),
                             hc_pick(hc_wet(along_y, k, levels[-pitch]), d.south, at_wall),
                             hc_pick(hc_wet(along_y, k, levels[pitch]), d.north, at_wall)};
    return masked;
}

// The differences of `q` from the middle of a column, with `at_wall` for each dry neighbour.
HC_INLINE hc_sides hc_wet_differences(hc_tile tile, const hc_ocean *a, int k, hc_point p,
                                      const hc_real *q, ptrdiff_t pitch, hc_real at_wall) {
    const hc_real *levels = a->mesh.cell.levels + p.c;
    const hc_sides d =
        hc_at_walls(true, HC_X, hc_differences(q, pitch), at_wall, k, levels, tile.pitch);
    return hc_at_walls(true, HC_Y, d, at_wall, k, levels, tile.pitch);
}

HC_INLINE hc_sides hc_weighted(hc_sides d, hc_sides weight) {
    const hc_sides product = {d.west * weight.west, d.east * weight.east, d.south * weight.south,
                              d.north * weight.north};
    return product;
}

// d2q/dx2 + d2q/dy2, from the differences of q.
HC_INLINE hc_real hc_laplacian(hc_sides d, const hc_laplace *by) {
    return hc_fma(d.west + d.east, by->east_west, hc_fma(d.south, by->south, d.north * by->north));
}
