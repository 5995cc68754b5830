// Counts down the time that a pretended link would take.
#include "comm/link.h"

#include "comm/wait.h"
#include "memory/timer.h"

#include <math.h>

// How long a link runs on after a poll, in s, as a real one does until its buffers are empty.
static const double COASTING = 0.01;

void hc_link_send(hc_link *link, const hc_comm_settings *settings, size_t bytes) {
    link->remaining = settings->simulated_latency;
    if (settings->simulated_bandwidth > 0)
        link->remaining += (double)bytes / settings->simulated_bandwidth;
    if (link->remaining > 0)
        link->polled_at = hc_now();
}

void hc_link_poll(hc_link *link) {
    if (link->remaining <= 0)
        return;
    const double now = hc_now();
    link->remaining -= fmin(now - link->polled_at, COASTING);
    link->polled_at = now;
}

// The time since the last poll counts for nothing, so work that never polls hides nothing.
void hc_link_wait(hc_link *link, int count, MPI_Request *requests) {
    if (link->remaining > 0)
        hc_pause(link->remaining, count, requests);
    link->remaining = 0;
}
