// Whether a dataset that a user wrote has the axes of the model's grid, in order and direction.
#pragma once

#include "app/files/hdf.h"

// Axes are [time,] [z,] y, x, with z if the field is `deep`. Sets `record` to the last one, or to
// HC_NO_RECORD. Collective, with the same outcome on every rank.
bool hc_axes_check(const hc_hdf *file, hid_t dataset, const char *name, bool deep,
                   const hc_shape *shape, int64_t *record, hc_error *error);
