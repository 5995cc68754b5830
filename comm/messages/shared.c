// The method `shared`: within a node, a sender packs straight into its peer's mailbox, which lies
// in a window of shared memory. Peers on other nodes get messages, as with `isend`.
//
// The sender waits until the mailbox is empty, packs, and marks it full. The receiver waits until
// it is full, unpacks, and marks it empty. The mark is atomic, which orders the other loads and
// stores, so an exchange within a node makes no call of MPI.
#include "comm/messages.h"
#include "comm/runtime.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    atomic_bool full;
    char padding[HC_ALIGNMENT - sizeof(atomic_bool)];
    char message[];
} mailbox;

typedef struct {
    MPI_Comm node;
    MPI_Win window;
    mailbox **box[2]; // by hc_way, for each message; NULL if its peer is on another node
    void *pinned;     // the whole window, if a device copies to and from it
} mailboxes;

static int peer_on_node(const hc_messages *m, hc_way way, int n) {
    const mailboxes *s = m->own;
    return hc_translate_rank(m->list[way].message[n].peer, m->domain->comm, s->node);
}

// Each rank's part of the window holds the mailboxes of its receives. Returns that part's size.
static size_t lay_out(const hc_messages *m, size_t *offset) {
    size_t bytes = 0;
    for (int n = 0; n < m->list[HC_RECEIVE].count; n++) {
        offset[n] = bytes;
        if (peer_on_node(m, HC_RECEIVE, n) != MPI_UNDEFINED)
            bytes += sizeof(mailbox) + hc_aligned(m->list[HC_RECEIVE].message[n].bytes);
    }
    return bytes;
}

static char *part_of(const mailboxes *s, int node_rank) {
    char *start;
    MPI_Aint bytes;
    int unit;
    MPI_Win_shared_query(s->window, node_rank, &bytes, &unit, &start);
    return start;
}

// From now on the kernels, or the staging copies, use the mailboxes in place of the buffers.
static void find_mailboxes(hc_messages *m, hc_way way, const size_t *offset) {
    mailboxes *s = m->own;
    s->box[way] = hc_allocate(m->list[way].count, sizeof(mailbox *));
    for (int n = 0; n < m->list[way].count; n++) {
        const int peer = peer_on_node(m, way, n);
        if (peer == MPI_UNDEFINED)
            continue;
        const int owner = way == HC_SEND ? peer : hc_rank_in(s->node);
        s->box[way][n] = (mailbox *)(part_of(s, owner) + offset[n]);
        m->list[way].message[n].address = s->box[way][n]->message;
    }
}

static void mark(hc_messages *m, hc_way way, bool full) {
    const mailboxes *s = m->own;
    for (int n = 0; n < m->list[way].count; n++)
        if (s->box[way][n])
            atomic_store_explicit(&s->box[way][n]->full, full, memory_order_release);
}

static bool all_marked(const hc_messages *m, hc_way way, bool full) {
    const mailboxes *s = m->own;
    for (int n = 0; n < m->list[way].count; n++)
        if (s->box[way][n] &&
            atomic_load_explicit(&s->box[way][n]->full, memory_order_acquire) != full)
            return false;
    return true;
}

static void mark_empty(hc_messages *m) {
    mark(m, HC_RECEIVE, false);
}

// Each receiver tells its sender where the mailbox is.
static void swap_offsets(hc_messages *m, size_t *const offset[2]) {
    for (hc_way way = HC_SEND; way <= HC_RECEIVE; way++)
        for (int n = 0; n < m->list[way].count; n++)
            hc_isend_post(m->domain->comm, way == HC_SEND ? HC_RECEIVE : HC_SEND,
                          hc_offset_note(&m->list[way].message[n], &offset[way][n]),
                          &m->list[way].request[n]);
    hc_wait(m->count, m->requests, "its neighbours to say where their mailboxes are");
}

static void create_window(hc_messages *m) {
    mailboxes *s = m->own = hc_allocate(1, sizeof *s);
    size_t *const offset[2] = {hc_allocate(m->list[HC_SEND].count, sizeof(size_t)),
                               hc_allocate(m->list[HC_RECEIVE].count, sizeof(size_t))};
    s->node = hc_split_by_node(m->domain->comm);
    const size_t bytes = lay_out(m, offset[HC_RECEIVE]);
    void *own_part;
    hc_blocking_collective_begin(s->node, "the making of a shared window");
    MPI_Win_allocate_shared((MPI_Aint)bytes, 1, MPI_INFO_NULL, s->node, &own_part, &s->window);
    hc_blocking_end();

    find_mailboxes(m, HC_RECEIVE, offset[HC_RECEIVE]);
    mark_empty(m);
    swap_offsets(m, offset);
    find_mailboxes(m, HC_SEND, offset[HC_SEND]);
    free(offset[HC_SEND]);
    free(offset[HC_RECEIVE]);

    // The ranks' parts follow one another, and MPI_PROC_NULL asks for the first.
    const size_t total = (size_t)hc_total_over(s->node, (int64_t)bytes);
    if (m->path == HC_PATH_STAGED && total > 0) {
        s->pinned = part_of(s, MPI_PROC_NULL);
        hc_device_pin(m->device, s->pinned, total);
    }
}

static void free_window(hc_messages *m) {
    mailboxes *s = m->own;
    if (s->pinned)
        hc_device_unpin(m->device, s->pinned);
    hc_blocking_collective_begin(s->node, "the freeing of a shared window");
    MPI_Win_free(&s->window);
    hc_blocking_end();
    hc_comm_free(&s->node);
    free(s->box[HC_SEND]);
    free(s->box[HC_RECEIVE]);
}

static bool may_pack(void *m) {
    return all_marked(m, HC_SEND, false);
}

static void post(hc_messages *m, hc_way way) {
    const mailboxes *s = m->own;
    const hc_message_list *list = &m->list[way];
    if (way == HC_SEND)
        mark(m, HC_SEND, true);
    for (int n = 0; n < list->count; n++)
        if (!s->box[way][n])
            hc_isend_post(m->domain->comm, way, list->message[n], &list->request[n]);
}

static bool test(hc_messages *m) {
    return hc_test(m->count, m->requests) && all_marked(m, HC_RECEIVE, true);
}

const hc_method hc_shared_method = {.name = "shared",
                                    .needs_kept_buffers = "its mailboxes are made once",
                                    .needs_host_memory = "MPI's shared windows are in host memory",
                                    .open = create_window,
                                    .close = free_window,
                                    .may_pack = may_pack,
                                    .post = post,
                                    .test = test,
                                    .release = mark_empty};
