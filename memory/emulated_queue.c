// Queues that run at the worst moment, and in the worst order, that a GPU would be allowed to
// choose.
#include "memory/backend.h"
#include "memory/emulated.h"

#include <stdlib.h>
#include <string.h>

enum {
    QUEUE_LENGTH = 512, // a GPU's queue is finite too, and makes the host wait when full
    IDLE_POLLS = 2,     // this many tests find a marker not yet reached
};

typedef struct {
    void (*run)(const void *payload); // NULL for a join
    int64_t sequence;                 // its place among all tasks, in the host's order
    hc_marker needs;                  // in another queue
    _Alignas(16) char payload[HC_TASK_BYTES];
} task;

struct hc_queue {
    hc_queue *next;
    int64_t queued, done, goal; // counts of tasks
    task ring[QUEUE_LENGTH];
};

static hc_queue *queues;

static task *task_at(hc_queue *q, int64_t position) {
    return &q->ring[position % QUEUE_LENGTH];
}

bool hc_marker_is_reached(hc_marker marker) {
    return !marker.queue || marker.queue->done >= marker.tasks;
}

// Raises the goal of the marker's queue, and those of the queues that it waits for on the way.
static void aim_at(hc_marker marker) {
    for (hc_queue *q = marker.queue; q && q->goal < marker.tasks;)
        aim_at(task_at(q, q->goal++)->needs);
}

// How far a queue can run towards its goal if the other queues run nothing.
static int64_t runnable_end(hc_queue *q) {
    int64_t position = q->done;
    while (position < q->goal && hc_marker_is_reached(task_at(q, position)->needs))
        position++;
    return position;
}

// The sequence number of the last task before `end` that is not a join, or 0.
static int64_t newest_work(hc_queue *q, int64_t end) {
    while (end > q->done && !task_at(q, end - 1)->run)
        end--;
    return end > q->done ? task_at(q, end - 1)->sequence : 0;
}

// Of the queues that can run, the one with the newest work goes first. A missing join then shows as
// a wrong result.
static hc_marker next_to_run(void) {
    hc_marker next = {0};
    int64_t newest = -1;
    for (hc_queue *q = queues; q; q = q->next) {
        const int64_t end = runnable_end(q);
        if (end > q->done && newest_work(q, end) > newest) {
            newest = newest_work(q, end);
            next = (hc_marker){q, end};
        }
    }
    return next;
}

void hc_marker_reach(hc_marker marker) {
    if (hc_marker_is_reached(marker))
        return;
    aim_at(marker);
    hc_driver_wait_begin();
    hc_guarded_set_access(true);
    for (hc_marker next = next_to_run(); next.queue; next = next_to_run())
        for (hc_queue *q = next.queue; q->done < next.tasks; q->done++) {
            const task *t = task_at(q, q->done);
            if (t->run)
                t->run(t->payload);
        }
    hc_guarded_set_access(false);
    hc_driver_wait_end();
}

bool hc_marker_poll(hc_marker marker, int *polls) {
    if (*polls == IDLE_POLLS)
        hc_marker_reach(marker);
    else
        ++*polls;
    return hc_marker_is_reached(marker);
}

hc_marker hc_queue_end(hc_queue *queue) {
    return (hc_marker){queue, queue->queued};
}

static task *add_task(hc_queue *q) {
    static int64_t sequence;
    if (q->queued - q->done == QUEUE_LENGTH)
        hc_marker_reach((hc_marker){q, q->done + QUEUE_LENGTH / 2});
    task *added = task_at(q, q->queued++);
    added->run = NULL;
    added->sequence = ++sequence;
    added->needs = (hc_marker){0};
    return added;
}

void hc_queue_add(hc_queue *queue, void (*run)(const void *payload), const void *payload,
                  size_t bytes) {
    task *added = add_task(queue);
    added->run = run;
    if (bytes > 0)
        memcpy(added->payload, payload, bytes);
}

void hc_queue_join(hc_queue *waiter, hc_marker other) {
    add_task(waiter)->needs = other;
}

hc_queue *hc_queue_create(void) {
    hc_queue *queue = hc_allocate(1, sizeof *queue);
    queue->next = queues;
    return queues = queue;
}

void hc_queue_destroy(hc_queue *queue) {
    hc_marker_reach(hc_queue_end(queue));
    hc_queue **link = &queues;
    while (*link != queue)
        link = &(*link)->next;
    *link = queue->next;
    for (hc_queue *q = queues; q; q = q->next)
        for (int64_t n = q->done; n < q->queued; n++)
            if (task_at(q, n)->needs.queue == queue)
                task_at(q, n)->needs = (hc_marker){0};
    free(queue);
}
