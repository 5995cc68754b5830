// The datasets of an output file, with their dimensions, units and CF names.
#pragma once

#include "app/files/hdf.h"

// Fields that a record holds: eta, u, v, w, then the tracers.
enum { HC_OUTPUT_ETA, HC_OUTPUT_U, HC_OUTPUT_V, HC_OUTPUT_W, HC_OUTPUT_TRACERS };
enum { HC_NAME_BYTES = 32 };

// Not collective.
int hc_variable_count(const hc_model_settings *settings);
void hc_variable_name(int variable, char name[HC_NAME_BYTES]);

// Returns the count of axes. Not collective.
int hc_variable_size(int variable, const hc_shape *shape, hsize_t records, hsize_t size[4]);

// Writes the coordinates and the depth, and creates `time`, `step` and the fields, with no records.
void hc_variables_define(const hc_hdf *file, const hc_model *model);
