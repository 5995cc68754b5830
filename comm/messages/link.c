// Counts down the time that a simulated link would take.
#include "comm/messages.h"
#include "comm/runtime.h"

#include <math.h>

// How long a link runs on after a poll, in s, as a real one does until its buffers are empty.
static const double COASTING = 0.01;

static double last_due(const hc_link *link) {
    return link->free_at + link->latency;
}

double hc_link_send(hc_link *link, size_t bytes) {
    const double sending = link->bandwidth > 0 ? (double)bytes / link->bandwidth : 0;
    link->free_at = fmax(link->free_at, link->clock) + sending;
    if (link->clock < last_due(link))
        link->polled_at = hc_now();
    return last_due(link);
}

void hc_link_poll(hc_link *link) {
    if (link->clock >= last_due(link))
        return;
    const double now = hc_now();
    link->clock += fmin(now - link->polled_at, COASTING);
    link->polled_at = now;
}

// The time since the last poll counts for nothing, so work that never polls hides nothing.
void hc_link_wait(hc_link *link, double due, bool (*poll)(void *context), void *context) {
    if (link->clock >= due)
        return;
    hc_pause(due - link->clock, poll, context);
    link->clock = due;
    link->polled_at = hc_now();
}
