// Lateral friction, wind stress and bottom drag, on one level of u and v. Each is a term of a
// phase, and sets the pair `out` to its tendencies, or adds them to it.
//
// Lateral friction treats each component as a scalar. On the sphere, that leaves out the metric
// terms of the vector Laplacian.
#pragma once

#include "physics/terms/coriolis.h"

// The difference from a velocity q to a neighbour beyond a wall that runs alongside it. The wall
// exerts no stress (free slip), or has a zero half a cell away (no slip).
HC_INLINE hc_real hc_wall_shear(const hc_ocean *a, hc_real q) {
    const hc_real wall_factor = a->physics.walls == HC_NO_SLIP ? -2 : 0;
    return wall_factor * q;
}

// The differences of `q` from a face to its four neighbours. At a wall ahead the velocity is truly
// zero.
HC_INLINE hc_sides hc_shears(bool coast, hc_axis axis, hc_tile tile, const hc_ocean *a, int k,
                             hc_point p, const hc_real *q, ptrdiff_t pitch) {
    return hc_at_walls(coast, hc_across(axis), hc_differences(q, pitch), hc_wall_shear(a, q[0]), k,
                       hc_component_on(axis, a).floor.levels + p.c, tile.pitch);
}

// nu laplacian(u), and zero on dry faces.
HC_INLINE hc_real hc_viscous_laplacian(bool coast, hc_axis axis, hc_tile tile, const hc_ocean *a,
                                       int k, hc_point p, hc_real nu) {
    const hc_component own = hc_component_on(axis, a);
    const hc_sides shears =
        hc_shears(coast, axis, tile, a, k, p, own.now + k * tile.plane + p.c, tile.pitch);
    return hc_only(hc_wet(coast, k, own.floor.levels[p.c]),
                   nu * hc_laplacian(shears, hc_face_laplace(axis, &a->mesh, p.j)));
}

HC_INLINE void hc_laplacian_friction(bool coast, hc_tile part, const hc_ocean *a, int k,
                                     hc_private out[2]) {
    HC_TERM (p, part)
        HC_BOTH (axis)
            hc_own(out[axis], p) =
                hc_viscous_laplacian(coast, axis, part, a, k, p, a->physics.viscosity);
}

// Biharmonic friction is -nu laplacian(laplacian(u)). The inner part needs an earlier phase, and
// two planes with a rim of one.
HC_INLINE void hc_inner_laplacian(bool coast, hc_tile part, const hc_ocean *a, int k,
                                  hc_real *const inner[2]) {
    HC_TERM (p, hc_rim(part, 1))
        HC_BOTH (axis)
            inner[axis][p.s] =
                hc_viscous_laplacian(coast, axis, part, a, k, p, -a->physics.viscosity);
}

HC_INLINE void hc_biharmonic_friction(bool coast, hc_tile part, const hc_ocean *a, int k,
                                      hc_real *const inner[2], hc_private out[2]) {
    HC_TERM (p, part)
        HC_BOTH (axis)
            hc_own(out[axis], p) =
                hc_laplacian(hc_shears(coast, axis, part, a, k, p, inner[axis] + p.s, HC_ROW),
                             hc_face_laplace(axis, &a->mesh, p.j));
}

// dv/dx - du/dy, into a plane with a rim of two. It reaches further than a term may.
HC_INLINE void hc_vorticity(hc_tile tile, const hc_ocean *a, int k, hc_real *vorticity) {
    const hc_mesh *mesh = &a->mesh;
    const hc_real *u = a->u.now + k * tile.plane, *v = a->v.now + k * tile.plane;
    HC_EACH (p, hc_grow(tile, 1, 2, 1, 2)) { // at south-west corners; zero on a coast
        const hc_row *row = mesh->row + p.j;
        const hc_real circulation = (v[p.c] - v[p.c - 1]) * mesh->dy -
                                    (u[p.c] * row->dx - u[p.c - tile.pitch] * row[-1].dx);
        const hc_real levels = hc_min(a->u.floor.levels[p.c], a->u.floor.levels[p.c - tile.pitch]);
        vorticity[p.s] = hc_only(hc_wet(true, k, levels), circulation * row->per_area_v);
    }
}

// Leith (1996): nu = (C size / pi)^3 |grad vorticity|, with the size the root of the cell's area.
// It is capped at a stable value, and also computed on one ring.
HC_INLINE void hc_leith_viscosity(hc_tile part, const hc_ocean *a, const hc_real *vorticity,
                                  hc_real *viscosity) {
    const hc_mesh *mesh = &a->mesh;
    const hc_real c = a->physics.leith * HC_R(1 / HC_PI);
    HC_TERM (p, hc_rim(part, 1)) {
        const hc_row *row = mesh->row + p.j;
        const hc_real *z = vorticity + p.s, area = row->dx * mesh->dy;
        // The gradient at the centre comes from the differences along the two diagonals.
        const hc_real to_north_east = z[HC_ROW + 1] - z[0], to_south_east = z[1] - z[HC_ROW];
        const hc_real x = hc_mean(to_north_east, to_south_east) * (row->per_dx * area);
        const hc_real y = hc_mean(to_north_east, -to_south_east) * (mesh->per_dy * area);
        const hc_real leith = c * c * c * hc_sqrt(area * hc_fma(x, x, y * y));
        const hc_real cap =
            HC_R(0.1) / (a->dt * (row->laplace.east_west + mesh->per_dy * mesh->per_dy));
        viscosity[p.s] = hc_max(a->physics.viscosity, hc_min(a->physics.viscosity + leith, cap));
    }
}

// div(nu grad u), with nu given at cell centres.
HC_INLINE void hc_leith_friction(bool coast, hc_tile part, const hc_ocean *a, int k,
                                 const hc_real *viscosity, hc_private out[2]) {
    HC_TERM (p, part)
        HC_BOTH (axis) {
            const hc_real *q = hc_component_on(axis, a).now + k * part.plane;
            const ptrdiff_t along = hc_stride(axis, HC_ROW),
                            across = hc_stride(hc_across(axis), HC_ROW);
            const hc_real *nu = viscosity + p.s, here = hc_mean_behind(nu, along);
            const hc_real left = hc_mean(here, hc_mean_behind(nu - across, along));
            const hc_real right = hc_mean(here, hc_mean_behind(nu + across, along));
            const hc_sides round_u = {nu[-along], nu[0], left, right};
            const hc_sides round_v = {left, right, nu[-along], nu[0]};
            const hc_sides shears = hc_shears(coast, axis, part, a, k, p, q + p.c, part.pitch);
            hc_own(out[axis], p) =
                hc_laplacian(hc_weighted(shears, axis == HC_X ? round_u : round_v),
                             hc_face_laplace(axis, &a->mesh, p.j));
        }
}

// tau / (rho0 dz), on the top level.
HC_INLINE void hc_add_wind_stress(hc_tile part, const hc_ocean *a, hc_private out[2]) {
    const hc_real per_mass = a->mesh.level[0].per_dz / a->physics.rho0;
    HC_TERM (p, part)
        HC_BOTH (axis) {
            const hc_component own = hc_component_on(axis, a);
            hc_own(out[axis], p) += own.wind_stress[p.c] * per_mass * own.per_zstar[p.c];
        }
}

// -(r + Cd |U|) u / dz, where level k is the lowest wet one.
HC_INLINE void hc_add_bottom_drag(hc_tile part, const hc_ocean *a, int k, hc_private out[2]) {
    const hc_real *u = a->u.now + k * part.plane, *v = a->v.now + k * part.plane;
    const hc_real per_dz = a->mesh.level[k].per_dz;
    HC_TERM (p, part)
        HC_BOTH (axis) {
            const hc_component own = hc_component_on(axis, a);
            const hc_real along = axis == HC_X ? u[p.c] : v[p.c];
            const hc_real across =
                axis == HC_X ? hc_v_at_u(v + p.c, part.pitch) : hc_u_at_v(u + p.c, part.pitch);
            const hc_real speed = hc_sqrt(hc_fma(along, along, across * across));
            const hc_real rate = hc_fma(a->physics.quadratic_drag, speed, a->physics.linear_drag);
            hc_own(out[axis], p) -= hc_only(!hc_wet(true, k + 1, own.floor.levels[p.c]),
                                            rate * along * per_dz * own.per_zstar[p.c]);
        }
}
