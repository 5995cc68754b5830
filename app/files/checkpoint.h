// Checkpoints: all that a step needs, in a form that any partition and back end can resume from.
// Calls are collective, and fail on all ranks or none.
#pragma once

#include "physics/model.h"

// Replaces `path` only when the new checkpoint is whole. `settings` is as for hc_output_open.
bool hc_checkpoint_write(const char *path, hc_model *model, const char *settings, hc_error *error);

typedef struct hc_checkpoint hc_checkpoint;

// The run that wrote a checkpoint.
typedef struct {
    hc_clock clock;
    double dt;
    char *settings;
} hc_origin;

// Refuses a file that is damaged, too new, or of another grid, precision or count of tracers.
hc_checkpoint *hc_checkpoint_open(const char *path, MPI_Comm comm,
                                  const hc_model_settings *settings, hc_error *error);
void hc_checkpoint_close(hc_checkpoint *checkpoint); // harmless on NULL

// Valid until the checkpoint is closed. Not collective.
const hc_origin *hc_checkpoint_origin(const hc_checkpoint *checkpoint);

// The sea floor under a box of global cells, as an array [ny][nx] for the caller to free. Each rank
// gives its own box, which may be empty.
double *hc_checkpoint_depth(hc_checkpoint *checkpoint, hc_box box, hc_error *error);

// Uploads the forcing and the state to a model built on that floor, sets its clock, and checks the
// checksum. hc_model_resume is still due.
bool hc_checkpoint_load(hc_checkpoint *checkpoint, hc_model *model, hc_error *error);
