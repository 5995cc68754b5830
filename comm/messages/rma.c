// The method `rma`: each receive buffer is a window, and senders put their messages into it.
//
// A put tells its target nothing, so two small notes go with it:
//
//     receiver --- "ready, at this offset" --> sender
//     receiver <-- the put ------------------- sender
//     receiver <-- "done" -------------------- sender
//
// MPI_Win_fence and MPI_Win_start could replace the notes, but they may block until the peer has
// come. No work would then overlap, and a rank that waits could not answer a roll call.
#include "comm/messages.h"
#include "comm/runtime.h"

#include <stdlib.h>

typedef enum { AWAITING_READY, PUTTING, NOTIFYING } phase;

// What becomes of one message that is sent.
typedef struct {
    phase phase;
    size_t offset;        // in the peer's window
    MPI_Request moves[2]; // the put, and the get that follows it
    char echo;
} put;

typedef struct {
    MPI_Win window;
    put *put;           // for each send
    MPI_Request *ready; // for each receive
} windows;

static const hc_peer_wait ONE_SIDED = {"a one-sided call", "comm.method=isend"};

// One access epoch lasts as long as the window.
static void create_window(hc_messages *m) {
    const hc_message_list *in = &m->list[HC_RECEIVE];
    windows *w = m->own = hc_allocate(1, sizeof *w);
    w->put = hc_allocate(m->list[HC_SEND].count, sizeof(put));
    w->ready = hc_allocate(in->count, sizeof(MPI_Request));
    hc_blocking_collective_begin(m->domain->comm, "the making of a window");
    MPI_Win_create(in->count > 0 ? hc_messages_buffer_for_mpi(m, HC_RECEIVE) : NULL,
                   (MPI_Aint)in->bytes, 1, MPI_INFO_NULL, m->domain->comm, &w->window);
    hc_window_report_errors(w->window);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, w->window);
    hc_blocking_end();
}

static void free_window(hc_messages *m) {
    windows *w = m->own;
    hc_blocking_collective_begin(m->domain->comm, "the freeing of a window");
    MPI_Win_unlock_all(w->window);
    MPI_Win_free(&w->window);
    hc_blocking_end();
    free(w->put);
    free(w->ready);
}

// MPI 3.1 has no flush that can be polled. But a get behind the put can be, and once it is back
// the flush has little left to wait for.
static void start_put(const windows *w, hc_message message, put *p) {
    const int bytes = (int)message.bytes;
    hc_peer_wait_begin(&ONE_SIDED);
    MPI_Rput(message.address, bytes, MPI_BYTE, message.peer, (MPI_Aint)p->offset, bytes, MPI_BYTE,
             w->window, &p->moves[0]);
    MPI_Rget(&p->echo, 1, MPI_BYTE, message.peer, (MPI_Aint)p->offset + bytes - 1, 1, MPI_BYTE,
             w->window, &p->moves[1]);
    hc_blocking_end();
    p->phase = PUTTING;
}

// Only the flush promises that the data are in the peer's memory.
static void finish_put(const hc_messages *m, int n) {
    const windows *w = m->own;
    const hc_message_list *out = &m->list[HC_SEND];
    const hc_message done = {.peer = out->message[n].peer, .tag = out->message[n].tag};
    hc_peer_wait_begin(&ONE_SIDED);
    MPI_Win_flush(done.peer, w->window);
    hc_blocking_end();
    hc_isend_post(m->domain->comm, HC_SEND, done, &out->request[n]);
    w->put[n].phase = NOTIFYING;
}

// A flush waits for all puts to a peer, so it is due only when all their gets are back.
static bool may_flush(const hc_messages *m, int peer) {
    const windows *w = m->own;
    for (int n = 0; n < m->list[HC_SEND].count; n++)
        if (m->list[HC_SEND].message[n].peer == peer &&
            (w->put[n].phase == AWAITING_READY || !hc_test(2, w->put[n].moves)))
            return false;
    return true;
}

// Takes each send as far as it can go now, and tells whether all have sent their "done".
static bool advance_puts(hc_messages *m) {
    const windows *w = m->own;
    const hc_message_list *out = &m->list[HC_SEND];
    bool all = true;
    for (int n = 0; n < out->count; n++)
        if (w->put[n].phase == AWAITING_READY && hc_test(1, &out->request[n]))
            start_put(w, out->message[n], &w->put[n]);
    for (int n = 0; n < out->count; n++) {
        if (w->put[n].phase == PUTTING && may_flush(m, out->message[n].peer))
            finish_put(m, n);
        all &= w->put[n].phase == NOTIFYING;
    }
    return all;
}

static void post(hc_messages *m, hc_way way) {
    const windows *w = m->own;
    const hc_message_list *list = &m->list[way];
    for (int n = 0; n < list->count; n++) {
        hc_message *message = &list->message[n];
        if (way == HC_RECEIVE) {
            const hc_message done = {.peer = message->peer, .tag = message->tag};
            hc_isend_post(m->domain->comm, HC_RECEIVE, done, &list->request[n]);
            hc_isend_post(m->domain->comm, HC_SEND, hc_offset_note(message, &message->offset),
                          &w->ready[n]);
        } else {
            w->put[n].phase = AWAITING_READY;
            hc_isend_post(m->domain->comm, HC_RECEIVE, hc_offset_note(message, &w->put[n].offset),
                          &list->request[n]);
        }
    }
    if (way == HC_SEND)
        advance_puts(m);
}

static bool test(hc_messages *m) {
    const windows *w = m->own;
    if (!advance_puts(m) || !hc_test(m->count, m->requests) ||
        !hc_test(m->list[HC_RECEIVE].count, w->ready))
        return false;
    MPI_Win_sync(w->window); // lets this rank's own loads see what others have put
    return true;
}

// Its manual says so for both kinds of its CUDA support, though its query does not.
#ifdef OPEN_MPI
#define FAILS_ON_GPUS "Open MPI's MPI_Rput takes no device pointers"
#else
#define FAILS_ON_GPUS NULL
#endif

const hc_method hc_rma_method = {.name = "rma",
                                 .needs_kept_buffers = "a window is tied to its buffer",
                                 .fails_on_gpus = FAILS_ON_GPUS,
                                 .open = create_window,
                                 .close = free_window,
                                 .post = post,
                                 .test = test};
