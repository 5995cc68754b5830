// The build puts this ahead of comm/gpu_aware.c. It gives any MPI the query of MPICH, the only one
// that has all three answers, and mpi.c then answers it.
#pragma once

#include <mpi.h>

#undef OPEN_MPI

#ifndef MPIX_GPU_SUPPORT_HIP
#undef MPIX_GPU_SUPPORT_CUDA
#define MPIX_GPU_SUPPORT_CUDA 0
#define MPIX_GPU_SUPPORT_HIP 2
int MPIX_GPU_query_support(int gpu_type, int *is_supported);
#endif
