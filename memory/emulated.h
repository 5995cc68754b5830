// The two parts of which the emulated device is made: queues of deferred work, and guarded memory.
// The tests' stand-in for the GPU runtime is made of them too.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// emulated_queue.c: the host's own thread runs the queues, and only when it is asked to.

enum { HC_TASK_BYTES = 4608 }; // a launch's 4 KiB of arguments, and its shape

typedef struct hc_queue hc_queue;

// A place in a queue: it is reached once so many tasks have run. All zero is always reached.
typedef struct {
    hc_queue *queue;
    int64_t tasks;
} hc_marker;

hc_queue *hc_queue_create(void);
void hc_queue_destroy(hc_queue *queue); // first runs what it holds

// Queues a call of `run` on a copy of the payload. A full queue first runs some of its tasks.
void hc_queue_add(hc_queue *queue, void (*run)(const void *payload), const void *payload,
                  size_t bytes);

hc_marker hc_queue_end(hc_queue *queue);
void hc_queue_join(hc_queue *waiter, hc_marker other); // its later tasks wait for the marker
void hc_marker_reach(hc_marker marker);                // runs what that takes, and nothing else
bool hc_marker_is_reached(hc_marker marker);

// hc_marker_is_reached, for the host. One that keeps asking is waiting for it, so after a
// few calls the work runs. `polls` counts them, and starts at 0.
bool hc_marker_poll(hc_marker marker, int *polls);

// emulated_memory.c: each hunk is mapped twice. Its public address faults unless queued work is
// running. Its second address is always open, and is given to MPI.

// A fault on the hunk calls `explain`. If that returns, the process crashes as it would have.
void *hc_guarded_map(size_t bytes, void (*explain)(void)); // NULL when the system has no more
void hc_guarded_unmap(void *hunk);

// Opens or closes the public addresses of all hunks.
void hc_guarded_set_access(bool open);

// The second address of a public one. Any other address is returned as it is.
void *hc_guarded_second_address(void *address);
