// The arrays that belong to the faces across one axis, so that one formula serves both u and v.
#pragma once

#include "physics/kernels/kernels.h"
#include "physics/terms/stencil.h"

typedef struct {
    hc_component velocity;
    hc_floor floor;
    hc_real *stretch, *per_stretch, *shift, *column_coriolis;
} hc_face_arrays;

HC_INLINE hc_face_arrays hc_arrays_on(hc_axis axis, const hc_ocean *a) {
    const hc_columns *c = &a->columns;
    const hc_face_arrays u = {a->u,       a->mesh.u,    c->stretch_u, c->per_stretch_u,
                              c->shift_u, c->coriolis_u};
    const hc_face_arrays v = {a->v,       a->mesh.v,    c->stretch_v, c->per_stretch_v,
                              c->shift_v, c->coriolis_v};
    return axis == HC_X ? u : v;
}

// The length of a face in row j, m.
HC_INLINE hc_real hc_face_width(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->dy : mesh->row[j].dx_v;
}

// One over the distance between the centres on either side of it.
HC_INLINE hc_real hc_face_per_gap(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->row[j].per_dx : mesh->per_dy;
}

HC_INLINE hc_real hc_face_per_area(hc_axis axis, const hc_mesh *mesh, int j) {
    return axis == HC_X ? mesh->row[j].per_area : mesh->row[j].per_area_v;
}

// The depth integral at rest of a 3-D field, into a scratch plane, always from the top down.
HC_INLINE void hc_integrate(hc_tile tile, const hc_mesh *mesh, const hc_real *q, hc_real *total) {
    HC_EACH (p, tile)
        total[p.s] = 0;
    for (int k = 0; k < tile.levels; k++) {
        const hc_real dz = mesh->level[k].dz, *level = q + k * tile.plane;
        HC_EACH (p, tile)
            total[p.s] = hc_fma(level[p.c], dz, total[p.s]);
    }
}
