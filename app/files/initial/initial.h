// Reading init.file, an HDF5 or netCDF-4 file, as the CF conventions say. What the file states is
// converted. What is wrong is refused, and what is doubtful gets a warning. Calls are collective
// unless they say otherwise.
#pragma once

#include "app/files/internal.h"

// Sets `inputs->initial`, which must be closed even if this fails. It checks the shape, the
// coordinates, the type and the units of every dataset that gives a field.
bool hc_initial_open(hc_inputs *inputs, hc_error *error);

// Fills a slab of one level with the sea floor, as doubles. The floor is flat if the file has none.
bool hc_initial_depth(hc_initial *initial, hc_slab *floor, hc_error *error);

// Uploads the fields that the file holds and that have one of these roles. With the state, a
// restoring target that the file lacks becomes the state's top level.
bool hc_initial_load(hc_initial *initial, hc_model *model, unsigned roles, hc_error *error);

// The warnings so far, as the keys of an object that the file owns. Not collective.
json_t *hc_initial_warnings(const hc_initial *initial);

// The names of the fields that the file gives, such as "depth, eta", cut to fit. Not collective.
void hc_initial_list(const hc_initial *initial, char *text, size_t size);

// Adds `initial_ranges`, with an item for each field that has been read. Not collective.
void hc_initial_add_ranges(const hc_initial *initial, json_t *tree);

// Whether the file gives this field. Not collective.
bool hc_initial_has(const hc_initial *initial, hc_field_id id);

void hc_initial_close(hc_initial *initial); // harmless on NULL
