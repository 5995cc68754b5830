// What the parts of a model use to fill in the outline of its step.
#include "physics/outline.h"

#include "grid/overlap.h"
#include "memory/text.h"

#include <math.h>

static int widest(const int *start, int parts) {
    int most = 0;
    for (int n = 0; n < parts; n++)
        most = hc_imax(most, start[n + 1] - start[n]);
    return most;
}

// How many of its two sides along an axis a subdomain can have without a wall.
static int open_sides(int parts, bool periodic) {
    return periodic ? 2 : hc_imin(2, parts - 1);
}

double hc_outline_columns(const hc_partition *p, int rings) {
    const int x =
        widest(p->x_start, p->px) + rings * open_sides(p->px, p->periodic & HC_PERIODIC_X);
    const int y =
        widest(p->y_start, p->py) + rings * open_sides(p->py, p->periodic & HC_PERIODIC_Y);
    return (double)x * y;
}

static int interior_extent(const hc_outline *outline, const hc_partition *p, bool along_x, int halo,
                           int least) {
    const int parts = along_x ? p->px : p->py;
    const int extent = widest(along_x ? p->x_start : p->y_start, parts);
    if (extent == (along_x ? p->nx : p->ny))
        return extent;
    const hc_device device = {.settings = {.backend = outline->backend}};
    const int edges = open_sides(parts, p->periodic & (along_x ? HC_PERIODIC_X : HC_PERIODIC_Y));
    const int inside = extent - edges * hc_edge_width(&device, along_x, extent, halo);
    return extent < least ? 0 : hc_imax(0, inside);
}

double hc_outline_interior(const hc_outline *outline, const hc_partition *partition, int halo,
                           int least) {
    return (double)interior_extent(outline, partition, true, halo, least) *
           interior_extent(outline, partition, false, halo, least) * outline->settings->shape.nz;
}

hc_kernel_work hc_outline_on_all(const hc_outline *outline, hc_work_kind kind) {
    return (hc_kernel_work){kind, hc_outline_columns(outline->partition, 0) *
                                      outline->settings->shape.nz};
}

hc_kernel_work hc_outline_on_interior(const hc_outline *outline, hc_work_kind kind) {
    const int halo = hc_model_halo(outline->settings);
    return (hc_kernel_work){kind, hc_outline_interior(outline, outline->partition, halo, 0)};
}

void hc_outline_add(hc_outline *outline, const char *name, double times, hc_traffic traffic,
                    hc_kernel_work overlap) {
    if (times == 0 || traffic.messages == 0)
        return;
    hc_round *round = &outline->round[outline->rounds++];
    *round = (hc_round){.times = times, .traffic = traffic, .overlap = overlap};
    hc_append(round->name, sizeof round->name, "%s", name);
}

static hc_traffic traffic_of(const hc_outline *outline, hc_exchange_size size) {
    if (outline->ranks_per_node == 0)
        return (hc_traffic){0};
    return hc_exchange_traffic(outline->partition, size.width, size.levels,
                               outline->ranks_per_node);
}

void hc_outline_exchange(hc_outline *outline, hc_exchange_size size, double times,
                         hc_kernel_work overlap) {
    hc_outline_add(outline, size.name, times, traffic_of(outline, size), overlap);
}

void hc_outline_also_exchange(hc_outline *outline, hc_exchange_size size) {
    if (outline->rounds == 0)
        return;
    hc_round *round = &outline->round[outline->rounds - 1];
    const hc_traffic more = traffic_of(outline, size);
    hc_append(round->name, sizeof round->name, ", %s", size.name);
    round->traffic.messages += more.messages;
    round->traffic.bytes += more.bytes;
    round->traffic.link_bytes += more.link_bytes;
    round->traffic.largest = fmax(round->traffic.largest, more.largest);
}
