// Counts messages without making them. Cuts run right across the grid, so each message is the
// product of a span of cells in x and a span in y.
#include "comm/traffic.h"

#include <math.h>
#include <stdlib.h>

// Along one axis, the cells that part `from` gives to part `to`.
typedef struct {
    int from, to;
    int cells, in_halo; // all of them, and those that go to its halo
} span;

typedef struct {
    span *span;
    int count;
} span_list;

typedef struct {
    const int *start;
    int parts;
    bool periodic;
} axis;

static axis x_axis(const hc_partition *p) {
    return (axis){p->x_start, p->px, p->periodic & HC_PERIODIC_X};
}

static axis y_axis(const hc_partition *p) {
    return (axis){p->y_start, p->py, p->periodic & HC_PERIODIC_Y};
}

// An exchange has a message for each side, even if one rank is the neighbour on both.
static span_list exchange_spans(axis a, int width) {
    span_list list = {hc_allocate(3 * (size_t)a.parts, sizeof(span))};
    for (int to = 0; to < a.parts; to++)
        for (int from = to - 1; from <= to + 1; from++)
            if (from == to)
                list.span[list.count++] = (span){to, to, a.start[to + 1] - a.start[to], 0};
            else if (a.periodic || (from >= 0 && from < a.parts))
                list.span[list.count++] = (span){hc_wrap(from, a.parts), to, width, width};
    return list;
}

// The part that holds a cell, by bisection. It is never an empty one.
static int owner_of(axis a, int cell) {
    int low = 0;
    for (int high = a.parts; high - low > 1;) {
        const int middle = (low + high) / 2;
        if (a.start[middle] <= cell)
            low = middle;
        else
            high = middle;
    }
    return low;
}

// A scatter has one message for each pair of ranks. So this adds to the pair's span if it has one.
static void merge_span(span_list *list, span added) {
    for (int n = list->count - 1; n >= 0 && list->span[n].to == added.to; n--)
        if (list->span[n].from == added.from) {
            list->span[n].cells += added.cells;
            list->span[n].in_halo += added.in_halo;
            return;
        }
    list->span[list->count++] = added;
}

static span_list scatter_spans(axis from, axis to, int width) {
    const int all = to.start[to.parts];
    span_list list = {hc_allocate(from.parts + (2 * (size_t)width + 1) * to.parts, sizeof(span))};
    for (int part = 0; part < to.parts; part++) {
        const int first = to.start[part], end = to.start[part + 1];
        for (int n = first - width, cells; first < end && n < end + width; n += cells) {
            const int cell = hc_wrap(n, all), owner = owner_of(from, cell);
            const int stop = n < first ? first : n < end ? end : end + width;
            cells = hc_imin(stop - n, from.start[owner + 1] - cell);
            if (from.periodic || n == cell)
                merge_span(&list, (span){owner, part, cells, stop == end ? 0 : cells});
        }
    }
    return list;
}

typedef struct {
    double bytes[2], largest; // by hc_way; of one message
    int peer;                 // the node at the other end of the latest message
    bool several_peers;
} link_load;

static void load_link(link_load *link, hc_way way, int peer, double bytes) {
    link->several_peers |= link->largest > 0 && link->peer != peer;
    link->peer = peer;
    link->bytes[way] += bytes;
    link->largest = fmax(link->largest, bytes);
}

// Frees the lists.
static hc_traffic add_up(const hc_partition *partition, span_list x, span_list y,
                         hc_scatter_shape shape, size_t stamp, int ranks_per_node) {
    const int px = partition->px, nodes = hc_pieces(px * partition->py, ranks_per_node);
    link_load *links = hc_allocate(nodes, sizeof *links);
    hc_traffic traffic = {0};
    for (const span *j = y.span; j < y.span + y.count; j++)
        for (const span *i = x.span; i < x.span + x.count; i++) {
            const int from = j->from * px + i->from, to = j->to * px + i->to;
            const double corners = shape.sides_only ? i->in_halo * j->in_halo : 0;
            const double cells = (double)i->cells * j->cells - corners;
            if (from == to || cells == 0)
                continue;
            const double bytes = (double)stamp + cells * shape.levels * sizeof(hc_real);
            traffic.messages++;
            traffic.bytes += bytes;
            const int from_node = from / ranks_per_node, to_node = to / ranks_per_node;
            if (from_node != to_node) {
                load_link(&links[from_node], HC_SEND, to_node, bytes);
                load_link(&links[to_node], HC_RECEIVE, from_node, bytes);
            }
        }
    for (const link_load *link = links; link < links + nodes; link++) {
        const double busier = fmax(link->bytes[HC_SEND], link->bytes[HC_RECEIVE]);
        traffic.link_bytes = fmax(traffic.link_bytes, busier);
        traffic.largest = fmax(traffic.largest, link->several_peers ? link->largest : 0);
    }
    free(links);
    free(x.span);
    free(y.span);
    return traffic;
}

hc_traffic hc_exchange_traffic(const hc_partition *partition, int width, int levels,
                               int ranks_per_node) {
    return add_up(partition, exchange_spans(x_axis(partition), width),
                  exchange_spans(y_axis(partition), width), (hc_scatter_shape){.levels = levels},
                  sizeof(hc_stamp), ranks_per_node);
}

hc_traffic hc_scatter_traffic(const hc_partition *from, const hc_partition *to,
                              hc_scatter_shape shape, int ranks_per_node) {
    return add_up(to, scatter_spans(x_axis(from), x_axis(to), shape.width),
                  scatter_spans(y_axis(from), y_axis(to), shape.width), shape, sizeof(hc_real),
                  ranks_per_node);
}
