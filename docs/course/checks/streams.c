// Runs ordered_step under both schedules of the emulated device, and notes when each task runs.
// ranks: 1
#include "docs/course/checks/harness.h"

static const char *const names[TASKS] = {"UPDATE",   "PACK",   "INTERIOR",
                                         "MESSAGES", "UNPACK", "EDGES"};

typedef struct {
    int count, turn[TASKS]; // turns count from 1
} history;

static hc_device *device;
static history seen;

static void run_task(const void *payload) {
    const task t = *(const task *)payload;
    seen.turn[t] = ++seen.count;
    say(" %s", names[t]);
}

void start(task t) {
    if (t == MESSAGES)
        run_task(&t);
    else
        hc_emulated_enqueue(device, t == PACK || t == UNPACK ? HC_STREAM_HALO : HC_STREAM_COMPUTE,
                            run_task, &t, sizeof t);
}

static history watch(hc_schedule schedule, const char *name) {
    device = open_device(HC_BACKEND_EMULATED, schedule);
    hc_event *packed = hc_event_create(device);
    seen = (history){0};
    say("%-6s", name);
    ordered_step(device, packed);
    hc_stream_wait(device, HC_STREAM_COMPUTE);
    hc_stream_wait(device, HC_STREAM_HALO);
    say("\n");
    hc_event_destroy(device, packed);
    hc_device_close(device);
    return seen;
}

static bool before(history h, task first, task second) {
    return h.count == TASKS && h.turn[first] > 0 && h.turn[first] < h.turn[second];
}

void check(void) {
    static const task needs[][2] = {
        {UPDATE, PACK}, {UPDATE, INTERIOR}, {PACK, MESSAGES}, {MESSAGES, UNPACK}, {UNPACK, EDGES}};
    const history eager = watch(HC_SCHEDULE_EAGER, "eager:");
    const history lazy = watch(HC_SCHEDULE_LAZY, "lazy:");
    for (size_t n = 0; n < sizeof needs / sizeof *needs; n++) {
        const task first = needs[n][0], second = needs[n][1];
        require(before(eager, first, second) && before(lazy, first, second), "%s before %s",
                names[first], names[second]);
    }
    // If either may come first then neither waits for the other, and a GPU can do both at once.
    require(before(eager, INTERIOR, MESSAGES) && before(lazy, MESSAGES, INTERIOR),
            "INTERIOR and MESSAGES can overlap");
}
