// The stages of a step: each launches its kernels on a part of the subdomain.
#pragma once

#include "physics/kernels/kernels.h"
#include "physics/model.h"

// Where a stage runs, on which stream, and which exchange it keeps moving meanwhile.
typedef struct {
    hc_region region;
    hc_stream stream;
    hc_poll poll;
} hc_part;

// The cells that need no other rank's halo, on the compute stream, while `in_flight` moves.
hc_part hc_interior(const hc_model *model, hc_halo *in_flight);

// The rest, on the halo stream, where the halos have just been unpacked.
hc_part hc_edges(const hc_model *model);

// The model's fields as kernels see them, until the next swap.
hc_ocean hc_ocean_of(const hc_model *model);

void hc_stage_momentum(hc_model *model, hc_part part);

// The Richardson closure, then the vertical viscosity.
void hc_stage_vertical_mixing(hc_model *model, hc_halo *in_flight);

// Moves the surface, and makes the corrected next velocities the present ones.
void hc_stage_correction(hc_model *model);

// The columns' quantities: those that the interior reads, and then the rest.
void hc_stage_inner_columns(hc_model *model);
void hc_stage_outer_columns(hc_model *model);

void hc_stage_tracers(hc_model *model, hc_part part);
