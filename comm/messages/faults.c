// The injected faults of halos and scatters, kept apart from the code that sends.
#include "comm/messages.h"
#include "comm/runtime.h"
#include "memory/fault.h"

#include <unistd.h>

// If there is no other rank to notice the hang, the watchdog ends the job.
void hc_inject_hang(const hc_messages *m) {
    if (!hc_fault_is(HC_FAULT_HANG) || m->domain->step < 1)
        return;
    hc_blocking_begin(m->label);
    for (;;)
        sleep(1);
}

bool hc_inject_early_send(void) {
    return hc_fault_is(HC_FAULT_SKIP_SYNC);
}

// The CPU has no stream to run ahead of. There a send that comes too early is one never packed.
bool hc_inject_no_packing(const hc_messages *m) {
    return hc_inject_early_send() && m->path == HC_PATH_HOST;
}

// Replaces each message by one of this rank's own: the one that travels the same way, if any does.
void hc_inject_local_wrap(const hc_messages *m) {
    const hc_message_list *out = &m->list[HC_SEND], *in = &m->list[HC_RECEIVE];
    if (m->kind == HC_MESSAGES_PROBE || !hc_fault_is(HC_FAULT_LOCAL_WRAP) || out->count == 0)
        return;
    for (int n = 0; n < in->count; n++) {
        int own = n % out->count;
        for (int other = 0; other < out->count; other++)
            if (out->message[other].tag == in->message[n].tag)
                own = other;
        hc_messages_copy(m, hc_message_for_kernels(m, HC_RECEIVE, n),
                         hc_message_for_kernels(m, HC_SEND, own),
                         hc_imin((int)out->message[own].bytes, (int)in->message[n].bytes));
    }
}

void hc_inject_swap(const hc_messages *m, void *cell, void *other_cell, size_t size) {
    if (!hc_fault_is(HC_FAULT_HALO_SWAP) || cell == other_cell)
        return;
    uint64_t value;
    hc_messages_copy(m, &value, cell, size);
    hc_messages_copy(m, cell, other_cell, size);
    hc_messages_copy(m, other_cell, &value, size);
}
