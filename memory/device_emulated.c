// The emulated device's streams: queues that the host's own thread runs, at the worst moment and in
// the worst order that a GPU would be allowed to choose.
#include "memory/backend.h"
#include "memory/timer.h"

#include <string.h>

_Static_assert(HC_STREAM_COUNT == 2, "a stream waits only for the one other stream");

enum {
    QUEUE_LENGTH = 512, // a GPU's queue is finite too, and makes the host wait when full
    PAYLOAD_BYTES = 4096,
    IDLE_POLLS = 2, // with the lazy schedule, this many tests find an event still pending
};

typedef struct {
    void (*run)(const void *payload); // NULL for a join
    int64_t sequence;                 // its place among all tasks, in the host's order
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

static task *task_at(queue *q, int64_t position) {
    return &q->ring[position % QUEUE_LENGTH];
}

// How far a queue can run towards its goal if the other queue runs nothing.
static int64_t runnable_end(queue *q, int64_t goal, const queue *other) {
    int64_t position = q->done;
    while (position < goal && task_at(q, position)->needs <= other->done)
        position++;
    return position;
}

// The sequence number of the last task before `end` that is not a join, or -1.
static int64_t newest_work(queue *q, int64_t end) {
    while (end > q->done && !task_at(q, end - 1)->run)
        end--;
    return end > q->done ? task_at(q, end - 1)->sequence : -1;
}

static void advance(queue *q, int64_t end) {
    for (; q->done < end; q->done++) {
        const task *next = task_at(q, q->done);
        if (next->run)
            next->run(next->payload);
    }
}

// Runs a stream's tasks up to a goal, with only the other stream's tasks that they need. If both
// streams can run, the newer work goes first. A missing join then shows as a wrong result.
static void run_until(hc_device *device, hc_stream stream, int64_t goal) {
    queue *mine = queue_of(device, stream), *other = queue_of(device, 1 - stream);
    if (mine->done >= goal)
        return;
    int64_t other_goal = 0;
    for (int64_t n = mine->done; n < goal; n++)
        if (task_at(mine, n)->needs > other_goal)
            other_goal = task_at(mine, n)->needs;
    hc_driver_wait_begin();
    hc_emulated_set_access(true);
    while (mine->done < goal) {
        const int64_t my_end = runnable_end(mine, goal, other),
                      other_end = runnable_end(other, other_goal, mine);
        if (my_end > mine->done && newest_work(mine, my_end) >= newest_work(other, other_end))
            advance(mine, my_end);
        else
            advance(other, other_end);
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
    added->sequence = q->queued + queue_of(device, 1 - stream)->queued;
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

// A host that keeps testing an event is waiting for it, so the work must run in the end.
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

static void write_time(const void *payload) {
    **(double *const *)payload = hc_now();
}

static void note_time(hc_device *device, hc_stream stream, double *when) {
    hc_emulated_enqueue(device, stream, write_time, (const void *)&when, sizeof when);
}

static bool open_emulated(hc_device *device, hc_error *error) {
    (void)error;
    snprintf(device->name, sizeof device->name, "emulated device (a checking tool, not a GPU)");
    device->state = hc_allocate(HC_STREAM_COUNT, sizeof(queue));
    return true;
}

const hc_driver hc_emulated_driver = {
    .open = open_emulated,
    .device_memory = {hc_emulated_map, hc_emulated_unmap, .on_device = true},
    .pinned_memory = {hc_host_take, hc_host_give_back},
    .address_for_mpi = hc_emulated_second_address,
    .copy = copy,
    .fill = fill,
    .note_time = note_time,
    .record = record,
    .happened = happened,
    .wait_for_event = wait_for_event,
    .join = join,
    .wait_for_stream = wait_for_stream};
