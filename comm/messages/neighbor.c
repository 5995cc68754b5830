// The method `neighbor`: a graph communicator knows each rank's peers, and an exchange is one
// non-blocking neighbourhood collective.
//
// A collective has no tags, and libraries disagree on how to match two edges between the same two
// ranks. So each peer gets one edge, with all its messages as one block of the buffer.
#include "comm/messages.h"
#include "comm/runtime.h"

#include <limits.h>
#include <stdlib.h>

// The edges that go one way.
typedef struct {
    int count;
    int *peer, *bytes, *offset;
} edges;

typedef struct {
    MPI_Comm comm; // MPI_COMM_NULL on a rank without messages
    edges way[2];  // by hc_way
} graph;

// A peer's messages lie together in the buffer, and in the same order at both ends.
static edges list_edges(const hc_messages *m, hc_way way, MPI_Comm members) {
    const hc_message_list *list = &m->list[way];
    if (list->bytes > INT_MAX)
        hc_fatal(HC_EXIT_INPUT,
                 "With comm.method=neighbor, %s exceeds MPI's 2 GiB. Use more ranks.", m->label);
    edges e = {.peer = hc_allocate(list->count, sizeof(int)),
               .bytes = hc_allocate(list->count, sizeof(int)),
               .offset = hc_allocate(list->count, sizeof(int))};
    for (int k = 0; k < list->count; k++) {
        const hc_message *next = &list->message[k];
        const int peer = hc_translate_rank(next->peer, m->domain->comm, members);
        const int start = (int)next->offset, end = start + (int)next->bytes;
        int n = 0;
        while (n < e.count && e.peer[n] != peer)
            n++;
        if (n == e.count) {
            e.peer[e.count++] = peer;
            e.offset[n] = start;
        }
        const int first = hc_imin(e.offset[n], start);
        e.bytes[n] = hc_imax(e.offset[n] + e.bytes[n], end) - first;
        e.offset[n] = first;
    }
    return e;
}

// Every member of a communicator must join each collective. A rank that holds no part of a coarse
// multigrid level skips its scatters, and so is left out.
static void create_graph(hc_messages *m) {
    graph *g = m->own = hc_allocate(1, sizeof *g);
    g->comm = MPI_COMM_NULL;
    MPI_Comm members = hc_split(m->domain->comm, m->count > 0 ? 0 : MPI_UNDEFINED);
    if (members == MPI_COMM_NULL)
        return;
    const edges in = g->way[HC_RECEIVE] = list_edges(m, HC_RECEIVE, members);
    const edges out = g->way[HC_SEND] = list_edges(m, HC_SEND, members);
    hc_blocking_collective_begin(members, "the making of a graph communicator");
    // The sizes serve as the edges' weights. The ranks keep their numbers.
    MPI_Dist_graph_create_adjacent(members, in.count, in.peer, in.bytes, out.count, out.peer,
                                   out.bytes, MPI_INFO_NULL, false, &g->comm);
    hc_blocking_end();
    hc_comm_free(&members);
}

static void free_graph(hc_messages *m) {
    graph *g = m->own;
    hc_comm_free(&g->comm);
    for (hc_way way = HC_SEND; way <= HC_RECEIVE; way++) {
        free(g->way[way].peer);
        free(g->way[way].bytes);
        free(g->way[way].offset);
    }
}

// One call both sends and receives, so the receives cannot be posted before the packing.
static void post(hc_messages *m, hc_way way) {
    const graph *g = m->own;
    const edges *out = &g->way[HC_SEND], *in = &g->way[HC_RECEIVE];
    if (way == HC_SEND)
        MPI_Ineighbor_alltoallv(hc_messages_buffer_for_mpi(m, HC_SEND), out->bytes, out->offset,
                                MPI_BYTE, hc_messages_buffer_for_mpi(m, HC_RECEIVE), in->bytes,
                                in->offset, MPI_BYTE, g->comm, &m->requests[0]);
}

const hc_method hc_neighbor_method = {
    .name = "neighbor", .open = create_graph, .close = free_graph, .post = post};
