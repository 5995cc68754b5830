// What a back end must supply. memory/device.h is written once over these few calls.
#pragma once

#include "memory/device.h"

typedef struct hc_driver {
    // `open` fills in the device's name and allocates its state. `close` may be NULL. It is called
    // after the arenas are destroyed, and before the state is freed.
    bool (*open)(hc_device *device, hc_error *error);
    void (*close)(hc_device *device);

    // Hunks of device memory and of pinned host memory. The context is the device. Its streams
    // have finished their work when a hunk is given back.
    hc_arena_source device_memory, pinned_memory;
    void *(*address_for_mpi)(void *block);   // NULL if MPI takes the block's own address
    void (*pin)(void *memory, size_t bytes); // both NULL if all host memory is alike
    void (*unpin)(void *memory);

    // Work that is queued on a stream.
    void (*copy)(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes);
    void (*fill)(hc_device *device, hc_stream stream, void *block, int byte, size_t bytes);
    void (*note_time)(hc_device *device, hc_stream stream, double *when); // *when = hc_now()

    // Calls that order the work. Each is NULL if the back end has nothing to do.
    void *(*create_event)(void);
    void (*destroy_event)(void *event);
    void (*record)(hc_device *device, void *event, hc_stream stream);
    bool (*happened)(void *event);
    void (*wait_for_event)(void *event);
    void (*join)(hc_device *device, hc_stream waiter, hc_stream other);
    void (*wait_for_stream)(hc_device *device, hc_stream stream);
} hc_driver;

extern const hc_driver hc_cpu_driver, hc_emulated_driver, hc_gpu_driver;

// A driver puts these around each call that waits for the device. See hc_device_watch_with.
void hc_driver_wait_begin(void);
void hc_driver_wait_end(void);

// Hunks of ordinary host memory, untouched. The context is not used.
void *hc_host_take(void *context, size_t bytes);
void hc_host_give_back(void *context, void *hunk, size_t bytes);
