// Kernels outside the step: they prepare a new state, and derive w for output.
#include "physics/terms/faces.h"

HC_KERNEL(hc_zero_on_land, tile, a) {
    for (int k = 0; k < a->nz; k++) {
        hc_real *q = a->values + k * tile.plane;
        HC_EACH (p, tile)
            q[p.c] = hc_only(hc_wet(true, k, a->levels[p.c]), q[p.c]);
    }
}

HC_INLINE void integrate_flow(hc_axis axis, hc_tile tile, const hc_ocean *a, hc_real *total) {
    const hc_component velocity = hc_arrays_on(axis, a).velocity;
    hc_integrate(tile, &a->mesh, velocity.now, total);
    HC_EACH (p, tile)
        velocity.flow[p.c] =
            total[p.s] *
            hc_face_stretch(a->eta + p.c, a->mesh.cell.per_depth + p.c, hc_step(axis, tile.pitch));
}

HC_KERNEL(hc_integrate_flow, tile, a) {
    HC_PLANE(total, 0);
    integrate_flow(HC_X, tile, a, total);
    integrate_flow(HC_Y, tile, a, total);
}

// Continuity from the floor up, so at the surface w is the rate at which eta rises.
HC_KERNEL(hc_upward_velocity, tile, a) {
    HC_PLANE(u, 1);
    HC_PLANE(v, 1);
    HC_PLANE(w, 0);
    HC_EACH (p, tile)
        w[p.s] = 0;
    for (int k = tile.levels - 1; k >= 0; k--) {
        const ptrdiff_t at = k * tile.plane;
        const hc_real dz = a->mesh.level[k].dz;
        HC_EACH (p, hc_grow(tile, 0, 1, 0, 1)) {
            u[p.s] = a->u.now[at + p.c] * a->columns.stretch_u[p.c];
            v[p.s] = a->v.now[at + p.c] * a->columns.stretch_v[p.c];
        }
        HC_EACH (p, tile) {
            w[p.s] -= dz * a->mesh.row[p.j].per_area *
                      hc_outflow(&a->mesh, p.j, u + p.s, v + p.s, HC_ROW);
            a->u.next[at + p.c] = w[p.s];
        }
    }
}
