// A scatter: lists of cells to pack, copy and unpack, made once, and the messages between them.
#include "comm/scatter.h"

#include "comm/link.h"
#include "comm/runtime.h"
#include "grid/maths.h"
#include "grid/scatter_kernel.h"
#include "memory/trace.h"

#include <stdlib.h>

enum { FIRST_TAG = 20000, MOVES_IN_A_TILE = 256 };
typedef enum { SEND, RECEIVE, LOCAL } way;

typedef struct {
    int peer, first, count; // its moves, of which the first is the stamp
} message;

// Move n of a send or a receive goes to or comes from element n of its buffer.
typedef struct {
    int moves, messages;
    hc_move *move;
    message *message;
    hc_real *buffer, *staging;
} route;

struct hc_scatter {
    hc_domain *domain;
    int tag;
    route route[3];
    MPI_Request *requests;
    uint64_t runs, occasion; // a hash of the latest run's number and step
    hc_real *seen;           // its stamps, where the host can read them
    bool unaudited;
};

typedef struct {
    hc_scatter_end from, to;
    int width;
    bool in_place;
} mapping;

// The index, counted from `start`, of global cell `index`; or -1 if [start, end) does not hold it.
static int index_within(int index, int count, bool periodic, int start, int end) {
    index = periodic ? hc_wrap(index, count) : index;
    return index >= start && index < end ? index - start : -1;
}

// For cell n of part `to` along an axis, its index in part `from`, or -1.
static int source_of(const mapping *m, int axis, int from, int to, int n) {
    const hc_partition *a = m->from.partition, *b = m->to.partition;
    const int *source = axis ? a->y_start : a->x_start, *target = axis ? b->y_start : b->x_start;
    const bool periodic = a->periodic & (axis ? HC_PERIODIC_Y : HC_PERIODIC_X);
    return index_within(target[to] + n, axis ? a->ny : a->nx, periodic, source[from],
                        source[from + 1]);
}

static int length_of(const hc_partition *partition, int axis, int part) {
    const int *start = axis ? partition->y_start : partition->x_start;
    return start[part + 1] - start[part];
}

static bool feeds(const mapping *m, int axis, int from, int to) {
    const int length = length_of(m->to.partition, axis, to);
    for (int n = -m->width; length > 0 && n < length + m->width; n++)
        if (source_of(m, axis, from, to, n) >= 0)
            return true;
    return false;
}

// Until `r` has storage, this only counts.
static void add_move(route *r, way w, ptrdiff_t from, ptrdiff_t to) {
    if (r->move)
        r->move[r->moves] = (hc_move){w == RECEIVE ? r->moves : from, w == SEND ? r->moves : to};
    r->moves++;
}

// Both ranks walk the receiver's cells in the same order, so a message needs no addresses.
static void add_cells(route *r, way w, const mapping *m, int from, int to) {
    const int px = m->to.partition->px;
    const int nx = length_of(m->to.partition, 0, to % px),
              ny = length_of(m->to.partition, 1, to / px);
    const int *source = m->from.partition->x_start + from % px;
    const int *target = m->to.partition->x_start + to % px;
    const bool beside = source[1] <= target[0] || source[0] >= target[1];
    for (int j = -m->width; j < ny + m->width; j++) {
        const bool only_halo = beside || (w == LOCAL && m->in_place && j >= 0 && j < ny);
        const int row = source_of(m, 1, from / px, to / px, j);
        for (int i = -m->width; row >= 0 && i < nx + m->width; i++) {
            if (i == 0 && only_halo)
                i = nx;
            const int column = source_of(m, 0, from % px, to % px, i);
            if (column >= 0)
                add_move(r, w, row * m->from.pitch + column, j * m->to.pitch + i);
        }
    }
}

// Peers are sought by row and then by column, which spares a look at every rank.
static void trace_route(route *r, way w, const mapping *m, int rank) {
    const int px = m->to.partition->px;
    r->moves = r->messages = 0;
    for (int peer = 0; peer < px * m->to.partition->py; peer++) {
        const int from = w == SEND ? rank : peer, to = w == SEND ? peer : rank, first = r->moves;
        if (peer % px == 0 && !feeds(m, 1, from / px, to / px)) {
            peer += px - 1;
        } else if ((peer == rank) == (w == LOCAL) && feeds(m, 0, from % px, to % px)) {
            if (w != LOCAL)
                add_move(r, w, HC_STAMP_INDEX(r->messages), HC_STAMP_INDEX(r->messages));
            add_cells(r, w, m, from, to);
            if (r->message)
                r->message[r->messages] = (message){peer, first, r->moves - first};
            r->messages++;
        }
    }
}

static hc_arena *arena_of(const hc_domain *domain, hc_space space) {
    const bool unpinned = space == HC_SPACE_PINNED && domain->path == HC_PATH_HOST;
    return hc_device_arena(domain->device, unpinned ? HC_SPACE_HOST : space);
}

static void *take(const hc_domain *domain, hc_space space, size_t bytes) {
    return bytes ? hc_arena_take(arena_of(domain, space), bytes) : NULL;
}

static void give_back(const hc_domain *domain, hc_space space, void *block) {
    if (block)
        hc_arena_give_back(arena_of(domain, space), block);
}

static route create_route(hc_domain *domain, way w, const mapping *m) {
    route r = {0};
    trace_route(&r, w, m, domain->rank);
    if (r.moves == 0)
        return (route){0};
    const size_t list_bytes = r.moves * sizeof(hc_move), bytes = r.moves * sizeof(hc_real);
    hc_move *list = r.move = take(domain, HC_SPACE_PINNED, list_bytes);
    r.message = hc_allocate(r.messages, sizeof *r.message);
    trace_route(&r, w, m, domain->rank);
    r.move = take(domain, HC_SPACE_DEVICE, list_bytes);
    hc_device_copy(domain->device, HC_STREAM_COMPUTE, r.move, list, list_bytes);
    hc_stream_wait(domain->device, HC_STREAM_COMPUTE);
    give_back(domain, HC_SPACE_PINNED, list);
    if (w != LOCAL) {
        r.buffer = take(domain, HC_SPACE_COMM, bytes);
        r.staging = take(domain, HC_SPACE_PINNED, domain->path == HC_PATH_STAGED ? bytes : 0);
    }
    return r;
}

hc_scatter *hc_scatter_create(hc_domain *domain, hc_scatter_end from, hc_scatter_end to, int width,
                              bool in_place) {
    hc_scatter *s = hc_allocate(1, sizeof *s);
    s->domain = domain;
    s->tag = FIRST_TAG + domain->plans++ % 1000;
    for (way w = SEND; w <= LOCAL; w++)
        s->route[w] = create_route(domain, w, &(mapping){from, to, width, in_place});
    const int receives = s->route[RECEIVE].messages;
    s->requests = hc_allocate(1 + receives + s->route[SEND].messages, sizeof(MPI_Request));
    s->seen = take(domain, HC_SPACE_PINNED, receives * sizeof(hc_real));
    return s;
}

// In the 24 bits that a float holds exactly.
static hc_real stamp_of(uint64_t occasion, int sender) {
    return (hc_real)(hc_hash(occasion + sender) >> 40);
}

// Waits for the device, which then has done with the buffers, and checks the latest run's stamps.
static void settle(hc_scatter *s) {
    if (s->domain->path != HC_PATH_HOST) {
        hc_timer_start(&hc_device_wait_timer);
        hc_stream_wait(s->domain->device, HC_STREAM_COMPUTE);
        hc_timer_stop(&hc_device_wait_timer);
    }
    for (int n = 0; s->unaudited && n < s->route[RECEIVE].messages; n++) {
        const int peer = s->route[RECEIVE].message[n].peer;
        hc_domain_count_check(
            s->domain, s->seen[n] == stamp_of(s->occasion, peer),
            "a scatter by step %lld unpacked a message without the stamp of rank %d",
            (long long)s->domain->step, peer);
    }
    s->unaudited = false;
}

void hc_scatter_destroy(hc_scatter *scatter) {
    if (!scatter)
        return;
    settle(scatter);
    for (route *r = scatter->route; r <= &scatter->route[LOCAL]; r++) {
        give_back(scatter->domain, HC_SPACE_DEVICE, r->move);
        give_back(scatter->domain, HC_SPACE_COMM, r->buffer);
        give_back(scatter->domain, HC_SPACE_PINNED, r->staging);
        free(r->message);
    }
    give_back(scatter->domain, HC_SPACE_PINNED, scatter->seen);
    free(scatter->requests);
    free(scatter);
}

static void move_cells(const hc_scatter *s, way w, hc_move_cells_args args) {
    static hc_timer *const timers[] = {&hc_halo_pack_timer, &hc_halo_unpack_timer,
                                       &hc_halo_wrap_timer};
    hc_launch launch =
        hc_launch_on(s->domain->device, &(hc_layout){0}, (hc_box){0, 0, s->route[w].moves, 1}, 1);
    launch.tiling.tile_x = MOVES_IN_A_TILE;
    launch.tiling.tile_y = 1;
    launch.cost.timer = timers[w];
    args.move = s->route[w].move;
    hc_move_cells(&launch, &args);
}

// Of a peer further off than a neighbour it is known only whether it can be on another node.
static bool is_off_node(const hc_domain *domain, int peer) {
    for (int n = 0; n < 9; n++)
        if (hc_partition_neighbour(&domain->partition, domain->rank, n % 3 - 1, n / 3 - 1) == peer)
            return domain->off_node[n / 3][n % 3];
    return hc_world_get()->nodes > 1;
}

static void post(const hc_scatter *s, way w, MPI_Request *requests) {
    hc_domain *domain = s->domain;
    const route *r = &s->route[w];
    for (int n = 0; n < r->messages; n++) {
        const message m = r->message[n];
        const int bytes = m.count * (int)sizeof(hc_real);
        void *data = r->staging ? r->staging + m.first
                                : hc_device_address_for_mpi(domain->device, r->buffer + m.first);
        if (w == RECEIVE) {
            MPI_Irecv(data, bytes, MPI_BYTE, m.peer, s->tag, domain->comm, &requests[n]);
            continue;
        }
        MPI_Isend(data, bytes, MPI_BYTE, m.peer, s->tag, domain->comm, &requests[n]);
        domain->counts.messages++;
        domain->counts.bytes += bytes;
        domain->counts.bytes_off_node += is_off_node(domain, m.peer) ? bytes : 0;
    }
}

static void exchange(const hc_scatter *s) {
    const route *out = &s->route[SEND], *in = &s->route[RECEIVE];
    const double posted = hc_now();
    hc_link *link = &s->domain->link;
    hc_timer_start(&hc_halo_post_timer);
    post(s, RECEIVE, s->requests);
    post(s, SEND, s->requests + in->messages);
    const double due = hc_link_send(link, hc_imax(in->moves, out->moves) * sizeof(hc_real));
    hc_timer_stop(&hc_halo_post_timer);

    hc_timer_start(&hc_halo_wait_timer);
    hc_link_wait(link, due, in->messages + out->messages, s->requests);
    hc_wait(in->messages + out->messages, s->requests, "a scatter between multigrid levels");
    hc_timer_stop(&hc_halo_wait_timer);
    for (const route *r = out; r <= in; r++)
        for (const message *m = r->message; m && m < r->message + r->messages; m++)
            hc_trace_message(r == in ? HC_ROW_RECEIVE : HC_ROW_SEND, "multigrid", m->peer,
                             m->count * (int64_t)sizeof(hc_real), posted);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the kernels write through `to`
void hc_scatter_run(hc_scatter *scatter, const hc_real *from, hc_real *to) {
    hc_device *device = scatter->domain->device;
    const route *out = &scatter->route[SEND], *in = &scatter->route[RECEIVE];
    move_cells(scatter, LOCAL, (hc_move_cells_args){.from = from, .to = to});
    if (out->messages + in->messages == 0)
        return;
    const uint64_t occasion = hc_hash(hc_hash(++scatter->runs) + scatter->domain->step);
    const hc_real stamp = stamp_of(occasion, scatter->domain->rank);
    move_cells(scatter, SEND, (hc_move_cells_args){NULL, from, out->buffer, stamp});
    if (out->staging)
        hc_device_copy(device, HC_STREAM_COMPUTE, out->staging, out->buffer,
                       out->moves * sizeof(hc_real));
    settle(scatter);

    exchange(scatter);
    if (in->staging)
        hc_device_copy(device, HC_STREAM_COMPUTE, in->buffer, in->staging,
                       in->moves * sizeof(hc_real));
    move_cells(scatter, RECEIVE, (hc_move_cells_args){NULL, in->buffer, to, 0, scatter->seen});
    scatter->occasion = occasion;
    scatter->unaudited = true;
}
