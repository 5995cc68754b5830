// The datasets of an output file, with their dimensions, units and CF names.
#pragma once

#include "app/files/hdf.h"

// Writes the coordinates and the depth, and creates `time`, `step` and the fields, with no records.
void hc_variables_define(const hc_hdf *file, const hc_model *model);
