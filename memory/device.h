// Where kernels run and fields live: the CPU, a GPU, or the emulated device.
//
// Work on one stream runs in order; work on two streams is ordered only by events. On the CPU all
// work is done before its call returns, so the same calls serve every back end.
#pragma once

#include "memory/arena.h"
#include "memory/error.h"

typedef enum { HC_BACKEND_AUTO, HC_BACKEND_CPU, HC_BACKEND_GPU, HC_BACKEND_EMULATED } hc_backend;

// When the emulated device runs queued work: once something waits for it, or as soon as it can.
typedef enum { HC_SCHEDULE_LAZY, HC_SCHEDULE_EAGER } hc_schedule;

typedef enum { HC_STREAM_COMPUTE, HC_STREAM_HALO, HC_STREAM_COUNT } hc_stream;

typedef enum {
    HC_SPACE_HOST,
    HC_SPACE_DEVICE, // what kernels use; on the CPU, it is the host arena
    HC_SPACE_PINNED, // host memory that a device copies to and from without the host's help
    HC_SPACE_COMM,   // like HC_SPACE_DEVICE, but only for message buffers
    HC_SPACE_COUNT
} hc_space;

typedef struct {
    hc_backend backend;
    hc_schedule schedule;
    int threads;        // OpenMP threads of CPU kernels, at least 1
    int tile_x, tile_y; // largest CPU tile, or 0 for the default
    int node_rank;      // picks the GPU
    bool poison;        // hunks start as NaN, to expose reads of unset memory
    bool time_kernels;  // wait for each kernel, so that its timer holds its run time
    hc_arena_settings arena[HC_SPACE_COUNT];
} hc_device_settings;

typedef struct hc_event hc_event;

typedef struct hc_device {
    hc_device_settings settings; // with `backend` resolved: never HC_BACKEND_AUTO
    int gpu, gpus;               // this rank's GPU and the node's count; -1 and 0 without one
    char name[128];              // such as "CPU" or the GPU's product name
    char bus_id[32];             // the GPU's PCI address, or empty
    char driver[64];             // the GPU's driver and runtime versions, or empty
    double memory;               // the GPU's bytes, or 0 where the fields are in the node's memory
    hc_arena *arena[HC_SPACE_COUNT];
    const struct hc_driver *calls; // see memory/backend.h
    void *state;                   // the driver's private data
} hc_device;

// One thread, the automatic back end, and the default arenas.
hc_device_settings hc_device_defaults(void);

// This process's rank on its node by the launcher's environment, or 0. Needs no MPI.
int hc_node_rank_from_environment(void);

// "cuda", "hip" or "none": the GPU back end in this binary.
const char *hc_gpu_platform(void);

// Whether this binary has the tests' stand-in in place of the vendor's runtime.
bool hc_gpu_is_stand_in(void);

// "auto", "cpu", "gpu" or "emulated".
const char *hc_backend_name(hc_backend backend);

// May be called before MPI_Init. Several devices may be open at once.
hc_device *hc_device_open(const hc_device_settings *settings, hc_error *error);
void hc_device_close(hc_device *device);

// Whether it is a GPU, and neither the emulated device nor the stand-in.
bool hc_device_is_real_gpu(const hc_device *device);

// The arena for a space on this back end.
hc_arena *hc_device_arena(hc_device *device, hc_space space);

// For the out-of-memory message: the job's ranks, and the bytes of fields that this one will need.
void hc_device_expect(hc_device *device, int ranks, size_t field_bytes);

// Queue a copy between any two spaces, or a clearing of device memory. Both ends must stay
// untouched until the stream has got that far.
void hc_device_copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes);
void hc_device_zero(hc_device *device, hc_stream stream, void *block, size_t bytes);

// Pins host memory that no arena owns, until it is unpinned. No queued work may use it by then.
void hc_device_pin(hc_device *device, void *memory, size_t bytes);
void hc_device_unpin(hc_device *device, void *memory);

// The address to give MPI for device memory. It differs only on the emulated device.
void *hc_device_address_for_mpi(hc_device *device, void *block);

hc_event *hc_event_create(hc_device *device);
void hc_event_destroy(hc_device *device, hc_event *event); // harmless on NULL

// The event happens when the work queued on the stream so far is done. Record it again only after
// the host has seen it happen.
void hc_event_record(hc_device *device, hc_event *event, hc_stream stream);
bool hc_event_happened(hc_device *device, hc_event *event);
void hc_event_wait(hc_device *device, hc_event *event); // the host waits

// Later work on `waiter` waits for the work queued on `other` so far. The host does not wait.
void hc_stream_join(hc_device *device, hc_stream waiter, hc_stream other);
void hc_stream_wait(hc_device *device, hc_stream stream); // the host waits

// From now on, `begin` and `end` are called around every call that a stuck device could block. So a
// higher folder can put a deadline on those calls.
void hc_device_watch_with(void (*begin)(const char *what), void (*end)(void));

// For the kernel launchers. The emulated device keeps a copy of the payload, of at most 4 KiB, and
// calls `run` on it in the stream's order.
void hc_emulated_enqueue(hc_device *device, hc_stream stream, void (*run)(const void *payload),
                         const void *payload, size_t bytes);

// Call these before and after a launch on a GPU. The first gives a cudaStream_t or hipStream_t.
void *hc_gpu_stream(hc_device *device, hc_stream stream);
void hc_gpu_check_launch(const char *kernel);
