// The build puts this ahead of each of Halocline's kernel files. They then take the GPU's
// vocabulary and launcher, of grid/kernel_gpu.h.
#pragma once

#include "grid/launch.h"
#include "verify/tests/stand_in/launch.h"

typedef void *hc_native_stream;

#define HC_ON_GPU 1
#define HC_IN_PLACE
#define HC_IN_REGISTER "+r"

// Private values start as NaN, and the rules that a GPU takes on trust are checked.
#define HC_PRIVATE(type, name)                                                                     \
    type name;                                                                                     \
    memset(&(name), 0xff, sizeof(name))
#define hc_require(rule, misuse) ((rule) ? (void)0 : hc_kernel_misuse(misuse))

#define HC_REGISTER(name)                                                                          \
    typedef struct {                                                                               \
        hc_tiling tiling;                                                                          \
        name##_args args;                                                                          \
    } name##_parameters;                                                                           \
    static void name##_thread(const void *parameters) {                                            \
        const name##_parameters *p = parameters;                                                   \
        name##_grid(p->tiling, p->args);                                                           \
    }

#define HC_LAUNCH(name, tiles, shares, threads, stream, tiling, args)                              \
    stand_in_launch(#name, name##_thread, (dim3){tiles, shares, 1}, (dim3){threads, 1, 1}, stream, \
                    &(name##_parameters){tiling, args}, sizeof(name##_parameters))
