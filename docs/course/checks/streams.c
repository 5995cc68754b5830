// Runs ordered_step under each schedule of the emulated device, and notes when each task runs.
// ranks: 1
#include "docs/course/checks/harness.h"

static const char *const names[TASKS] = {"UPDATE",   "PACK",   "INTERIOR",
                                         "MESSAGES", "UNPACK", "EDGES"};

typedef struct {
    int count, position[TASKS]; // each task's place in the order, from 1
} task_order;

static hc_device *device;
static task_order seen;
static task hurried; // runs as soon as it is queued; TASKS for none

static void run_task(const void *payload) {
    const task t = *(const task *)payload;
    seen.position[t] = ++seen.count;
    if (hurried == TASKS)
        say(" %s", names[t]);
}

void start(task t) {
    const hc_stream stream = t == PACK || t == UNPACK ? HC_STREAM_HALO : HC_STREAM_COMPUTE;
    if (t == MESSAGES)
        run_task(&t);
    else
        hc_emulated_enqueue(device, stream, run_task, &t, sizeof t);
    if (t == hurried && t != MESSAGES)
        hc_stream_wait(device, stream);
}

static task_order run_with(schedule when, task to_hurry) {
    device = open_device(HC_BACKEND_EMULATED, when);
    hc_event *packed = hc_event_create(device);
    seen = (task_order){0};
    hurried = to_hurry;
    if (when != MIXED)
        say("%-6s", schedule_names[when]);
    ordered_step(device, packed);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_stream_wait(device, HC_STREAM_HALO);
    if (when != MIXED)
        say("\n");
    hc_event_destroy(device, packed);
    hc_device_close(device);
    return seen;
}

static bool before(task_order h, task first, task second) {
    return h.count == TASKS && h.position[first] > 0 && h.position[first] < h.position[second];
}

void check(void) {
    static const task dependences[][2] = {
        {UPDATE, PACK}, {UPDATE, INTERIOR}, {PACK, MESSAGES}, {MESSAGES, UNPACK}, {UNPACK, EDGES}};
    const task_order eager = run_with(EAGER, TASKS);
    const task_order lazy = run_with(LAZY, TASKS);
    for (size_t n = 0; n < sizeof dependences / sizeof *dependences; n++) {
        const task first = dependences[n][0], second = dependences[n][1];
        const task_order mixed = run_with(MIXED, second);
        require(before(eager, first, second) && before(lazy, first, second) &&
                    before(mixed, first, second),
                "%s before %s", names[first], names[second]);
    }
    // If either task may run first, neither waits for the other, and a GPU can run both at once.
    require(before(eager, INTERIOR, MESSAGES) && before(lazy, MESSAGES, INTERIOR),
            "INTERIOR and MESSAGES can overlap");
}
