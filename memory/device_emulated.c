// The emulated device's streams: queues that the host's own thread runs, at the worst moment and in
// the worst order that a GPU would be allowed to choose.
#include "memory/backend.h"
#include "memory/emulated_memory.h"
#include "memory/timer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(HC_STREAM_COUNT == 2, "a stream waits only for the one other stream");

enum {
    QUEUE_LENGTH = 512, // a GPU's queue is finite too, and holds up the host when full
    PAYLOAD_BYTES = 4096,
    IDLE_POLLS = 2, // that find a lazy event still pending
};

typedef struct {
    void (*run)(const void *payload); // NULL for a join
    int64_t ticket;                   // its place among all tasks, in the host's order
    int64_t needs;                    // tasks of the other stream that must be done first
    _Alignas(16) char payload[PAYLOAD_BYTES];
} task;

typedef struct {
    int64_t queued, done; // counts of tasks
    task ring[QUEUE_LENGTH];
} queue;

static queue *queue_of(hc_device *device, hc_stream stream) {
    return (queue *)device->state + stream;
}

static queue *other_queue(hc_device *device, hc_stream stream) {
    return (queue *)device->state + (1 - stream);
}

static task *task_at(queue *q, int64_t position) {
    return &q->ring[position % QUEUE_LENGTH];
}

// How far a queue can get towards its goal while the other stands still.
static int64_t reach(queue *q, int64_t goal, const queue *other) {
    int64_t position = q->done;
    while (position < goal && task_at(q, position)->needs <= other->done)
        position++;
    return position;
}

// The ticket of the last real work before `end`, or -1.
static int64_t last_ticket(queue *q, int64_t end) {
    while (end > q->done && !task_at(q, end - 1)->run)
        end--;
    return end > q->done ? task_at(q, end - 1)->ticket : -1;
}

static void advance(queue *q, int64_t end) {
    for (; q->done < end; q->done++) {
        const task *next = task_at(q, q->done);
        if (next->run)
            next->run(next->payload);
    }
}

// Runs a stream's tasks up to a goal, and of the other stream only what they need. Where either may
// go next, the one with the newer work does, so that whatever nothing orders is out of order.
static void run_until(hc_device *device, hc_stream stream, int64_t goal) {
    queue *mine = queue_of(device, stream), *other = other_queue(device, stream);
    if (mine->done >= goal)
        return;
    int64_t other_goal = 0;
    for (int64_t n = mine->done; n < goal; n++)
        if (task_at(mine, n)->needs > other_goal)
            other_goal = task_at(mine, n)->needs;
    hc_driver_wait_begin();
    hc_emulated_set_access(true);
    while (mine->done < goal) {
        const int64_t my_end = reach(mine, goal, other), its_end = reach(other, other_goal, mine);
        if (my_end > mine->done && last_ticket(mine, my_end) >= last_ticket(other, its_end))
            advance(mine, my_end);
        else
            advance(other, its_end);
    }
    hc_emulated_set_access(false);
    hc_driver_wait_end();
}

static void wait_for_stream(hc_device *device, hc_stream stream) {
    run_until(device, stream, queue_of(device, stream)->queued);
}

static task *add_task(hc_device *device, hc_stream stream) {
    queue *q = queue_of(device, stream);
    if (q->queued - q->done == QUEUE_LENGTH)
        run_until(device, stream, q->done + QUEUE_LENGTH / 2);
    task *added = task_at(q, q->queued++);
    added->run = NULL;
    added->ticket = q->queued + other_queue(device, stream)->queued;
    added->needs = 0;
    return added;
}

static void run_if_eager(hc_device *device, hc_stream stream) {
    if (device->settings.schedule == HC_SCHEDULE_EAGER)
        wait_for_stream(device, stream);
}

void hc_emulated_enqueue(hc_device *device, hc_stream stream, void (*run)(const void *payload),
                         const void *payload, size_t bytes) {
    if (bytes > PAYLOAD_BYTES)
        hc_fatal(HC_EXIT_SYSTEM, "a launch has %zu bytes of arguments, and a GPU takes %d", bytes,
                 PAYLOAD_BYTES);
    task *added = add_task(device, stream);
    added->run = run;
    if (bytes > 0)
        memcpy(added->payload, payload, bytes);
    run_if_eager(device, stream);
}

static void join(hc_device *device, hc_stream waiter, hc_stream other) {
    add_task(device, waiter)->needs = queue_of(device, other)->queued;
    run_if_eager(device, waiter);
}

static void record(hc_device *device, hc_event *event, hc_stream stream) {
    *event = (hc_event){.stream = stream, .position = queue_of(device, stream)->queued};
}

static void wait_for_event(hc_device *device, hc_event *event) {
    run_until(device, event->stream, event->position);
}

// A host that keeps asking is waiting.
static bool happened(hc_device *device, hc_event *event) {
    if (event->polls == IDLE_POLLS)
        wait_for_event(device, event);
    else
        event->polls++;
    return queue_of(device, event->stream)->done >= event->position;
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
    else
        memset(t->to, t->byte, t->bytes);
}

static void copy(hc_device *device, hc_stream stream, void *to, const void *from, size_t bytes) {
    const transfer t = {to, from, bytes};
    hc_emulated_enqueue(device, stream, run_transfer, &t, sizeof t);
}

static void fill(hc_device *device, hc_stream stream, void *block, int byte, size_t bytes) {
    if (hc_emulated_second_address(block) == block)
        hc_fatal(HC_EXIT_SYSTEM, "a device was asked to clear memory that is not its own");
    const transfer t = {block, NULL, bytes, byte};
    hc_emulated_enqueue(device, stream, run_transfer, &t, sizeof t);
}

static void run_note(const void *payload) {
    **(double *const *)payload = hc_now();
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    hc_emulated_enqueue(device, stream, run_note, (const void *)&when, sizeof when);
}

static void wait_for_device(hc_device *device) {
    wait_for_stream(device, HC_STREAM_HALO);
    wait_for_stream(device, HC_STREAM_COMPUTE);
}

static void *take(void *context, size_t bytes) {
    (void)context;
    return hc_emulated_map(bytes);
}

static void give_back(void *device, void *hunk, size_t bytes) {
    (void)bytes;
    wait_for_device(device);
    hc_emulated_unmap(hunk);
}

static void give_back_pinned(void *device, void *hunk, size_t bytes) {
    wait_for_device(device);
    hc_host_give_back(device, hunk, bytes);
}

static bool open_emulated(hc_device *device, hc_error *error) {
    (void)error;
    snprintf(device->name, sizeof device->name, "emulated device (a checking tool, not a GPU)");
    device->state = hc_allocate(HC_STREAM_COUNT, sizeof(queue));
    return true;
}

static void close_emulated(hc_device *device) {
    free(device->state);
}

const hc_driver hc_emulated_driver = {.open = open_emulated,
                                      .close = close_emulated,
                                      .device_memory = {take, give_back, .on_device = true},
                                      .pinned_memory = {hc_host_take, give_back_pinned},
                                      .address_for_mpi = hc_emulated_second_address,
                                      .copy = copy,
                                      .fill = fill,
                                      .note_time = note_time,
                                      .record = record,
                                      .happened = happened,
                                      .wait_for_event = wait_for_event,
                                      .join = join,
                                      .wait_for_stream = wait_for_stream};
