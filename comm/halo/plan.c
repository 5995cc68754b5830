// Works out a halo plan's sides and messages, and the arguments of its kernels.
#include "comm/halo.h"
#include "memory/fault.h"

#include <limits.h>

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
static hc_box side_box(hc_box own, int width, int dx, int dy, bool outside) {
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
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) {
            const int peer = hc_partition_neighbour(partition, rank, dx, dy);
            if ((!dx && !dy) || peer < 0 || (peer == rank) != local)
                continue;
            hc_side *side = &sides[count++];
            *side = (hc_side){.dx = dx, .dy = dy, .peer = peer};
            side->edge = side_box(own, group->width, dx, dy, false);
            side->halo = side_box(own, group->width, dx, dy, true);
            side->bytes = sizeof(hc_stamp) + hc_box_cells(side->edge) * bytes_per_cell(group);
        }
    return count;
}

hc_halo_traffic hc_halo_traffic_of(const hc_partition *partition, int rank,
                                   const hc_halo_group *group) {
    hc_side sides[HC_PACK_SIDES];
    hc_halo_traffic traffic = {.messages = list_sides(partition, rank, group, false, sides)};
    for (int n = 0; n < traffic.messages; n++) {
        traffic.bytes += sides[n].bytes;
        traffic.largest = sides[n].bytes > traffic.largest ? sides[n].bytes : traffic.largest;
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
    const int pieces = halo->messages->path == HC_PATH_HOST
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
    halo->remotes = list_sides(&domain->partition, domain->rank, group, false, halo->remote);
    halo->locals = list_sides(&domain->partition, domain->rank, group, true, halo->local);

    const hc_halo_path path = on_host(group->field[0]) ? HC_PATH_HOST : domain->path;
    halo->host = *domain->device;
    halo->host.settings.backend = HC_BACKEND_CPU;
    halo->device = path == HC_PATH_HOST ? &halo->host : domain->device;

    hc_messages *m = hc_messages_create(HC_MESSAGES_HALO, domain, domain->device, path);
    m->name = group->name;
    snprintf(m->label, sizeof m->label, "the halo exchange of %s", group->name);
    for (const hc_side *side = halo->remote; side < halo->remote + halo->remotes; side++) {
        hc_messages_add(m, HC_SEND, side->peer, side->dx, side->dy, side->bytes);
        hc_messages_add(m, HC_RECEIVE, side->peer, -side->dx, -side->dy, side->bytes);
    }
    halo->messages = m;
    share_out_work(halo);
    return halo;
}

hc_launch hc_halo_launch(const hc_halo *halo, hc_stream stream, hc_timer *timer) {
    const hc_region items = {.count = 1, .box = {{.nx = halo->work_items, .ny = 1}}};
    return (hc_launch){.device = halo->device,
                       .stream = stream,
                       .tiling = {.region = items, .levels = 1, .tile_x = 1, .tile_y = 1},
                       .cost = {.timer = timer}};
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

// The faults halo_stale and halo_corner leave sides unfilled.
static void inject_unfilled(hc_transfer *transfer, const hc_side *sides) {
    const bool all = hc_fault_is(HC_FAULT_HALO_STALE), corners = hc_fault_is(HC_FAULT_HALO_CORNER);
    for (int n = 0; n < transfer->sides; n++)
        if (all || (corners && sides[n].dx && sides[n].dy))
            transfer->side[n].from.ny = transfer->side[n].to.ny = 0;
}

const hc_transfer *hc_halo_remote_sides(hc_halo *halo, hc_way way) {
    hc_transfer *transfer = &halo->transfer;
    transfer->stamp = halo->messages->stamp;
    transfer->seen = halo->messages->seen;
    transfer->sides = halo->remotes;
    for (int n = 0; n < halo->remotes; n++)
        transfer->side[n] =
            (hc_pack_side){.from = halo->remote[n].edge,
                           .to = halo->remote[n].halo,
                           .message = hc_message_for_kernels(halo->messages, way, n)};
    if (way == HC_RECEIVE)
        inject_unfilled(transfer, halo->remote);
    else if (hc_inject_no_packing(halo->messages))
        transfer->sides = 0;
    return transfer;
}

// The opposite of each local side is local too, and the list is symmetric about its middle.
const hc_transfer *hc_halo_local_sides(hc_halo *halo) {
    halo->transfer.sides = halo->locals;
    for (int n = 0; n < halo->locals; n++)
        halo->transfer.side[n] = (hc_pack_side){.from = halo->local[halo->locals - 1 - n].edge,
                                                .to = halo->local[n].halo};
    inject_unfilled(&halo->transfer, halo->local);
    return &halo->transfer;
}

// Swaps the first and last cells of the largest side. They are taken from two levels where there
// are two, since the halo of a single column holds one value a level.
void hc_halo_inject_swap(const hc_halo *halo, const hc_side *sides, int count) {
    if (!hc_fault_is(HC_FAULT_HALO_SWAP) || count == 0)
        return;
    hc_box box = sides[0].halo;
    for (int n = 1; n < count; n++)
        if (hc_box_cells(sides[n].halo) > hc_box_cells(box))
            box = sides[n].halo;
    const hc_field *field = halo->group.field[0];
    const ptrdiff_t size = (ptrdiff_t)hc_type_size(field->type), pitch = field->layout.pitch;
    const ptrdiff_t down = field->levels * field->members > 1 ? field->layout.plane : 0;
    char *first = (char *)field->data + (box.y * pitch + box.x) * size;
    hc_inject_swap(halo->messages, first, first + (down + (box.ny - 1) * pitch + box.nx - 1) * size,
                   size);
}
