// A scatter: lists of cells to pack, copy and unpack, made once, and the messages between them.
#include "comm/scatter.h"

#include "memory/fault.h"

#include <stdlib.h>
#include <string.h>

enum { LOCAL = HC_RECEIVE + 1, MOVES_IN_A_TILE = 256 };

typedef struct {
    hc_scatter_end from, to;
    hc_scatter_shape shape;
    int way;         // an hc_way, or LOCAL
    hc_move *list;   // on the host; while it is NULL, messages are added and moves only counted
    int total;       // of the moves, once they have been counted
    ptrdiff_t place; // from the buffer, to where the next move packs or unpacks
    hc_route route;
} mapping;

// For cell n of part `to` along an axis, its index in part `from`, or -1.
static int source_of(const mapping *m, int axis, int from, int to, int n) {
    const hc_partition *a = m->from.partition, *b = m->to.partition;
    const int *source = axis ? a->y_start : a->x_start;
    int index = (axis ? b->y_start : b->x_start)[to] + n;
    if (a->periodic & (axis ? HC_PERIODIC_Y : HC_PERIODIC_X))
        index = hc_wrap(index, axis ? a->ny : a->nx);
    return index >= source[from] && index < source[from + 1] ? index - source[from] : -1;
}

// Whether part `from` has any cell, along this axis, that part `to` or its halo needs.
static bool feeds(const mapping *m, int axis, int from, int to) {
    const int *start = axis ? m->to.partition->y_start : m->to.partition->x_start;
    const int length = start[to + 1] - start[to];
    for (int n = -m->shape.width; length > 0 && n < length + m->shape.width; n++)
        if (source_of(m, axis, from, to, n) >= 0)
            return true;
    return false;
}

// A message is a stamp, and then all levels of each cell in the order in which they are added.
static void add_move(mapping *m, ptrdiff_t from, ptrdiff_t to, int levels, bool corner) {
    hc_route *r = &m->route;
    const int n = r->moves++, entry = corner ? m->total - ++r->corners : n - r->corners;
    if (m->list)
        m->list[entry] = (hc_move){.from = m->way == HC_RECEIVE ? m->place : from,
                                   .to = m->way == HC_SEND ? m->place : to};
    m->place += levels;
    if (n == (m->way != LOCAL)) // the first after any stamp
        r->first = to;
    r->last = to;
}

// Both ranks walk the receiver's cells in the same order, so a message needs no addresses.
static void add_cells(mapping *m, int from, int to) {
    const int px = m->to.partition->px, width = m->shape.width;
    const hc_box source = hc_partition_box(m->from.partition, from);
    const hc_box target = hc_partition_box(m->to.partition, to);
    const bool beside = source.x + source.nx <= target.x || source.x >= target.x + target.nx;
    for (int j = -width; j < target.ny + width; j++) {
        const bool own_row = j >= 0 && j < target.ny;
        const bool only_halo = beside || (m->way == LOCAL && m->shape.in_place && own_row);
        const int row = source_of(m, 1, from / px, to / px, j);
        for (int i = -width; row >= 0 && i < target.nx + width; i++) {
            if (i == 0 && only_halo) {
                i = target.nx - 1;
                continue;
            }
            const int column = source_of(m, 0, from % px, to % px, i);
            const bool corner = !own_row && (i < 0 || i >= target.nx);
            if (column >= 0 && !(corner && m->shape.sides_only))
                add_move(m, row * m->from.pitch + column, j * m->to.pitch + i, m->shape.levels,
                         corner);
        }
    }
}

static int count_cells(mapping m, int from, int to) {
    m.list = NULL;
    m.route = (hc_route){0};
    add_cells(&m, from, to);
    return m.route.moves;
}

// A method may have moved a message out of the buffer, to a mailbox in shared memory.
static ptrdiff_t place_of(const hc_messages *messages, hc_way way, int n) {
    const intptr_t start = (intptr_t)hc_message_for_kernels(messages, way, n);
    return (start - (intptr_t)messages->list[way].buffer) / (ptrdiff_t)sizeof(hc_real);
}

// Starts message n, of so many cells, with its stamp.
static void add_message(mapping *m, hc_messages *messages, int n, int peer, size_t cells) {
    if (m->list)
        m->place = place_of(messages, m->way, n);
    else
        hc_messages_add(messages, m->way, peer, 0, 0,
                        (1 + cells * m->shape.levels) * sizeof(hc_real));
    add_move(m, HC_STAMP_INDEX(n), HC_STAMP_INDEX(n), 1, false);
}

// Peers are sought by row and then by column, which spares a look at every rank.
static void add_peers(mapping *m, hc_messages *messages) {
    const int px = m->to.partition->px, rank = messages->domain->rank;
    m->route = (hc_route){0};
    for (int peer = 0, count = 0; peer < px * m->to.partition->py; peer++) {
        const int from = m->way == HC_SEND ? rank : peer, to = m->way == HC_SEND ? peer : rank;
        if (peer % px == 0 && !feeds(m, 1, from / px, to / px)) {
            peer += px - 1;
        } else if ((peer == rank) == (m->way == LOCAL) && feeds(m, 0, from % px, to % px)) {
            const int cells_sent = m->way == LOCAL ? 0 : count_cells(*m, from, to);
            if (cells_sent > 0)
                add_message(m, messages, count++, peer, cells_sent);
            add_cells(m, from, to);
        }
    }
}

// A second pass over the peers lists the moves that the first has counted.
static hc_route create_route(mapping m, hc_messages *messages) {
    m.total = m.route.moves;
    if (m.total == 0)
        return m.route;
    m.list = hc_allocate(m.total, sizeof(hc_move));
    add_peers(&m, messages);
    const size_t bytes = m.total * sizeof(hc_move);
    m.route.move = hc_arena_take(hc_device_arena(messages->device, HC_SPACE_DEVICE), bytes);
    hc_messages_copy(messages, m.route.move, m.list, bytes);
    free(m.list);
    return m.route;
}

hc_scatter *hc_scatter_create(hc_domain *domain, hc_scatter_end from, hc_scatter_end to,
                              hc_scatter_shape shape) {
    hc_messages *messages =
        hc_messages_create(HC_MESSAGES_SCATTER, domain, domain->device, domain->path);
    messages->name = "multigrid";
    messages->stream = shape.stream;
    strcpy(messages->label, "a scatter between multigrid levels");
    hc_scatter *s = hc_allocate(1, sizeof *s);
    *s = (hc_scatter){.next = domain->scatters,
                      .nx = to.partition->nx,
                      .ny = to.partition->ny,
                      .periodic = from.partition->periodic,
                      .shape = shape,
                      .from = hc_partition_box(from.partition, domain->rank),
                      .to = hc_partition_box(to.partition, domain->rank),
                      .from_pitch = from.pitch,
                      .from_plane = from.plane,
                      .to_pitch = to.pitch,
                      .to_plane = to.plane,
                      .messages = messages};
    mapping m[LOCAL + 1];
    for (int way = HC_SEND; way <= LOCAL; way++) {
        m[way] = (mapping){.from = from, .to = to, .shape = shape, .way = way};
        add_peers(&m[way], messages);
    }
    hc_messages_prepare(messages);
    for (int way = HC_SEND; way <= LOCAL; way++)
        s->route[way] = create_route(m[way], messages);
    domain->scatters = s;
    return s;
}

void hc_scatter_destroy(hc_scatter *scatter) {
    if (!scatter)
        return;
    hc_domain *domain = scatter->messages->domain;
    hc_scatter **link = &domain->scatters;
    while (*link != scatter)
        link = &(*link)->next;
    *link = scatter->next;
    hc_stream_wait(domain->device, HC_STREAM_COMPUTE); // a kernel may still read the routes
    hc_messages_destroy(scatter->messages);
    for (const hc_route *r = scatter->route; r <= &scatter->route[LOCAL]; r++)
        hc_arena_give_back(hc_device_arena(domain->device, HC_SPACE_DEVICE), r->move);
    free(scatter);
}

// All of a route's moves, but for those that an injected fault leaves out.
static int moves_to_make(const hc_scatter *s, int way) {
    const hc_route *r = &s->route[way];
    if (way == HC_SEND)
        return hc_inject_no_packing(s->messages) ? 0 : r->moves;
    if (hc_fault_is(HC_FAULT_HALO_STALE))
        return 0;
    return r->moves - (hc_fault_is(HC_FAULT_HALO_CORNER) ? r->corners : 0);
}

static void move_cells(const hc_scatter *s, int way, hc_timer *timer, hc_move_cells_args args) {
    const hc_box moves = {.nx = moves_to_make(s, way),
                          .ny = hc_pieces(s->shape.levels, HC_LEVELS_IN_A_MOVE)};
    hc_launch launch = hc_launch_on(s->messages->device, &(hc_layout){0}, moves, 1);
    launch.stream = way == LOCAL ? HC_STREAM_COMPUTE : s->shape.stream;
    launch.tiling.tile_x = MOVES_IN_A_TILE;
    launch.tiling.tile_y = 1;
    launch.cost.timer = timer;
    args.move = s->route[way].move;
    args.levels = s->shape.levels;
    args.from_plane = way == HC_RECEIVE ? 1 : s->from_plane;
    args.to_plane = way == HC_SEND ? 1 : s->to_plane;
    hc_move_cells(&launch, &args);
}

// With hc_scatter_finish, the same six phases as in comm/halo.c.
void hc_scatter_begin(hc_scatter *scatter, const hc_real *from, hc_real *to) {
    hc_messages *m = scatter->messages;
    hc_messages_start(m);
    hc_stream_join(m->device, m->stream, HC_STREAM_COMPUTE);
    if (m->count > 0)
        move_cells(scatter, HC_SEND, &hc_halo_pack_timer,
                   (hc_move_cells_args){.from = from,
                                        .to = (hc_real *)m->list[HC_SEND].buffer,
                                        .stamp = hc_short_stamp(m->stamp)});
    hc_messages_send(m);
    move_cells(scatter, LOCAL, &hc_halo_wrap_timer, (hc_move_cells_args){.from = from, .to = to});
    hc_stream_join(m->device, m->stream, HC_STREAM_COMPUTE);
}

bool hc_scatter_progress(hc_scatter *scatter) {
    return scatter->messages->count > 0 && !hc_messages_test(scatter->messages);
}

void hc_scatter_finish(hc_scatter *scatter, hc_real *to) {
    hc_messages *m = scatter->messages;
    if (m->count > 0) {
        hc_messages_wait(m);
        move_cells(scatter, HC_RECEIVE, &hc_halo_unpack_timer,
                   (hc_move_cells_args){
                       .from = (hc_real *)m->list[HC_RECEIVE].buffer, .to = to, .seen = m->seen});
        hc_messages_finish(m);
    }
    const hc_route *filled = &scatter->route[m->list[HC_RECEIVE].count > 0 ? HC_RECEIVE : LOCAL];
    hc_inject_swap(m, to + filled->first, to + filled->last, sizeof *to);
}

void hc_scatter_run(hc_scatter *scatter, const hc_real *from, hc_real *to) {
    hc_scatter_begin(scatter, from, to);
    hc_scatter_finish(scatter, to);
    hc_stream_join(scatter->messages->device, HC_STREAM_COMPUTE, scatter->shape.stream);
}
