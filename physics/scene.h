// Initial states and forcing that are given by a formula.
#pragma once

#include "physics/model.h"

typedef enum {
    HC_SCENE_DEPTH,
    HC_SCENE_ETA,
    HC_SCENE_U,
    HC_SCENE_V,
    HC_SCENE_TAUX,
    HC_SCENE_TAUY,
    HC_SCENE_TARGET_TEMPERATURE,
    HC_SCENE_TARGET_SALINITY,
    HC_SCENE_TEMPERATURE,
    HC_SCENE_SALINITY,
    HC_SCENE_PASSIVE,
} hc_quantity;

// The point of the C grid where a quantity lives.
typedef struct {
    int i, j, k;  // global indices
    double x, y;  // as hc_shape_x and hc_shape_y give them
    double depth; // m, of the level's centre at rest
    int passive;  // which passive tracer, from 0
} hc_place;

// `value` must use only the functions of grid/maths.h, or machines will start from different bits.
typedef struct {
    double (*value)(const void *context, const hc_shape *shape, hc_quantity quantity,
                    const hc_place *place);
    const void *context;
} hc_scene;

// A flat floor, rest, no wind, 10 degrees C, 35 g/kg, and passive tracers of 1: what a scene
// returns for the quantities that it has nothing to say about.
double hc_scene_default(const hc_shape *shape, hc_quantity quantity);

// The sea floor under a box of global cells, as an array [ny][nx] for the caller to free.
double *hc_scene_depth(const hc_scene *scene, const hc_shape *shape, hc_box box);

// Uploads the forcing and the state. hc_model_start is still due.
void hc_scene_paint(const hc_scene *scene, hc_model *model);
