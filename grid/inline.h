// How to declare a small function that both host code and kernels call.
#pragma once

#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#endif

#if defined(__CUDACC__) || defined(__HIPCC__)
#define HC_ON_GPU 1
#define HC_SHARED static __host__ __device__ inline __attribute__((always_inline, unused))
#else
#define HC_SHARED static inline __attribute__((always_inline, unused))
#endif
