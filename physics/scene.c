// Samples a scene on the C grid, one level at a time, and uploads it.
#include "physics/scene.h"

#include <stdlib.h>

double hc_scene_default(const hc_shape *shape, hc_field_id quantity) {
    return quantity == HC_DEPTH ? shape->depth : hc_field_table[quantity].initial;
}

double *hc_scene_sample(const hc_scene *scene, const hc_shape *shape, hc_field_id quantity,
                        int member, hc_box box, int k) {
    double *values = hc_allocate(hc_box_cells(box), sizeof *values), *next = values;
    const hc_location location = hc_field_table[quantity].location;
    hc_grid_point at = {
        .k = k, .depth = hc_shape_centre(shape, k), .member = member, .shape = shape};
    for (at.j = box.y; at.j < box.y + box.ny; at.j++) {
        at.y = hc_shape_y(shape, location == HC_SOUTH_FACE ? at.j : at.j + 0.5);
        for (at.i = box.x; at.i < box.x + box.nx; at.i++) {
            at.x = hc_shape_x(shape, location == HC_WEST_FACE ? at.i : at.i + 0.5);
            *next++ = scene->value ? scene->value(scene->context, quantity, &at)
                                   : hc_scene_default(shape, quantity);
        }
    }
    return values;
}

void hc_scene_fill_field(const hc_scene *scene, const hc_model *model, hc_field_id id, int member) {
    const hc_grid *grid = &model->grid;
    const hc_field field = hc_model_field(model, id, member);
    const int64_t cells = hc_box_cells(grid->place);
    hc_real *reals = hc_allocate(cells, sizeof *reals);
    for (int k = 0; k < field.levels; k++) {
        double *values = hc_scene_sample(scene, &grid->shape, id, member, grid->place, k);
        for (int64_t n = 0; n < cells; n++)
            reals[n] = HC_R(values[n]);
        hc_field_upload(model->device, &field, k, 1, 0, reals);
        free(values);
    }
    free(reals);
}

void hc_scene_fill(const hc_scene *scene, const hc_model *model) {
    for (hc_variable v = {0}; hc_next_variable(&v, &model->settings, HC_PROGNOSTIC | HC_FORCING);)
        hc_scene_fill_field(scene, model, v.id, v.member);
}
