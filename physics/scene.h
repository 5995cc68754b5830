// Initial states and forcing that are given by a formula.
#pragma once

#include "physics/model.h"

// The point of the C grid where a quantity lives.
typedef struct {
    int i, j, k;  // global indices
    double x, y;  // as hc_shape_x and hc_shape_y give them
    double depth; // m, of the level's centre at rest
    int member;   // such as which passive tracer, from 0
    const hc_shape *shape;
} hc_grid_point;

// `value` must use only the functions of grid/maths.h, or machines will start from different bits.
typedef struct {
    double (*value)(const void *context, hc_field_id quantity, const hc_grid_point *place);
    const void *context;
    bool flat; // the floor is known to be level, so that nobody need look for land
} hc_scene;

// The scene that the keys init.scene, init.land, init.noise, forcing.wind and forcing.heat_flux
// describe. It points into the settings.
hc_scene hc_built_in_scene(const hc_model_settings *settings);

// A flat floor, and the initial value that the table gives each field. A scene returns this for the
// quantities that it has nothing to say about, and a scene without a `value` for all.
double hc_scene_default(const hc_shape *shape, hc_field_id quantity);

// Level k of one member of a quantity over a box of global cells: [ny][nx], for the caller to free.
double *hc_scene_sample(const hc_scene *scene, const hc_shape *shape, hc_field_id quantity,
                        int member, hc_box box, int k);

// Upload one field, or all of the state and the forcing. hc_model_start is still due.
void hc_scene_fill_field(const hc_scene *scene, const hc_model *model, hc_field_id id, int member);
void hc_scene_fill(const hc_scene *scene, const hc_model *model);

// The rest is for the built-in scenes in physics/scenes/. Each formula fits itself to any grid.

// A point, with its position as a share of the grid's extent, from 0 to 1.
typedef struct {
    const hc_model_settings *settings;
    const hc_shape *shape;
    double x, y;
    double depth; // m
} hc_relative_point;

typedef double hc_formula(const hc_relative_point *at, hc_field_id quantity);

hc_formula hc_channel_formula, hc_global_formula, hc_patch_formula, hc_coast_formula;

// The passive tracers of the last two.
double hc_patch_passive(const hc_relative_point *at, int tracer);

static inline double hc_square(double x) {
    return x * x;
}
