// The stand-in under the name of CUDA's C++ header, for a program such as the course's. It adds the
// default stream, CUDA's short forms of the calls, and launches of ordinary kernels.
#pragma once

extern "C" {
#include "verify/tests/stand_in/launch.h"
#include "verify/tests/stand_in/runtime.h"
}

#undef __global__
#define __global__
#define __host__

static const bool stand_in_has_default_stream = stand_in_allow_default_stream();

template <class T> cudaError_t cudaMalloc(T **memory, size_t bytes) {
    return cudaMalloc((void **)memory, bytes);
}

template <class T> cudaError_t cudaHostAlloc(T **memory, size_t bytes, unsigned flags) {
    return cudaHostAlloc((void **)memory, bytes, flags);
}

template <class T> cudaError_t cudaMallocHost(T **memory, size_t bytes) {
    return cudaHostAlloc(memory, bytes, cudaHostAllocDefault);
}

inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    return cudaMemcpyAsync(to, from, bytes, kind, NULL);
}

// Neither of these two promises that the host waits for work within the device.
inline cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind) {
    const cudaError_t error = cudaMemcpyAsync(to, from, bytes, kind);
    return error || kind == cudaMemcpyDeviceToDevice ? error : cudaStreamSynchronize(NULL);
}

inline cudaError_t cudaMemset(void *memory, int byte, size_t bytes) {
    return cudaMemsetAsync(memory, byte, bytes, NULL);
}

inline cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
    return cudaStreamCreateWithPriority(stream, flags, 0);
}

inline cudaError_t cudaStreamCreate(cudaStream_t *stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamDefault);
}

inline cudaError_t cudaEventCreate(cudaEvent_t *event) {
    return cudaEventCreateWithFlags(event, 0);
}

inline cudaError_t cudaEventRecord(cudaEvent_t event) {
    return cudaEventRecord(event, NULL);
}

// C++ has no chevrons, so chevrons.sed turns k<<<grid, block>>>(a, b) into
// stand_in_chevrons("k", k, grid, block)(a, b).
template <class... Parameters>
auto stand_in_chevrons(const char *name, void (*kernel)(Parameters...), dim3 grid, dim3 block,
                       size_t /* shared bytes */ = 0, cudaStream_t stream = NULL) {
    return [=](Parameters... arguments) {
        const auto call = [=] { kernel(arguments...); };
        stand_in_launch(
            name, [](const void *copy) { (*(decltype(call) *)copy)(); }, grid, block, stream, &call,
            sizeof call);
    };
}
