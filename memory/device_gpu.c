// The CUDA and HIP back ends. The two runtimes differ by a prefix and a few names, so GPU(Malloc)
// stands for cudaMalloc or hipMalloc. This is plain C, for the host's compiler.
#include "memory/backend.h"

#ifdef HC_WITH_GPU

#include "memory/text.h"
#include "memory/timer.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef HC_HIP
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ // NOLINT(bugprone-reserved-identifier): the runtime's own switch
#endif
#include <hip/hip_runtime_api.h>
#include <hip/hip_version.h>
#define PLATFORM "hip"
#define GPU(name) hip##name
#define MALLOC_PINNED(pointer, bytes) hipHostMalloc(pointer, bytes, hipHostMallocDefault)
#define FREE_PINNED hipHostFree
#define OUT_OF_MEMORY hipErrorOutOfMemory
#define VISIBLE_TO_HOST hipEventReleaseToSystem // else writes may still be in the GPU's cache
#define DRIVER_FILE "/dev/kfd"
#define DRIVER_MODULE "amdgpu"
#define TELLS_OF_BROKEN_DRIVER false // it says "no device" then too
#define LACKS_HOST_FUNCTIONS (HIP_VERSION < 50300000)
typedef hipDeviceProp_t properties;
#if __has_include(<rocprofiler-sdk-roctx/roctx.h>)
#include <rocprofiler-sdk-roctx/roctx.h>
#define RANGE(name) roctxRange##name
#elif __has_include(<roctracer/roctx.h>) // deprecated, but older ROCm has no other
#include <roctracer/roctx.h>
#define RANGE(name) roctxRange##name
#endif
#else
#include <cuda_runtime_api.h>
#define PLATFORM "cuda"
#define GPU(name) cuda##name
#define MALLOC_PINNED(pointer, bytes) cudaHostAlloc(pointer, bytes, cudaHostAllocDefault)
#define FREE_PINNED cudaFreeHost
#define OUT_OF_MEMORY cudaErrorMemoryAllocation
#define VISIBLE_TO_HOST 0
#define DRIVER_FILE "/dev/nvidiactl"
#define DRIVER_MODULE "nvidia"
#define TELLS_OF_BROKEN_DRIVER true
#define LACKS_HOST_FUNCTIONS 0
typedef struct cudaDeviceProp properties;
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#define RANGE(name) nvtxRange##name
#endif
#endif

typedef GPU(Error_t) gpu_result;
typedef GPU(Stream_t) gpu_stream;
typedef GPU(Event_t) gpu_event;

enum { JOIN_EVENTS = 64 };

typedef struct {
    gpu_stream stream[HC_STREAM_COUNT];
    gpu_event join_event[JOIN_EVENTS]; // used in turn
    int next_join_event;
} gpu_state;

// A fault in a kernel is reported by some later call, and every call after that fails.
static void check(gpu_result result, const char *what) {
    if (result != GPU(Success))
        hc_fatal(HC_EXIT_SYSTEM, "the GPU failed: %s\n  in %s,\n  or in work queued before that",
                 GPU(GetErrorString)(result), what);
}

// A call that only queues work waits too, when the queue is full. So all are watched.
#define CHECK(call) (hc_driver_wait_begin(), check(call, #call), hc_driver_wait_end())

// Whether a call gave the result `expected`, which is not a failure. Any other error is fatal.
static bool result_is(gpu_result result, gpu_result expected, const char *what) {
    if (result != expected)
        check(result, what);
    return result == expected;
}

static gpu_stream native(const hc_device *device, hc_stream stream) {
    return ((const gpu_state *)device->state)->stream[stream];
}

// A launch follows. It must not be blamed for an earlier call that failed harmlessly: a full card,
// an event that was not ready, or MPI asking about a host pointer.
void *hc_gpu_stream(hc_device *device, hc_stream stream) {
    (void)GPU(GetLastError)();
    hc_driver_wait_begin();
    return native(device, stream);
}

void hc_gpu_check_launch(const char *kernel) {
    hc_driver_wait_end();
    check(GPU(GetLastError)(), kernel);
}

static void *take(void *context, size_t bytes) {
    (void)context;
    void *hunk = NULL;
    return result_is(GPU(Malloc)(&hunk, bytes), OUT_OF_MEMORY, "an allocation") ? NULL : hunk;
}

static void *take_pinned(void *context, size_t bytes) {
    (void)context;
    void *hunk = NULL;
    return result_is(MALLOC_PINNED(&hunk, bytes), OUT_OF_MEMORY, "pinning memory") ? NULL : hunk;
}

static void wait_for_stream(hc_device *device, hc_stream stream) {
    CHECK(GPU(StreamSynchronize)(native(device, stream)));
}

static void give_back(void *context, void *hunk, size_t bytes) {
    (void)context, (void)bytes;
    CHECK(GPU(Free)(hunk));
}

static void give_back_pinned(void *context, void *hunk, size_t bytes) {
    (void)context, (void)bytes;
    CHECK(FREE_PINNED(hunk));
}

static void pin(void *memory, size_t bytes) {
    CHECK(GPU(HostRegister)(memory, bytes, GPU(HostRegisterDefault)));
}

static void unpin(void *memory) {
    CHECK(GPU(HostUnregister)(memory));
}

// Addresses are unified, so the runtime works out the direction.
static void copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes) {
    CHECK(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), native(device, stream)));
}

static void fill(hc_device *device, hc_stream stream, void *block, int byte, size_t bytes) {
    CHECK(GPU(MemsetAsync)(block, byte, bytes, native(device, stream)));
}

#if LACKS_HOST_FUNCTIONS
static void write_time(gpu_stream stream, gpu_result result, void *when) {
    (void)stream, (void)result;
    *(double *)when = hc_now();
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    CHECK(GPU(StreamAddCallback)(native(device, stream), write_time, when, 0));
}
#else
static void write_time(void *when) {
    *(double *)when = hc_now();
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    CHECK(GPU(LaunchHostFunc)(native(device, stream), write_time, when));
}
#endif

static gpu_event new_event(unsigned flags) {
    gpu_event event = NULL;
    CHECK(GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming) | flags));
    return event;
}

static void *create_event(void) {
    return new_event(VISIBLE_TO_HOST);
}

static void destroy_event(void *event) {
    CHECK(GPU(EventDestroy)(event));
}

static void record(hc_device *device, void *event, hc_stream stream) {
    CHECK(GPU(EventRecord)(event, native(device, stream)));
}

static bool happened(void *event) {
    return !result_is(GPU(EventQuery)(event), GPU(ErrorNotReady), "a test of an event");
}

static void wait_for_event(void *event) {
    CHECK(GPU(EventSynchronize)(event));
}

// HIP leaves it undefined to record an event that is still pending. Each event was last used many
// joins ago, so the host rarely has to wait for it.
static void join(hc_device *device, hc_stream waiter, hc_stream other) {
    gpu_state *state = device->state;
    gpu_event event = state->join_event[state->next_join_event];
    state->next_join_event = (state->next_join_event + 1) % JOIN_EVENTS;
    CHECK(GPU(EventSynchronize)(event));
    CHECK(GPU(EventRecord)(event, native(device, other)));
    CHECK(GPU(StreamWaitEvent)(native(device, waiter), event, 0));
}

// The level of the API that the driver supports, which many versions of it share. With CUDA it is 0
// if the driver's library is missing.
static int driver_api(void) {
    int level = 0;
    return GPU(DriverGetVersion)(&level) == GPU(Success) ? level : 0;
}

// The amdgpu module that comes with Linux has no version of its own.
static void describe_driver(hc_device *device) {
    char version[24] = "unknown";
    sscanf(hc_first_line("/sys/module/" DRIVER_MODULE "/version").text, "%18s", version);
    int runtime = 0;
    (void)GPU(RuntimeGetVersion)(&runtime); // before CUDA 12 it fails if the driver does
    hc_append(device->driver, sizeof device->driver, PLATFORM " driver %s, API %d, runtime %d",
              version, driver_api(), runtime);
}

// Whether the user or the scheduler has hidden all GPUs, with a list such as "" or "-1".
static bool gpus_are_hidden(void) {
    static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES",
                                            "ROCR_VISIBLE_DEVICES"};
    for (size_t n = 0; n < sizeof variables / sizeof *variables; n++) {
        const char *list = getenv(variables[n]);
        if (list && !isdigit((unsigned char)*list) && *list != 'G' && *list != 'M')
            return true; // it starts with no number, "GPU-" or "MIG-"
    }
    return false;
}

// Tells a broken driver from a node without GPUs, after the runtime has found none.
static bool driver_is_broken(gpu_result result) {
    const bool loaded = access(DRIVER_FILE, F_OK) == 0 && !gpus_are_hidden();
    if (result == GPU(Success) || result == GPU(ErrorNoDevice))
        return loaded && !TELLS_OF_BROKEN_DRIVER;
    return loaded || driver_api() > 0; // CUDA has one error for an old driver and for none
}

static void describe(hc_device *device) {
    properties found;
    CHECK(GPU(GetDeviceProperties)(&found, device->gpu));
    CHECK(GPU(DeviceGetPCIBusId)(device->bus_id, (int)sizeof device->bus_id, device->gpu));
    snprintf(device->name, sizeof device->name, "%.127s", found.name);
    device->memory = (double)found.totalGlobalMem;
    describe_driver(device);
}

// Neither stream waits for the default one, which MPI may use. The halo stream's small kernels go
// ahead of the interior's waiting blocks, so that messages leave early.
static gpu_state *create_streams(void) {
    gpu_state *state = hc_allocate(1, sizeof *state);
    int least = 0, greatest = 0;
    CHECK(GPU(DeviceGetStreamPriorityRange)(&least, &greatest));
    for (int stream = 0; stream < HC_STREAM_COUNT; stream++)
        CHECK(GPU(StreamCreateWithPriority)(&state->stream[stream], GPU(StreamNonBlocking),
                                            stream == HC_STREAM_HALO ? greatest : 0));
    for (int n = 0; n < JOIN_EVENTS; n++)
        state->join_event[n] = new_event(0);
    return state;
}

static bool fail_without_gpu(hc_device *device, gpu_result result, hc_error *error) {
    if (!driver_is_broken(result))
        return hc_fail(error, HC_EXIT_SYSTEM,
                       "device.backend = gpu, but no GPU was found\n  " PLATFORM " says: %s\n"
                       "  Run on a node with a GPU and its driver, or set device.backend = cpu.",
                       GPU(GetErrorString)(result));
    describe_driver(device);
    return hc_fail(error, HC_EXIT_SYSTEM,
                   "the GPU's driver does not work (%s)\n  " PLATFORM " says: %s\n"
                   "  See that the job asks for GPUs and may open " DRIVER_FILE ". Otherwise\n"
                   "  update or restart the driver, build with a toolkit no newer than it,\n"
                   "  or set device.backend = cpu.",
                   device->driver, GPU(GetErrorString)(result));
}

static bool open_gpu(hc_device *device, hc_error *error) {
    int count = 0; // not written when there is no driver
    gpu_result result = GPU(GetDeviceCount)(&count);
    if (result != GPU(Success) || count == 0)
        return fail_without_gpu(device, result, error);
    device->gpus = count;
    device->gpu = device->settings.node_rank % count;
    result = GPU(SetDevice)(device->gpu);
    if (result == GPU(Success))
        result = GPU(Free)(NULL); // makes the context now, for MPI_Init to find
    if (result != GPU(Success))
        return hc_fail(error, HC_EXIT_SYSTEM,
                       "GPU %d of this node's %d cannot be used\n  " PLATFORM " says: %s\n"
                       "  See that no other process holds it, or set device.backend = cpu.",
                       device->gpu, count, GPU(GetErrorString)(result));
    describe(device);
    device->state = create_streams();
#ifdef RANGE
    hc_timer_announce_to(RANGE(PushA), RANGE(Pop));
#endif
    return true;
}

static void close_gpu(hc_device *device) {
    gpu_state *state = device->state;
    for (int n = 0; n < JOIN_EVENTS; n++)
        CHECK(GPU(EventDestroy)(state->join_event[n]));
    for (int stream = 0; stream < HC_STREAM_COUNT; stream++)
        CHECK(GPU(StreamDestroy)(state->stream[stream]));
}

const hc_driver hc_gpu_driver = {.open = open_gpu,
                                 .close = close_gpu,
                                 .device_memory = {take, give_back, .on_device = true},
                                 .pinned_memory = {take_pinned, give_back_pinned},
                                 .pin = pin,
                                 .unpin = unpin,
                                 .copy = copy,
                                 .fill = fill,
                                 .note_time = note_time,
                                 .create_event = create_event,
                                 .destroy_event = destroy_event,
                                 .record = record,
                                 .happened = happened,
                                 .wait_for_event = wait_for_event,
                                 .join = join,
                                 .wait_for_stream = wait_for_stream};

#else

#define PLATFORM "none"

static bool refuse(hc_device *device, hc_error *error) {
    (void)device;
    return hc_fail(error, HC_EXIT_SYSTEM,
                   "device.backend = gpu, but this binary was built without a GPU back end\n"
                   "  Build with -DHALOCLINE_GPU=cuda or hip, or set device.backend = cpu.");
}

const hc_driver hc_gpu_driver = {.open = refuse};

#endif

const char *hc_gpu_platform(void) {
    return PLATFORM;
}

bool hc_gpu_is_stand_in(void) {
#ifdef STAND_IN_RUNTIME // which its headers define
    return true;
#else
    return false;
#endif
}
