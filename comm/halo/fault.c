// The deliberate faults of the halo exchange, kept apart from the code that they spoil.
#include "memory/fault.h"
#include "comm/halo/plan.h"
#include "comm/runtime.h"

#include <stdlib.h>

void hc_fault_before_exchange(const hc_halo *halo) {
    if (hc_fault_is(HC_FAULT_HANG) && halo->domain->step >= 1)
        hc_hang(halo->label);
}

// The CPU has no stream to run ahead of. There a send that comes too early is one never packed.
void hc_fault_before_packing(hc_halo *halo) {
    if (hc_fault_is(HC_FAULT_SKIP_SYNC) && halo->path == HC_PATH_HOST)
        halo->transfer.sides = 0;
}

bool hc_fault_sends_early(void) {
    return hc_fault_is(HC_FAULT_SKIP_SYNC);
}

// What this rank packed for the opposite side, or for the same side if the opposite is a wall.
static char *own_message(const hc_halo *halo, const hc_side *side) {
    for (const hc_side *other = halo->remote; other < halo->remote + halo->remotes; other++)
        if (other->dx == -side->dx && other->dy == -side->dy)
            return halo->buffers.send + other->offset;
    return halo->buffers.send + side->offset;
}

void hc_fault_before_filling(hc_halo *halo, const hc_side *sides) {
    for (int n = 0; n < halo->transfer.sides; n++) {
        hc_pack_side *side = &halo->transfer.side[n];
        const bool corner = sides[n].dx && sides[n].dy;
        if (hc_fault_is(HC_FAULT_HALO_STALE) || (corner && hc_fault_is(HC_FAULT_HALO_CORNER)))
            side->from.ny = side->to.ny = 0;
        if (side->message && hc_fault_is(HC_FAULT_LOCAL_WRAP))
            side->message = own_message(halo, &sides[n]);
    }
}

// Swaps the first and last cells of the largest side. They are taken from two levels where there
// are two, since the halo of a single column holds one value a level.
void hc_fault_after_filling(hc_halo *halo) {
    if (!hc_fault_is(HC_FAULT_HALO_SWAP) || halo->remotes + halo->locals == 0)
        return;
    const hc_side *sides = halo->remotes ? halo->remote : halo->local;
    hc_box box = sides[0].halo;
    for (int n = 1; n < (halo->remotes ? halo->remotes : halo->locals); n++)
        if (hc_box_cells(sides[n].halo) > hc_box_cells(box))
            box = sides[n].halo;
    const hc_field *field = halo->group.field[0];
    const int rim = halo->group.width, levels = hc_imin(2, field->levels * field->members);
    const size_t size = hc_type_size(field->type), row = size * (field->layout.nx + 2 * rim);
    const size_t plane = row * (field->layout.ny + 2 * rim);
    char *copy = hc_allocate(levels, plane);
    hc_field_download(halo->domain->device, field, 0, levels, rim, copy);
    char *first = copy + (box.y + rim) * row + (box.x + rim) * size;
    char *last = first + (levels - 1) * plane + (box.ny - 1) * row + (box.nx - 1) * size;
    for (size_t n = 0; n < size; n++) {
        const char byte = first[n];
        first[n] = last[n];
        last[n] = byte;
    }
    hc_field_upload(halo->domain->device, field, 0, levels, rim, copy);
    free(copy);
}
