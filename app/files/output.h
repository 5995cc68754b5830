// The output file: records of the state, in HDF5 that is also netCDF-4.
//
// Records go to a draft beside the file, which takes its place only when the run succeeds. Calls
// are collective, and fail on all ranks or none.
#pragma once

#include "app/files/checkpoint.h"

typedef struct hc_output hc_output;

// `settings` has one "section.key = value" a line, and none that depends on the partition, the
// machine or the names of the files written. `origin` is NULL unless the run is a restart; then
// the records that earlier runs wrote to `path` are carried over.
hc_output *hc_output_open(const char *path, hc_model *model, const char *settings,
                          const hc_origin *origin, hc_error *error);

// Adds a record, unless the file already reaches the model's step. Call it before writing that
// step's checkpoint, so that a run killed in between loses no record.
bool hc_output_write(hc_output *output, hc_error *error);

// One of these ends the output and frees it; both are harmless on NULL. After a failed run,
// hc_output_abandon leaves `path` as it was, and prints where the records written so far are.
bool hc_output_finish(hc_output *output, hc_error *error);
void hc_output_abandon(hc_output *output);
