// The stages of a step: each launches its kernels on a part of the subdomain.
#pragma once

#include "physics/kernels/kernels.h"
#include "physics/model.h"

// The launch says where the stage runs, on which stream, and how it keeps messages moving.
typedef void hc_stage_function(hc_model *model, hc_launch launch);

// Runs a stage on cells that need no other rank's halo, on the compute stream, while exchanges are
// in flight. Returns the cells that it covered. The CPU stops early once the halos have come.
hc_box hc_on_interior(hc_model *model, hc_stage_function *stage);

// Runs a stage on the other cells, on the halo stream, where the halos have just been unpacked.
void hc_on_edges(hc_model *model, hc_stage_function *stage, hc_box done);

// The model's fields as kernels see them, until the next swap.
hc_ocean hc_ocean_of(const hc_model *model);

void hc_stage_momentum(hc_model *model, hc_launch launch);

// The Richardson closure, then the vertical viscosity, while exchanges are in flight. Returns the
// rows that it has mixed. One CPU thread stops early once the halos have come.
int hc_stage_vertical_mixing(hc_model *model);

// Moves the surface, and makes the corrected next velocities the present ones. It first mixes the
// remaining rows, band by band, so that the correction finds each band in the cache.
void hc_stage_correction(hc_model *model, int rows_mixed);

// The column terms: those that the interior reads, and then the rest.
void hc_stage_inner_columns(hc_model *model);
void hc_stage_outer_columns(hc_model *model);

void hc_stage_tracers(hc_model *model, hc_launch launch);
