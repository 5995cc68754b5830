// The equation of the upward velocity, with U = (u, v, w):
//
//     dw/dt = - U . grad(w)             advection           set_advection
//             + div(nu grad w)          lateral friction    set_lateral_friction
//             - dp/dz                   pressure gradient   pressure_gradient
//             + d/dz (nu_z dw/dz)       vertical viscosity  hc_w_viscosity
//
// There is no buoyancy: the hydrostatic pressure, which u and v feel, cancels it exactly. p is all
// the rest of the pressure, over rho0. Levels count as flat.
//
// Start reading at step_w. The water that belongs to w[k] is the lower half of cell k - 1 and the
// upper half of cell k, so each transport that carries w is the mean of two cells'.
#include "physics/kernels/prefetch.h"
#include "physics/nonhydrostatic/kernels.h"
#include "physics/terms/advection.h"
#include "physics/terms/column_mixing.h"
#include "physics/terms/friction.h"

// Scratch planes for one level. A pair is indexed by an hc_axis.
typedef struct {
    hc_real *transport[2];       // through the cell's west and south faces, per metre of dz, m2/s
    hc_real *advecting[2];       // the transport through the sides of w's water, m3/s
    hc_real *face_value[2];      // of w on those sides
    hc_real *vertical_transport; // down through the top face of the cell, m3/s
    hc_real *laplacian, *leith_viscosity, *vorticity; // for lateral friction
} planes;

// What each column keeps to itself.
typedef struct {
    hc_private advecting_above, value_above; // at the centre of the cell above: m3/s down, and w
    hc_private advection, friction;          // tendencies, m/s2
} column;

HC_INLINE planes lay_out_scratch(hc_real *faces, hc_real *cells, hc_real *corners) {
    planes s;
    HC_BOTH (axis) {
        s.transport[axis] = faces + axis * HC_FACE_PLANE_SIZE;
        s.advecting[axis] = faces + (2 + axis) * HC_FACE_PLANE_SIZE;
        s.face_value[axis] = faces + (4 + axis) * HC_FACE_PLANE_SIZE;
    }
    s.vertical_transport = faces + 6 * HC_FACE_PLANE_SIZE;
    s.laplacian = s.leith_viscosity = cells; // no closure needs both
    s.vorticity = corners;
    return s;
}

// The transports through the sides, and the values of w there.
HC_INLINE void set_faces(bool coast, hc_scheme scheme, hc_tile part, const hc_ocean *a,
                         const planes *s, int k) {
    const hc_real dz = a->mesh.level[k].dz, dz_above = k > 0 ? a->mesh.level[k - 1].dz : 0;
    const hc_real *w = a->w.now + k * part.plane;
    HC_TERM (p, hc_prefetch_in_w_faces(hc_grow(part, 0, 1, 0, 1), a, k)) {
        hc_stencil stencil[2];
        hc_real transport[2], advecting[2], value[2];
        HC_BOTH (axis) {
            const hc_component own = hc_component_on(axis, a);
            const ptrdiff_t stride = hc_stride(axis, part.pitch);
            transport[axis] =
                own.now[k * part.plane + p.c] * own.zstar[p.c] * hc_face_width(axis, &a->mesh, p.j);
            advecting[axis] = hc_mean(s->transport[axis][p.s] * dz_above, transport[axis] * dz);
            stencil[axis] =
                hc_stop_at_coast(scheme, coast, hc_stencil_along(scheme, w + p.c, stride), k,
                                 a->mesh.cell.levels + p.c, stride);
        }
        hc_face_values(scheme, stencil, advecting, value);
        HC_BOTH (axis) {
            s->transport[axis][p.s] = transport[axis];
            s->advecting[axis][p.s] = advecting[axis];
            s->face_value[axis][p.s] = value[axis];
        }
    }
}

// w at level k + n. It is repeated above the surface, and 0 from the floor down.
HC_INLINE hc_real w_at(hc_tile part, const hc_ocean *a, int k, int n, hc_point p) {
    const hc_index down = hc_imax(-k, hc_imin(n, a->mesh.nz - 1 - k)) * (hc_index)part.plane;
    return hc_only(k + n < a->mesh.nz, (a->w.now + k * part.plane + p.c)[down]);
}

// w at the centre of cell k, as the transport down through that centre carries it.
HC_INLINE hc_real centre_value(hc_scheme scheme, hc_tile part, const hc_ocean *a, int k, hc_point p,
                               hc_real advecting) {
    const hc_stencil down =
        hc_stencil_of(w_at(part, a, k, -2, p), w_at(part, a, k, -1, p), w_at(part, a, k, 0, p),
                      w_at(part, a, k, 1, p), w_at(part, a, k, 2, p), w_at(part, a, k, 3, p));
    const hc_stencil stencil[2] = {down, down}; // the compiler drops the second
    const hc_real transport[2] = {advecting, advecting};
    hc_real value[2];
    hc_face_values(scheme, stencil, transport, value);
    return value[0];
}

HC_INLINE hc_real convergence_along(hc_axis axis, const planes *s, hc_point p, hc_real w) {
    const ptrdiff_t in = p.s, out = p.s + hc_stride(axis, HC_ROW);
    const hc_real *advecting = s->advecting[axis], *value = s->face_value[axis];
    return hc_convergence(w, advecting[in], value[in], advecting[out], value[out]);
}

// w div(U) - div(U w). The vertical transport comes from continuity, as it does for u and v.
HC_INLINE void set_advection(hc_scheme scheme, hc_tile part, const hc_ocean *a, const planes *s,
                             column *c, int k) {
    const hc_real dz = a->mesh.level[k].dz, per_dz_w = hc_per_dz_w(&a->mesh, k);
    HC_TERM (p, hc_prefetch_in_w_advection(part, a, k)) {
        const hc_real w = a->w.now[k * part.plane + p.c], top = s->vertical_transport[p.s];
        const hc_real outflow =
            hc_net_outflow(s->transport[HC_X] + p.s, s->transport[HC_Y] + p.s, HC_ROW);
        const hc_real bottom = hc_vertical_transport(top, outflow, a->column_divergence[p.c], dz,
                                                     hc_wet(true, k + 1, a->mesh.cell.levels[p.c]));
        const hc_real advecting = hc_mean(top, bottom);
        const hc_real value = centre_value(scheme, part, a, k, p, advecting);
        const hc_real total = convergence_along(HC_X, s, p, w) + convergence_along(HC_Y, s, p, w) +
                              hc_convergence(w, hc_own(c->advecting_above, p),
                                             hc_own(c->value_above, p), advecting, value);
        hc_own(c->advection, p) =
            total * (a->mesh.row[p.j].per_area * per_dz_w * a->per_zstar[p.c]);
        s->vertical_transport[p.s] = bottom;
        hc_own(c->advecting_above, p) = advecting;
        hc_own(c->value_above, p) = value;
    }
}

// The differences of `q` to the four neighbours. Every wall runs alongside w, as in hc_shears.
HC_INLINE hc_sides shears(hc_tile part, const hc_ocean *a, int k, hc_point p, const hc_real *q,
                          ptrdiff_t pitch) {
    return hc_wet_differences(part, a, k, p, q, pitch, hc_wall_shear(a, q[0]));
}

// nu laplacian(q).
HC_INLINE hc_real viscous_laplacian(hc_tile part, const hc_ocean *a, int k, hc_point p,
                                    const hc_real *q, ptrdiff_t pitch, hc_real nu) {
    return nu * hc_laplacian(shears(part, a, k, p, q, pitch), &a->mesh.row[p.j].laplace);
}

// Biharmonic friction is the Laplacian of this.
HC_INLINE void set_inner_laplacian(hc_tile part, const hc_ocean *a, const planes *s, int k) {
    const hc_real *w = a->w.now + k * part.plane;
    HC_TERM (p, hc_rim(part, 1))
        s->laplacian[p.s] =
            viscous_laplacian(part, a, k, p, w + p.c, part.pitch, -a->physics.viscosity);
}

// div(nu grad w), by the chosen closure. Leith's viscosity is that of the cell under the face.
HC_INLINE void set_lateral_friction(hc_tile part, const hc_ocean *a, const planes *s, column *c,
                                    int k) {
    const hc_real *w = a->w.now + k * part.plane;
    if (a->physics.lateral == HC_LAPLACIAN)
        HC_TERM (p, part)
            hc_own(c->friction, p) =
                viscous_laplacian(part, a, k, p, w + p.c, part.pitch, a->physics.viscosity);
    else if (a->physics.lateral == HC_BIHARMONIC)
        HC_TERM (p, part)
            hc_own(c->friction, p) =
                viscous_laplacian(part, a, k, p, s->laplacian + p.s, HC_ROW, 1);
    else if (a->physics.lateral == HC_LEITH)
        HC_TERM (p, part) {
            const hc_real *nu = s->leith_viscosity + p.s;
            const hc_sides on_sides = {hc_mean(nu[-1], nu[0]), hc_mean(nu[0], nu[1]),
                                       hc_mean(nu[-HC_ROW], nu[0]), hc_mean(nu[0], nu[HC_ROW])};
            hc_own(c->friction, p) =
                hc_laplacian(hc_weighted(shears(part, a, k, p, w + p.c, part.pitch), on_sides),
                             &a->mesh.row[p.j].laplace);
        }
}

// -dp/dz, under the pressure of the last step. `above` is that at the next point up.
HC_INLINE hc_real pressure_gradient(const hc_ocean *a, const hc_real *pressure,
                                    const hc_real *above, hc_real per_dz_w, hc_point p) {
    return (pressure[p.c] - above[p.c]) * (per_dz_w * a->per_zstar[p.c]);
}

// next = now + dt tendency. Adams-Bashforth extrapolates advection to the middle of the step.
HC_INLINE void sum_and_step(hc_tile part, const hc_ocean *a, column *c, int k) {
    const hc_real per_dz_w = hc_per_dz_w(&a->mesh, k), *pressure = a->pressure + k * part.plane;
    const hc_real *above = k > 0 ? pressure - part.plane : a->surface_pressure;
    HC_TERM (p, part) {
        const ptrdiff_t at = k * part.plane + p.c;
        const bool wet = hc_wet(true, k, a->mesh.cell.levels[p.c]);
        const hc_real now = hc_own(c->advection, p);
        const hc_real sum = hc_fma(a->ab2_weight, now - a->w.old_tendency[at], now) // extrapolated
                            + hc_own(c->friction, p)                              // div(nu grad w)
                            + pressure_gradient(a, pressure, above, per_dz_w, p); // -dp/dz
        a->w.old_tendency[at] = hc_only(wet, now);
        a->w.next[at] = hc_only(wet, hc_fma(a->dt, sum, a->w.now[at]));
    }
}

// The explicit terms on one level. Each phase reads its neighbours' results of the last.
HC_INLINE void step_w(hc_scheme scheme, hc_tile tile, const hc_ocean *a, const planes *s, column *c,
                      int k) {
    if (a->physics.lateral == HC_LEITH)
        hc_vorticity(tile, a, k, s->vorticity);
    HC_PHASE (part, tile) {
        if (scheme != HC_NO_ADVECTION)
            HC_BY_FLAG(hc_coastal(tile, a->mesh.nz, k), set_faces, scheme, part, a, s, k);
        if (a->physics.lateral == HC_BIHARMONIC)
            set_inner_laplacian(part, a, s, k);
        if (a->physics.lateral == HC_LEITH)
            hc_leith_viscosity(part, a, s->vorticity, s->leith_viscosity);
    }
    HC_PHASE (part, tile) {
        set_lateral_friction(part, a, s, c, k);
        if (scheme != HC_NO_ADVECTION)
            set_advection(scheme, part, a, s, c, k);
        sum_and_step(part, a, c, k);
    }
}

HC_INLINE void step_levels(hc_scheme scheme, hc_tile tile, const hc_ocean *a) {
    HC_FACE_PLANES(faces, 7);
    HC_PLANE(cells, 1);
    HC_PLANE(corners, 2);
    HC_PRIVATE(column, c);
    const planes s = lay_out_scratch(faces, cells, corners);
    HC_PHASE (part, tile) {
        HC_TERM (p, hc_grow(part, 0, 1, 0, 1))
            s.transport[HC_X][p.s] = s.transport[HC_Y][p.s] = 0;
        HC_TERM (p, part) {
            s.vertical_transport[p.s] = hc_own(c.advecting_above, p) = hc_own(c.value_above, p) = 0;
            hc_own(c.advection, p) = hc_own(c.friction, p) = 0;
        }
    }
    for (int k = 0; k < tile.levels; k++)
        step_w(scheme, tile, a, &s, &c, k);
}

HC_FOR_EACH_SCHEME(w, step_levels)
HC_FOR_SCHEME(w_without_advection, step_levels, HC_NO_ADVECTION)

HC_TUNED_KERNEL(hc_vertical_momentum, tile, a, HC_GPU_THREADS, 2) {
    if (a->physics.momentum_scheme == HC_NO_ADVECTION)
        HC_CALL(w_without_advection, tile, a);
    else
        HC_BY_SCHEME(a->physics.momentum_scheme, w, tile, a);
}

// dw/dt = d/dz (nu_z dw/dz), with w = 0 on the floor and no stress on the surface.
HC_KERNEL(hc_w_viscosity, tile, a) {
    HC_PRIVATE(hc_levels_above, above);
    const hc_mixing w = {a->w.next, a->mesh.cell.levels, a->per_zstar,
                         a->physics.vertical_viscosity, a->vertical_viscosity};
    HC_EACH_STRIP (strip, tile)
        hc_mix_column(HC_ON_TOP_FACES, 1, strip, &a->mesh, &w, a->dt, &above);
}
