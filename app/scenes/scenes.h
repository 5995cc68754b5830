// The built-in scenes. Each is a formula that fits itself to any grid.
#pragma once

#include "app/settings/settings.h"
#include "physics/scene.h"

// The scene that the keys init.scene, init.land, init.noise and forcing.wind describe. It points
// into the settings.
hc_scene hc_scene_of(const hc_settings *settings);

// For the formulae: a point, with its position as a share of the grid's extent, from 0 to 1.
typedef struct {
    const hc_settings *settings;
    const hc_shape *shape;
    double x, y;
    double depth; // m
} hc_spot;

typedef double hc_formula(const hc_spot *at, hc_quantity quantity);

hc_formula hc_channel_formula, hc_global_formula, hc_patch_formula, hc_coast_formula;

// The passive tracers of the last two.
double hc_patch_passive(const hc_spot *at, int tracer);

static inline double hc_square(double x) {
    return x * x;
}
