// Whether MPI can be handed pointers to device memory.
#pragma once

#include "memory/device.h"

typedef enum { HC_GPU_SUPPORT_NO, HC_GPU_SUPPORT_YES, HC_GPU_SUPPORT_UNKNOWN } hc_gpu_support;

// What the library says, which is only a hint. Any MPI works with the emulated device.
hc_gpu_support hc_mpi_is_gpu_aware(const hc_device *device);

// The setting that turns GPU support on in this MPI library, such as "MPIR_CVAR_ENABLE_GPU=1".
const char *hc_mpi_gpu_switch(void);

// Call this before MPI gets a device pointer. The report of a crash then names that setting.
void hc_warn_of_device_pointers(void);
