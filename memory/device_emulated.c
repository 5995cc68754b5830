// The emulated device: the CPU under a GPU's rules, with deferred work and guarded memory.
#include "memory/backend.h"
#include "memory/emulated.h"
#include "memory/timer.h"

#include <stdlib.h>
#include <string.h>

enum { ARGUMENT_BYTES = 4096 };

typedef struct {
    hc_marker marker;
    int polls;
} emulated_event;

static hc_queue **queues_of(hc_device *device) {
    return device->state;
}

static void wait_for_stream(hc_device *device, hc_stream stream) {
    hc_marker_reach(hc_queue_end(queues_of(device)[stream]));
}

static void run_if_eager(hc_device *device, hc_stream stream) {
    if (device->settings.schedule == HC_SCHEDULE_EAGER)
        wait_for_stream(device, stream);
}

void hc_emulated_enqueue(hc_device *device, hc_stream stream, void (*run)(const void *payload),
                         const void *payload, size_t bytes) {
    if (bytes > ARGUMENT_BYTES)
        hc_fatal(HC_EXIT_SYSTEM, "a launch has %zu bytes of arguments, and a GPU takes %d", bytes,
                 ARGUMENT_BYTES);
    hc_queue_add(queues_of(device)[stream], run, payload, bytes);
    run_if_eager(device, stream);
}

static void join(hc_device *device, hc_stream waiter, hc_stream other) {
    hc_queue_join(queues_of(device)[waiter], hc_queue_end(queues_of(device)[other]));
    run_if_eager(device, waiter);
}

static void *create_event(void) {
    return hc_allocate(1, sizeof(emulated_event));
}

static void record(hc_device *device, void *event, hc_stream stream) {
    *(emulated_event *)event = (emulated_event){.marker = hc_queue_end(queues_of(device)[stream])};
}

static void wait_for_event(void *event) {
    hc_marker_reach(((emulated_event *)event)->marker);
}

static bool happened(void *event) {
    emulated_event *e = event;
    return hc_marker_poll(e->marker, &e->polls);
}

static void explain_fault(void) {
    hc_fatal(HC_EXIT_SYSTEM,
             "host code touched device memory, in \"%s\"\n"
             "  On a GPU this is a crash. Use a kernel or hc_device_copy, and give MPI\n"
             "  the address from hc_device_address_for_mpi.",
             hc_current_phase());
}

static void *take(void *context, size_t bytes) {
    (void)context;
    return hc_guarded_map(bytes, explain_fault);
}

static void give_back(void *context, void *hunk, size_t bytes) {
    (void)context, (void)bytes;
    hc_guarded_unmap(hunk);
}

typedef struct {
    void *to;
    const void *from; // or NULL, to repeat `byte`
    size_t bytes;
    int byte;
} transfer;

static void run_transfer(const void *payload) {
    const transfer *t = payload;
    if (t->from)
        memcpy(t->to, t->from, t->bytes);
    else // by the second address, since each page that the public one has used slows its guard
        memset(hc_guarded_second_address(t->to), t->byte, t->bytes);
}

static void copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes) {
    const transfer t = {to, from, bytes};
    hc_emulated_enqueue(device, stream, run_transfer, &t, sizeof t);
}

static void fill(hc_device *device, hc_stream stream, void *block, int byte, size_t bytes) {
    if (hc_guarded_second_address(block) == block)
        hc_fatal(HC_EXIT_SYSTEM, "a device was asked to clear memory that is not its own");
    const transfer t = {block, NULL, bytes, byte};
    hc_emulated_enqueue(device, stream, run_transfer, &t, sizeof t);
}

static void write_time(const void *payload) {
    **(double *const *)payload = hc_now();
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    hc_emulated_enqueue(device, stream, write_time, (const void *)&when, sizeof when);
}

static bool open_emulated(hc_device *device, hc_error *error) {
    (void)error;
    snprintf(device->name, sizeof device->name, "emulated device (a checking tool, not a GPU)");
    device->state = hc_allocate(HC_STREAM_COUNT, sizeof(hc_queue *));
    for (int stream = 0; stream < HC_STREAM_COUNT; stream++)
        queues_of(device)[stream] = hc_queue_create();
    return true;
}

static void close_emulated(hc_device *device) {
    for (int stream = 0; stream < HC_STREAM_COUNT; stream++)
        hc_queue_destroy(queues_of(device)[stream]);
}

const hc_driver hc_emulated_driver = {.open = open_emulated,
                                      .close = close_emulated,
                                      .device_memory = {take, give_back, .on_device = true},
                                      .pinned_memory = {hc_host_take, hc_host_give_back},
                                      .address_for_mpi = hc_guarded_second_address,
                                      .copy = copy,
                                      .fill = fill,
                                      .note_time = note_time,
                                      .create_event = create_event,
                                      .destroy_event = free,
                                      .record = record,
                                      .happened = happened,
                                      .wait_for_event = wait_for_event,
                                      .join = join,
                                      .wait_for_stream = wait_for_stream};
