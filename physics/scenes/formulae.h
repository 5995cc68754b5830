// The built-in scenes. Each is a formula that fits itself to any grid.
#pragma once

#include "physics/scene.h"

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
