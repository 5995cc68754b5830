// The stages of a step: each launches its kernels on a part of the subdomain.
#pragma once

#include "physics/kernels/kernels.h"
#include "physics/model.h"

// Finishes every exchange that is in flight.
void hc_finish_exchanges(hc_model *model);

// With comm.overlap off, an exchange ends as soon as it has begun, and there are no edges.
void hc_unless_overlapped_finish(hc_model *model);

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

// The same for all rows, where no exchange is in flight.
void hc_stage_all_vertical_mixing(hc_model *model);

// Moves the surface by the mean transport, on the own cells and those to their west and south.
void hc_stage_eta(hc_model *model);

// Moves the surface, and makes the corrected next velocities the present ones. It first mixes the
// remaining rows, band by band, so that the correction finds each band in the cache.
void hc_stage_correction(hc_model *model, int rows_mixed);

// The column terms: those that the interior reads, and then the rest.
void hc_stage_inner_columns(hc_model *model);
void hc_stage_outer_columns(hc_model *model);

void hc_stage_tracers(hc_model *model, hc_launch launch);

// The operations of the momentum, mixing and tracer stages on one cell.
double hc_cell_flops(const hc_model_settings *settings);

// The rest is for writing stages.

extern hc_timer hc_correction_timer;

enum { HC_COLUMN_SOLVE_FLOPS = 18 };
double hc_face_flops(hc_scheme scheme);

// A launch over all levels of some own cells, which on the CPU polls the exchanges between its
// tiles. A launch on a GPU returns at once, and the step goes straight on to finish them.
hc_launch hc_polling_launch(hc_model *model, hc_box box);

// Launches a kernel on the model's fields and its column workspace.
typedef void hc_ocean_kernel(const hc_launch *launch, const hc_ocean *ocean);
void hc_run_kernel(const hc_model *model, hc_ocean_kernel *kernel, hc_launch launch, hc_cost cost);
