// Samples a scene on the C grid, one level at a time, and uploads it.
#include "physics/scene.h"

#include <stdlib.h>

double hc_scene_default(const hc_shape *shape, hc_quantity quantity) {
    switch (quantity) {
    case HC_SCENE_DEPTH:
        return shape->depth;
    case HC_SCENE_TEMPERATURE:
    case HC_SCENE_TARGET_TEMPERATURE:
        return 10;
    case HC_SCENE_SALINITY:
    case HC_SCENE_TARGET_SALINITY:
        return 35;
    case HC_SCENE_PASSIVE:
        return 1;
    default:
        return 0;
    }
}

static void sample(const hc_scene *scene, const hc_shape *shape, hc_quantity quantity, hc_box box,
                   int k, int passive, double *values) {
    const double x_offset = quantity == HC_SCENE_U || quantity == HC_SCENE_TAUX ? 0 : 0.5;
    const double y_offset = quantity == HC_SCENE_V || quantity == HC_SCENE_TAUY ? 0 : 0.5;
    hc_place place = {.k = k, .depth = hc_shape_centre(shape, k), .passive = passive};
    for (place.j = box.y; place.j < box.y + box.ny; place.j++) {
        place.y = hc_shape_y(shape, place.j + y_offset);
        for (place.i = box.x; place.i < box.x + box.nx; place.i++) {
            place.x = hc_shape_x(shape, place.i + x_offset);
            *values++ = scene->value(scene->context, shape, quantity, &place);
        }
    }
}

double *hc_scene_depth(const hc_scene *scene, const hc_shape *shape, hc_box box) {
    double *depth = hc_allocate(hc_box_cells(box), sizeof *depth);
    sample(scene, shape, HC_SCENE_DEPTH, box, 0, 0, depth);
    return depth;
}

static void paint(const hc_scene *scene, const hc_model *model, hc_quantity quantity,
                  const hc_field *field, int member) {
    const hc_grid *grid = &model->grid;
    const int64_t cells = hc_box_cells(grid->place);
    const int passive = quantity == HC_SCENE_PASSIVE ? member - HC_FIRST_PASSIVE : 0;
    double *values = hc_allocate(cells, sizeof *values);
    hc_real *reals = hc_allocate(cells, sizeof *reals);
    for (int k = 0; k < field->levels; k++) {
        sample(scene, &grid->shape, quantity, grid->place, k, passive, values);
        for (int64_t n = 0; n < cells; n++)
            reals[n] = HC_R(values[n]);
        hc_field_upload(model->device, field, member * field->levels + k, 1, 0, reals);
    }
    free(values);
    free(reals);
}

void hc_scene_paint(const hc_scene *scene, hc_model *model) {
    paint(scene, model, HC_SCENE_ETA, &model->surface_fields.eta, 0);
    paint(scene, model, HC_SCENE_U, &model->u, 0);
    paint(scene, model, HC_SCENE_V, &model->v, 0);
    paint(scene, model, HC_SCENE_TAUX, &model->taux, 0);
    paint(scene, model, HC_SCENE_TAUY, &model->tauy, 0);
    paint(scene, model, HC_SCENE_TARGET_TEMPERATURE, &model->targets, HC_TEMPERATURE);
    paint(scene, model, HC_SCENE_TARGET_SALINITY, &model->targets, HC_SALINITY);
    paint(scene, model, HC_SCENE_TEMPERATURE, &model->tracers, HC_TEMPERATURE);
    paint(scene, model, HC_SCENE_SALINITY, &model->tracers, HC_SALINITY);
    for (int n = HC_FIRST_PASSIVE; n < model->tracers.members; n++)
        paint(scene, model, HC_SCENE_PASSIVE, &model->tracers, n);
}
