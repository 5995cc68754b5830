// Initial states from an HDF5 or netCDF-4 file. Calls are collective, and fail on all ranks or
// none.
#pragma once

#include "physics/model.h"

typedef struct hc_initial hc_initial;

// Checks the shape, axes and type of every dataset that it knows.
hc_initial *hc_initial_open(const char *path, MPI_Comm comm, const hc_model_settings *settings,
                            hc_error *error);
void hc_initial_close(hc_initial *initial); // harmless on NULL

// The names of the datasets that will be read, such as "depth, eta", cut to fit. Not collective.
void hc_initial_list(const hc_initial *initial, char *text, size_t size);

// The sea floor under a box of global cells, as an array [ny][nx] for the caller to free; flat if
// the file has none. Each rank gives its own box, which may be empty.
double *hc_initial_depth(hc_initial *initial, hc_box box, hc_error *error);

// Uploads the fields that the file holds and that have one of these roles.
bool hc_initial_load(hc_initial *initial, hc_model *model, unsigned roles, hc_error *error);
