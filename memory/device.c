// Chooses a back end, gives it its arenas, and passes calls on to its driver.
#include "memory/device.h"

#include "memory/backend.h"
#include "memory/timer.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { NAN_BYTE = 0xff }; // repeated, a NaN of either precision

struct hc_event {
    void *native; // the driver's own
};

hc_device_settings hc_device_defaults(void) {
    hc_device_settings settings = {.backend = HC_BACKEND_AUTO, .threads = 1};
    // MPI registers memory by allocation, so replacing the hunks of message buffers is costly.
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        settings.arena[space] = (hc_arena_settings){.initial = -1,
                                                    .hunk = 8 << 20,
                                                    .release = INT64_MAX,
                                                    .defragment = space != HC_SPACE_COMM};
    return settings;
}

// Slurm comes last. Under another launcher, its variable counts that launcher's daemons, not ranks.
int hc_node_rank_from_environment(void) {
    static const char *const variables[] = {"MPI_LOCALRANKID",
                                            "OMPI_COMM_WORLD_LOCAL_RANK",
                                            "MVP_COMM_WORLD_LOCAL_RANK",
                                            "MV2_COMM_WORLD_LOCAL_RANK",
                                            "PALS_LOCAL_RANKID",
                                            "FLUX_TASK_LOCAL_ID",
                                            "SLURM_LOCALID"};
    for (size_t n = 0; n < sizeof variables / sizeof *variables; n++) {
        const char *text = getenv(variables[n]);
        char *end = NULL;
        const long rank = text ? strtol(text, &end, 10) : -1;
        if (rank >= 0 && rank <= INT_MAX && end != text && *end == '\0')
            return (int)rank;
    }
    return 0;
}

const char *hc_backend_name(hc_backend backend) {
    static const char *const names[] = {"auto", "cpu", "gpu", "emulated"};
    return names[backend];
}

static void poison_host(void *context, void *hunk, size_t bytes) {
    (void)context;
    memset(hunk, NAN_BYTE, bytes);
}

// This waits, because the other stream or MPI may be the first to use the hunk.
static void poison_device(void *context, void *hunk, size_t bytes) {
    hc_device *device = context;
    device->calls->fill(device, HC_STREAM_COMPUTE, hunk, NAN_BYTE, bytes);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
}

// Queued work may still use a hunk, and CUDA says only that freeing it "may" wait for that work.
static void wait_for_streams(void *device) {
    hc_stream_wait(device, HC_STREAM_HALO);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
}

static void create_arenas(hc_device *device) {
    static const char *const names[HC_SPACE_COUNT] = {"host", "device", "pinned", "comm"};
    const hc_driver *driver = device->calls;
    hc_arena_source sources[HC_SPACE_COUNT] = {{hc_host_take, hc_host_give_back},
                                               driver->device_memory,
                                               driver->pinned_memory,
                                               driver->device_memory};
    for (int space = 0; space < HC_SPACE_COUNT; space++) {
        hc_arena_source *source = &sources[space];
        source->context = device;
        source->drain = space == HC_SPACE_HOST ? NULL : wait_for_streams;
        if (device->settings.poison)
            source->prepare = source->on_device ? poison_device : poison_host;
        device->arena[space] =
            hc_arena_create(names[space], device->settings.arena[space], *source);
    }
}

static bool open_driver(hc_device *device, hc_backend backend, hc_error *error) {
    static const hc_driver *const drivers[] = {NULL, &hc_cpu_driver, &hc_gpu_driver,
                                               &hc_emulated_driver};
    device->settings.backend = backend;
    device->calls = drivers[backend];
    return device->calls->open(device, error);
}

hc_device *hc_device_open(const hc_device_settings *settings, hc_error *error) {
    hc_device *device = hc_allocate(1, sizeof *device);
    *device = (hc_device){.settings = *settings, .gpu = -1};
    const bool automatic = settings->backend == HC_BACKEND_AUTO;
    hc_error reason;
    bool opened = open_driver(device, automatic ? HC_BACKEND_GPU : settings->backend, &reason);
    // A GPU that is there but does not work is an error, and never a reason to use the CPU quietly.
    if (!opened && automatic && device->gpus == 0 && !*device->driver)
        opened = open_driver(device, HC_BACKEND_CPU, &reason);
    if (!opened) {
        *error = reason;
        free(device);
        return NULL;
    }
    create_arenas(device);
    return device;
}

void hc_device_close(hc_device *device) {
    if (!device)
        return;
    wait_for_streams(device);
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        hc_arena_destroy(device->arena[space]);
    if (device->calls->close)
        device->calls->close(device);
    free(device->state);
    free(device);
}

bool hc_device_is_real_gpu(const hc_device *device) {
    return device->settings.backend == HC_BACKEND_GPU && !hc_gpu_is_stand_in();
}

hc_arena *hc_device_arena(hc_device *device, hc_space space) {
    const bool on_host = space == HC_SPACE_DEVICE && device->settings.backend == HC_BACKEND_CPU;
    return device->arena[on_host ? HC_SPACE_HOST : space];
}

void hc_device_expect(hc_device *device, int ranks, size_t field_bytes) {
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        hc_arena_expect(device->arena[space], ranks, 0);
    hc_arena_expect(hc_device_arena(device, HC_SPACE_DEVICE), ranks, field_bytes);
}

void hc_device_copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes) {
    if (bytes == 0)
        return;
    hc_span *span = hc_trace_work_begin(device, stream);
    device->calls->copy(device, stream, to, from, bytes);
    hc_trace_work_end(device, span);
}

void hc_device_zero(hc_device *device, hc_stream stream, void *block, size_t bytes) {
    if (bytes > 0)
        device->calls->fill(device, stream, block, 0, bytes);
}

void hc_device_pin(hc_device *device, void *memory, size_t bytes) {
    if (device->calls->pin)
        device->calls->pin(memory, bytes);
}

void hc_device_unpin(hc_device *device, void *memory) {
    if (device->calls->unpin)
        device->calls->unpin(memory);
}

void *hc_device_address_for_mpi(hc_device *device, void *block) {
    return device->calls->address_for_mpi ? device->calls->address_for_mpi(block) : block;
}

hc_event *hc_event_create(hc_device *device) {
    hc_event *event = hc_allocate(1, sizeof *event);
    if (device->calls->create_event)
        event->native = device->calls->create_event();
    return event;
}

void hc_event_destroy(hc_device *device, hc_event *event) {
    if (event && device->calls->destroy_event)
        device->calls->destroy_event(event->native);
    free(event);
}

void hc_event_record(hc_device *device, hc_event *event, hc_stream stream) {
    if (device->calls->record)
        device->calls->record(device, event->native, stream);
}

bool hc_event_happened(hc_device *device, hc_event *event) {
    return !device->calls->happened || device->calls->happened(event->native);
}

void hc_event_wait(hc_device *device, hc_event *event) {
    if (device->calls->wait_for_event)
        device->calls->wait_for_event(event->native);
}

void hc_stream_join(hc_device *device, hc_stream waiter, hc_stream other) {
    if (device->calls->join && waiter != other)
        device->calls->join(device, waiter, other);
}

void hc_stream_wait(hc_device *device, hc_stream stream) {
    if (device->calls->wait_for_stream)
        device->calls->wait_for_stream(device, stream);
}
