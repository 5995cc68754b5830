// Friction on one level of one velocity component: the lateral closures, the wind and the floor.
#pragma once

#include "physics/terms/coriolis.h"
#include "physics/terms/faces.h"

// The differences round a face of `q`, which is a field or a scratch plane. A wall ahead is a true
// zero of the velocity. One alongside exerts no stress, or else holds a zero half a cell away.
HC_INLINE hc_sides hc_shears(bool coast, hc_axis axis, hc_tile tile, const hc_ocean *a, int k,
                             hc_point p, const hc_real *q, ptrdiff_t pitch) {
    const hc_real grip = a->physics.walls == HC_NO_SLIP ? -2 : 0;
    return hc_meet_walls(coast, hc_across(axis), hc_differences(q, pitch), grip * q[0], k,
                         hc_arrays_on(axis, a).floor.levels + p.c, tile.pitch);
}

HC_INLINE const hc_laplace *hc_face_laplace(hc_axis axis, const hc_ocean *a, int j) {
    return axis == HC_X ? &a->mesh.row[j].laplace : &a->mesh.row[j].laplace_v;
}

// Sets `out` to a factor times the Laplacian of the velocity, and to zero on closed faces.
HC_INLINE void hc_velocity_laplacian(bool coast, hc_axis axis, hc_tile tile, const hc_ocean *a,
                                     int k, hc_real factor, hc_real *out) {
    const hc_face_arrays on = hc_arrays_on(axis, a);
    const hc_real *q = on.velocity.now + k * tile.plane;
    HC_EACH (p, tile) {
        const hc_sides shears = hc_shears(coast, axis, tile, a, k, p, q + p.c, tile.pitch);
        out[p.s] = hc_only(hc_wet(coast, k, on.floor.levels[p.c]),
                           factor * hc_laplacian(shears, hc_face_laplace(axis, a, p.j)));
    }
}

HC_INLINE void hc_biharmonic(bool coast, hc_axis axis, hc_tile tile, const hc_ocean *a, int k,
                             hc_real *inner, hc_real *out) {
    hc_velocity_laplacian(coast, axis, hc_rim(tile, 1), a, k, -a->physics.viscosity, inner);
    HC_EACH (p, tile)
        out[p.s] = hc_laplacian(hc_shears(coast, axis, tile, a, k, p, inner + p.s, HC_ROW),
                                hc_face_laplace(axis, a, p.j));
}

// Leith (1996): nu = (C size / pi)^3 |grad vorticity|, with the size the root of the cell's area.
// It is computed one ring into the halo, and so never exchanged. `vorticity` needs a rim of two.
HC_INLINE void hc_leith_viscosity(hc_tile tile, const hc_ocean *a, int k, hc_real *vorticity,
                                  hc_real *viscosity) {
    const hc_mesh *mesh = &a->mesh;
    const hc_real *u = a->u.now + k * tile.plane, *v = a->v.now + k * tile.plane;
    HC_EACH (p, hc_grow(tile, 1, 2, 1, 2)) { // at south-west corners; zero on a coast
        const hc_row *row = mesh->row + p.j;
        const hc_real circulation = (v[p.c] - v[p.c - 1]) * mesh->dy -
                                    (u[p.c] * row->dx - u[p.c - tile.pitch] * row[-1].dx);
        const hc_real levels = hc_min(mesh->u.levels[p.c], mesh->u.levels[p.c - tile.pitch]);
        vorticity[p.s] = hc_only(hc_wet(true, k, levels), circulation * row->per_area_v);
    }
    const hc_real c = a->physics.leith * HC_R(1 / HC_PI);
    HC_EACH (p, hc_rim(tile, 1)) {
        const hc_row *row = mesh->row + p.j;
        const hc_real *z = vorticity + p.s, area = row->dx * mesh->dy;
        const hc_real rising = z[HC_ROW + 1] - z[0], falling = z[1] - z[HC_ROW];
        const hc_real x = hc_mean(rising, falling) * (row->per_dx * area);
        const hc_real y = hc_mean(rising, -falling) * (mesh->per_dy * area);
        const hc_real leith = c * c * c * hc_sqrt(area * hc_fma(x, x, y * y));
        const hc_real stable =
            HC_R(0.1) / (a->dt * (row->laplace.east_west + mesh->per_dy * mesh->per_dy));
        viscosity[p.s] = hc_max(a->physics.viscosity, hc_min(a->physics.viscosity + leith, stable));
    }
}

// Laplacian friction with a viscosity that is given at cell centres.
HC_INLINE void hc_varying_friction(hc_axis axis, hc_tile tile, const hc_ocean *a, int k,
                                   const hc_real *viscosity, hc_real *out) {
    const hc_real *q = hc_arrays_on(axis, a).velocity.now + k * tile.plane;
    const ptrdiff_t along = hc_step(axis, HC_ROW), across = hc_step(hc_across(axis), HC_ROW);
    HC_EACH (p, tile) {
        const hc_real *nu = viscosity + p.s, here = hc_mean_behind(nu, along);
        const hc_real left = hc_mean(here, hc_mean_behind(nu - across, along));
        const hc_real right = hc_mean(here, hc_mean_behind(nu + across, along));
        const hc_sides round_u = {nu[-along], nu[0], left, right};
        const hc_sides round_v = {left, right, nu[-along], nu[0]};
        const hc_sides shears = hc_shears(true, axis, tile, a, k, p, q + p.c, tile.pitch);
        out[p.s] = hc_laplacian(hc_weighted(shears, axis == HC_X ? round_u : round_v),
                                hc_face_laplace(axis, a, p.j));
    }
}

// Adds the wind's stress to the top level.
HC_INLINE void hc_add_wind(hc_axis axis, hc_tile tile, const hc_ocean *a, hc_real *out) {
    const hc_face_arrays on = hc_arrays_on(axis, a);
    const hc_real per_mass = a->mesh.level[0].per_dz / a->physics.rho0;
    HC_EACH (p, tile)
        out[p.s] += on.velocity.tau[p.c] * per_mass * on.per_stretch[p.c];
}

// Adds linear and quadratic drag where level k is the lowest.
HC_INLINE void hc_add_drag(hc_axis axis, hc_tile tile, const hc_ocean *a, int k, hc_real *out) {
    const hc_face_arrays on = hc_arrays_on(axis, a);
    const hc_real *u = a->u.now + k * tile.plane, *v = a->v.now + k * tile.plane;
    const hc_real per_dz = a->mesh.level[k].per_dz;
    HC_EACH (p, tile) {
        const hc_real own = axis == HC_X ? u[p.c] : v[p.c];
        const hc_real other =
            axis == HC_X ? hc_v_at_u(v + p.c, tile.pitch) : hc_u_at_v(u + p.c, tile.pitch);
        const hc_real speed = hc_sqrt(hc_fma(own, own, other * other));
        const hc_real rate = hc_fma(a->physics.quadratic_drag, speed, a->physics.linear_drag);
        out[p.s] -= hc_only(!hc_wet(true, k + 1, on.floor.levels[p.c]),
                            rate * own * per_dz * on.per_stretch[p.c]);
    }
}
