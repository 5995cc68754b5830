// The timeline of trace.file: every rank's trace as one file that Perfetto opens.
#pragma once

#include "memory/error.h"

#include <mpi.h>

// Starts recording. The ranks share `spans` evenly, and each keeps its earliest. Collective.
void hc_trace_file_begin(MPI_Comm comm, int spans);

// Stops recording and writes the file. No device may have work queued. Collective.
bool hc_trace_file_write(MPI_Comm comm, const char *path, hc_error *error);
