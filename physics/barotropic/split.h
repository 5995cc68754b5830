// Sizes of the split-explicit free surface, for planning a run.
#pragma once

#include "physics/model.h"

// The width of its halo. `narrowest` is hc_partition_narrowest.
int hc_split_halo(const hc_shape *shape, double dt, double gravity,
                  const hc_surface_settings *settings, int narrowest);

// Bytes of its fields on a rank with nx by ny cells.
size_t hc_split_bytes(int nx, int ny, int halo);
