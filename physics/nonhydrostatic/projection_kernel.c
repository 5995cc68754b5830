// The projection: the change of pressure d that leaves no cell gaining water. With * for the
// velocities that the old pressure gives, ' for the new values and h for thicknesses:
//
//     -div(h grad d) = -div(h U*) / dt     A d = b      hc_pressure_equation
//     (u', v') = (u*, v*) - dt grad(d)                  hc_pressure_gradient
//     w' = w* - dt dd/dz,   p' = p + d                  hc_correct_w
//
// The free surface is the top row of A. The pressure there is g times a height that depends on w':
//
//     ps' = known + g dt theta^2 w',     known = g (eta - dt (1 - theta)^2 w)
//
// That is a Robin condition. It acts like a layer of water g (theta dt)^2 thick, with d = 0 above.
#include "physics/nonhydrostatic/kernels.h"
#include "physics/solver/operator.h"

// This serves the old pressure and its change alike.
HC_KERNEL(hc_pressure_gradient, tile, a) {
    for (int k = 0; k < tile.levels; k++) {
        const hc_real *pressure = a->pressure + k * tile.plane;
        HC_EACH (p, tile)
            HC_BOTH (axis) {
                const hc_component own = hc_component_on(axis, a);
                const hc_real drop = pressure[p.c - hc_stride(axis, tile.pitch)] - pressure[p.c];
                hc_real *next = own.next + k * tile.plane + p.c;
                *next =
                    hc_only(hc_wet(true, k, own.floor.levels[p.c]),
                            hc_fma(a->dt * hc_face_per_spacing(axis, &a->mesh, p.j), drop, *next));
            }
    }
}

// p = ps = g eta, for a new state.
HC_KERNEL(hc_start_pressure, tile, a) {
    HC_EACH (p, tile)
        a->surface_pressure[p.c] = a->physics.gravity * a->eta[p.c];
    for (int k = 0; k < a->mesh.nz; k++)
        HC_EACH (p, tile)
            a->pressure[k * tile.plane + p.c] =
                hc_only(hc_wet(true, k, a->mesh.cell.levels[p.c]), a->surface_pressure[p.c]);
}

// The part of the new surface pressure that the old state gives.
HC_INLINE hc_real known_pressure(const hc_ocean *a, hc_real theta, hc_point p) {
    return a->physics.gravity * (a->eta[p.c] - a->dt * (1 - theta) * (1 - theta) * a->w.now[p.c]);
}

// Replaces the old surface pressure in w* by the new one, as far as that is known.
HC_INLINE void set_surface_row(hc_tile tile, const hc_pressure_equation_args *args) {
    const hc_ocean *a = &args->ocean;
    const hc_real robin_length = a->physics.gravity * (args->theta * a->dt) * (args->theta * a->dt);
    const hc_real half_dz = hc_dz_w(&a->mesh, 0);
    HC_EACH (p, tile) {
        const hc_real h = half_dz * a->zstar[p.c], coupling = 1 / (h + robin_length);
        const hc_real rise = known_pressure(a, args->theta, p) - a->surface_pressure[p.c];
        args->surface_coupling[p.c] = coupling;
        a->w.next[p.c] = coupling * (h * a->w.next[p.c] - a->dt * rise);
    }
}

// What the predicted velocities take out of a cell, per unit area, m/s.
HC_INLINE hc_real outflow(hc_tile tile, const hc_ocean *a, int k, hc_real dz, hc_point p) {
    const ptrdiff_t at = k * tile.plane + p.c, north = tile.pitch;
    const hc_real *u = a->u.next + at, *v = a->v.next + at, *w = a->w.next + at;
    const hc_real x = u[1] * a->u.zstar[p.c + 1] - u[0] * a->u.zstar[p.c];
    const hc_real y = v[north] * a->v.zstar[p.c + north] - v[0] * a->v.zstar[p.c];
    const bool above_floor = k + 1 < a->mesh.nz;
    const hc_real w_below = hc_only(above_floor, w[above_floor * tile.plane]);
    return hc_fma(dz, x * a->mesh.row[p.j].per_dx + y * a->mesh.per_dy, w[0] - w_below);
}

// The first guess is d = 0, so r = b.
HC_KERNEL(hc_pressure_equation, tile, args) {
    HC_DOUBLE_PLANE(r_dot_r);
    const hc_ocean *a = &args->ocean;
    const hc_cg_vectors *v = &args->v;
    const hc_real per_dt = 1 / a->dt;
    set_surface_row(tile, args);
    HC_EACH (p, tile)
        r_dot_r[p.s] = 0;
    for (int k = 0; k < tile.levels; k++) {
        const hc_real dz = a->mesh.level[k].dz;
        HC_EACH (p, tile) {
            const ptrdiff_t c = k * tile.plane + p.c;
            const hc_real r = -outflow(tile, a, k, dz, p) * per_dt;
            v->r[c] = r;
            v->x[c] = v->p[c] = v->Ap[c] = 0;
            r_dot_r[p.s] += hc_product(r, r);
        }
    }
    hc_sum_columns(&v->sums[0], tile, r_dot_r);
}

// The pressure is never reset from eta, which also holds the solver's residual. That would come
// back in the next step, multiplied by the square of the surface waves' Courant number.
HC_KERNEL(hc_correct_w, tile, args) {
    const hc_ocean *a = &args->ocean;
    const hc_operator *op = &args->v.op;
    const hc_real *d = args->v.x;
    for (int k = 0; k < tile.levels; k++) {
        const hc_layer layer = hc_layer_of(HC_FROM_GRID_AT_ETA, tile, op, k);
        HC_EACH (p, tile) {
            const ptrdiff_t c = layer.at + p.c;
            const hc_real top = hc_couplings_at(true, HC_FROM_GRID_AT_ETA, tile, op, &layer, p).top;
            const hc_real drop = d[c] - hc_only(k > 0, d[layer.above + p.c]);
            a->w.next[c] = hc_fma(a->dt * top, drop, a->w.next[c]);
            a->pressure[c] += d[c];
        }
    }
    const hc_real per_w = a->physics.gravity * a->dt * args->theta * args->theta;
    HC_EACH (p, tile)
        a->surface_pressure[p.c] = hc_fma(per_w, a->w.next[p.c], known_pressure(a, args->theta, p));
}
