// Includes MPI and the GPU's runtime. Under hipcc it maps CUDA's names to HIP's, so that a program
// in CUDA also builds for AMD's GPUs.
#pragma once

#define MPICH_SKIP_MPICXX 1 // only MPI's C interface is used
#define OMPI_SKIP_MPICXX 1
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h> // MPIX_Query_cuda_support
#endif

#ifndef __HIPCC__
#include <cuda_runtime.h>
#else
#include <hip/hip_runtime.h>

#define cudaError_t hipError_t
#define cudaSuccess hipSuccess
#define cudaErrorNotReady hipErrorNotReady
#define cudaGetErrorString hipGetErrorString
#define cudaGetLastError hipGetLastError

#define cudaGetDeviceCount hipGetDeviceCount
#define cudaGetDevice hipGetDevice
#define cudaSetDevice hipSetDevice
#define cudaDeviceSynchronize hipDeviceSynchronize

#define cudaMalloc hipMalloc
#define cudaFree hipFree
#define cudaMallocHost hipHostMalloc
#define cudaHostAlloc hipHostMalloc
#define cudaHostAllocDefault hipHostMallocDefault
#define cudaFreeHost hipHostFree
#define cudaMemset hipMemset
#define cudaMemsetAsync hipMemsetAsync
#define cudaMemcpy hipMemcpy
#define cudaMemcpyAsync hipMemcpyAsync
#define cudaMemcpyDefault hipMemcpyDefault
#define cudaMemcpyHostToDevice hipMemcpyHostToDevice
#define cudaMemcpyDeviceToHost hipMemcpyDeviceToHost
#define cudaMemcpyDeviceToDevice hipMemcpyDeviceToDevice

#define cudaStream_t hipStream_t
#define cudaStreamDefault hipStreamDefault
#define cudaStreamNonBlocking hipStreamNonBlocking
#define cudaDeviceGetStreamPriorityRange hipDeviceGetStreamPriorityRange
#define cudaStreamCreate hipStreamCreate
#define cudaStreamCreateWithFlags hipStreamCreateWithFlags
#define cudaStreamCreateWithPriority hipStreamCreateWithPriority
#define cudaStreamDestroy hipStreamDestroy
#define cudaStreamSynchronize hipStreamSynchronize
#define cudaStreamWaitEvent hipStreamWaitEvent

#define cudaEvent_t hipEvent_t
#define cudaEventDisableTiming hipEventDisableTiming
#define cudaEventCreate hipEventCreate
#define cudaEventCreateWithFlags hipEventCreateWithFlags
#define cudaEventDestroy hipEventDestroy
#define cudaEventRecord hipEventRecord
#define cudaEventQuery hipEventQuery
#define cudaEventSynchronize hipEventSynchronize

// MPI is asked about AMD's GPUs instead. A library that does not know them cannot be asked.
#undef MPIX_GPU_SUPPORT_CUDA
#undef MPIX_CUDA_AWARE_SUPPORT
#if defined(MPIX_GPU_SUPPORT_HIP)
#define MPIX_GPU_SUPPORT_CUDA MPIX_GPU_SUPPORT_HIP
#elif defined(MPIX_ROCM_AWARE_SUPPORT)
#define MPIX_CUDA_AWARE_SUPPORT MPIX_ROCM_AWARE_SUPPORT
#define MPIX_Query_cuda_support MPIX_Query_rocm_support
#endif
#endif
