// Works out a halo plan's sides and messages, and looks after its buffers.
#include "comm/halo/plan.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

_Static_assert((int)HC_HALO_MAX_FIELDS <= (int)HC_PACK_FIELDS, "one launch packs a whole group");

enum { PIECE_CELLS = 2 * HC_GPU_THREADS, ENOUGH_BLOCKS = 1024 };

static size_t bytes_per_cell(const hc_halo_group *group) {
    size_t bytes = 0;
    for (int n = 0; n < group->count; n++) {
        const hc_field *field = group->field[n];
        bytes += hc_type_size(field->type) * field->levels * field->members;
    }
    return bytes;
}

// The own cells next to a side, or with `outside` the halo cells beyond it.
static hc_box rim_box(hc_box own, int width, int dx, int dy, bool outside) {
    const int shift = outside ? width : 0;
    return (hc_box){dx > 0 ? own.nx - width + shift : dx * shift,
                    dy > 0 ? own.ny - width + shift : dy * shift, dx ? width : own.nx,
                    dy ? width : own.ny};
}

// Lists the sides whose peer is another rank or, with `local`, this one.
static int list_sides(const hc_partition *partition, int rank, const hc_halo_group *group,
                      bool local, hc_side *sides) {
    const hc_box own = hc_partition_box(partition, rank);
    int count = 0;
    size_t offset = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const int peer = hc_partition_neighbour(partition, rank, dx, dy);
            if ((!dx && !dy) || peer < 0 || (peer == rank) != local)
                continue;
            const hc_box edge = rim_box(own, group->width, dx, dy, false);
            const hc_box halo = rim_box(own, group->width, dx, dy, true);
            const size_t bytes = sizeof(hc_stamp) + hc_box_cells(edge) * bytes_per_cell(group);
            sides[count++] = (hc_side){dx, dy, peer, edge, halo, offset, bytes};
            offset += (bytes + HC_ALIGNMENT - 1) / HC_ALIGNMENT * HC_ALIGNMENT;
        }
    return count;
}

hc_halo_traffic hc_halo_traffic_of(const hc_partition *partition, int rank,
                                   const hc_halo_group *group) {
    hc_side sides[HC_PACK_SIDES];
    hc_halo_traffic traffic = {list_sides(partition, rank, group, false, sides), 0, 0};
    for (int n = 0; n < traffic.messages; n++) {
        const int64_t bytes = (int64_t)sides[n].bytes;
        traffic.bytes += bytes;
        traffic.largest = bytes > traffic.largest ? bytes : traffic.largest;
    }
    return traffic;
}

static bool on_host(const hc_field *field) {
    return field->space == HC_SPACE_HOST || field->space == HC_SPACE_PINNED;
}

static void check_group(const hc_domain *domain, const hc_halo_group *group) {
    bool valid = group->count >= 1 && group->count <= HC_HALO_MAX_FIELDS && group->width >= 1 &&
                 group->width <= hc_partition_narrowest(&domain->partition);
    for (int n = 0; valid && n < group->count; n++) {
        const hc_layout *layout = &group->field[n]->layout;
        valid = layout->nx == domain->place.nx && layout->ny == domain->place.ny &&
                layout->halo >= group->width &&
                on_host(group->field[n]) == on_host(group->field[0]);
    }
    if (!valid)
        hc_fatal(HC_EXIT_SYSTEM, "The halo group '%s' breaks the rules of comm/halo.h.",
                 group->name);
    if (hc_halo_traffic_of(&domain->partition, domain->rank, group).largest > INT_MAX)
        hc_fatal(HC_EXIT_INPUT, "A halo message of %s exceeds MPI's 2 GiB. Use more ranks.",
                 group->name);
}

// A CPU thread takes a whole level. A device needs many work items, so few levels are cut up.
static void share_out_work(hc_halo *halo) {
    const hc_box own = halo->domain->place;
    int levels = 0;
    for (int n = 0; n < halo->group.count; n++)
        levels += halo->group.field[n]->levels * halo->group.field[n]->members;
    const int worthwhile = hc_pieces(hc_imax(own.nx, own.ny) * halo->group.width, PIECE_CELLS);
    const int pieces = halo->path == HC_PATH_HOST
                           ? 1
                           : hc_imin(worthwhile, hc_pieces(ENOUGH_BLOCKS, hc_imax(1, levels)));
    halo->transfer = (hc_transfer){.nx = own.nx, .ny = own.ny, .pieces = pieces};
    halo->work_items = levels * pieces;
}

hc_halo *hc_halo_create(hc_domain *domain, const hc_halo_group *group) {
    check_group(domain, group);
    hc_halo *halo = hc_allocate(1, sizeof *halo);
    halo->domain = domain;
    halo->group = *group;
    halo->id = domain->plans++ % 1000;
    snprintf(halo->label, sizeof halo->label, "the halo exchange of %s", group->name);
    halo->path = on_host(group->field[0]) ? HC_PATH_HOST : domain->path;
    halo->host = *domain->device;
    halo->host.settings.backend = HC_BACKEND_CPU;
    halo->device = halo->path == HC_PATH_HOST ? &halo->host : domain->device;
    halo->remotes = list_sides(&domain->partition, domain->rank, group, false, halo->remote);
    halo->locals = list_sides(&domain->partition, domain->rank, group, true, halo->local);
    if (halo->remotes) {
        const hc_side *last = &halo->remote[halo->remotes - 1];
        halo->buffer_bytes =
            (last->offset + last->bytes + HC_ALIGNMENT - 1) / HC_ALIGNMENT * HC_ALIGNMENT;
    }
    share_out_work(halo);
    halo->packed = hc_event_create(domain->device);
    halo->unpacked = hc_event_create(domain->device);
    return halo;
}

void hc_halo_destroy(hc_halo *halo) {
    if (!halo)
        return;
    hc_halo_settle(halo);
    hc_halo_give_back_buffers(halo);
    hc_event_destroy(halo->domain->device, halo->packed);
    hc_event_destroy(halo->domain->device, halo->unpacked);
    free(halo);
}

const hc_halo_group *hc_halo_group_of(const hc_halo *halo) {
    return &halo->group;
}

hc_domain *hc_halo_domain_of(const hc_halo *halo) {
    return halo->domain;
}

void hc_halo_find_fields(hc_halo *halo) {
    hc_pack_field *next = halo->transfer.field;
    for (int size = 8; size >= 4; size -= 4)
        for (int n = 0; n < halo->group.count; n++) {
            const hc_field *field = halo->group.field[n];
            if ((int)hc_type_size(field->type) == size)
                *next++ = (hc_pack_field){field->data, field->layout.pitch, field->layout.plane,
                                          field->levels * field->members, size};
        }
}

// A plan has two blocks. One holds the buffers that kernels use. The other, which the host can
// read, holds the stamps that unpacking has seen and then any staging buffers.
static hc_space buffer_space(const hc_halo *halo) {
    const bool beside_device = halo->path == HC_PATH_HOST && halo->domain->path != HC_PATH_HOST;
    return beside_device ? HC_SPACE_HOST : HC_SPACE_COMM;
}

static hc_space host_space(const hc_halo *halo) {
    return halo->path == HC_PATH_HOST ? buffer_space(halo) : HC_SPACE_PINNED;
}

static size_t host_bytes(const hc_halo *halo) {
    return HC_ALIGNMENT + (halo->path == HC_PATH_STAGED ? 2 * halo->buffer_bytes : 0);
}

static hc_arena *arena_of(const hc_halo *halo, hc_space space) {
    return hc_device_arena(halo->domain->device, space);
}

void hc_halo_take_buffers(hc_halo *halo) {
    if (halo->buffers.send)
        return;
    char *block = hc_arena_take(arena_of(halo, buffer_space(halo)), 2 * halo->buffer_bytes);
    halo->buffers = (hc_buffer_pair){block, block + halo->buffer_bytes};
    halo->transfer.seen = hc_arena_take(arena_of(halo, host_space(halo)), host_bytes(halo));
    if (halo->path == HC_PATH_STAGED) {
        block = (char *)halo->transfer.seen + HC_ALIGNMENT;
        halo->staging = (hc_buffer_pair){block, block + halo->buffer_bytes};
    }
}

void hc_halo_give_back_buffers(hc_halo *halo) {
    if (!halo->buffers.send)
        return;
    hc_arena_give_back(arena_of(halo, buffer_space(halo)), halo->buffers.send);
    hc_arena_give_back(arena_of(halo, host_space(halo)), halo->transfer.seen);
    halo->buffers = halo->staging = (hc_buffer_pair){NULL, NULL};
}

// MPI libraries register memory by allocation and on first use, so all buffers share one hunk, and
// each is used once before anything is timed.
void hc_halo_warm(hc_halo *const *plans, int count) {
    size_t bytes[HC_SPACE_COUNT] = {0};
    for (int n = 0; n < count; n++)
        if (plans[n]->remotes && !plans[n]->buffers.send) {
            bytes[buffer_space(plans[n])] += 2 * plans[n]->buffer_bytes;
            bytes[host_space(plans[n])] += host_bytes(plans[n]);
        }
    for (hc_space space = 0; space < HC_SPACE_COUNT; space++)
        if (bytes[space])
            hc_arena_reserve(arena_of(plans[0], space), bytes[space]);
    for (int n = 0; n < count; n++)
        hc_halo_exchange(plans[n]);
}
