// The roofline: how near each kernel of the step comes to the two ceilings of this machine.
#pragma once

#include "verify/results.h"

// Measures the ceilings, and adds "roofline" to the results. Call it after the steps, on a device
// with time_kernels set. Rates are means over the ranks. Collective.
void hc_results_add_roofline(hc_results *results, const hc_run *run);

// Bytes a second of a[i] = b[i] + s c[i], counted as three reals an element, as STREAM does. Each
// array has `bytes`, which should be far more than the caches hold. The result is this rank's best
// try. All ranks of `comm` try at once, since they share a node's memory. Collective.
double hc_measure_triad(hc_device *device, MPI_Comm comm, size_t bytes, int tries);

// An array size for the triad that defeats the caches when all ranks of the node use it.
size_t hc_triad_bytes(const hc_device *device);

// How the measurements lay out an array of so many rows. The triad's three lie a plane apart.
hc_layout hc_ceiling_layout(int rows);
