// The stand-in's device memory and pinned memory, and the copies between them.
#include "verify/tests/stand_in/internal.h"

#include "memory/backend.h"

#include <stdlib.h>
#include <string.h>

#define OUT_OF_MEMORY API_EITHER(ErrorMemoryAllocation, ErrorOutOfMemory)

enum { GARBAGE = 0xff }; // new memory is not cleared

static region *regions;

const region *stand_in_region_at(const void *address) {
    const region *found = regions;
    while (found && !lies_within(address, 1, found->start, found->bytes))
        found = found->next;
    return found;
}

// `variable` is where the program keeps the address, and lets a reader of the log name the region.
static void add_region(region new_region, void *const *variable) {
    stand_in_log("memory %s %p %zu %p", new_region.kind == PINNED ? "pinned" : "device",
                 new_region.start, new_region.bytes, variable);
    new_region.next = regions;
    regions = hc_allocate(1, sizeof *regions);
    *regions = new_region;
}

// Returns the size of the region that starts here, or 0 if there is none of this kind. CUDA does
// not promise that freeing waits for queued work, so work that still uses the region will fault.
static size_t remove_region(const void *start, memory_kind kind, bool registered) {
    region **link = &regions;
    while (*link && (*link)->start != start)
        link = &(*link)->next;
    region *found = *link;
    if (!found || found->kind != kind || found->registered != registered)
        return 0;
    const size_t bytes = found->bytes;
    *link = found->next;
    free(found);
    return bytes;
}

static void explain_fault(void) {
    fputs("stand-in: host code touched device memory\n", stderr);
}

status API(Malloc)(void **memory, size_t bytes) {
    RETURN_ON_FAILURE(stand_in_context());
    size_t room = stand_in_device_bytes();
    for (const region *r = regions; r; r = r->next)
        room -= r->kind == ON_DEVICE && r->device == stand_in_device() ? r->bytes : 0;
    *memory = NULL;
    if (bytes == 0)
        return API(Success);
    RETURN_IF(bytes > room || !(*memory = hc_guarded_map(bytes, explain_fault)), OUT_OF_MEMORY);
    memset(hc_guarded_second_address(*memory), GARBAGE, bytes);
    add_region(
        (region){.start = *memory, .bytes = bytes, .kind = ON_DEVICE, .device = stand_in_device()},
        memory);
    return API(Success);
}

status API(Free)(void *memory) {
    RETURN_ON_FAILURE(stand_in_context());
    if (!memory)
        return API(Success);
    RETURN_IF(!remove_region(memory, ON_DEVICE, false), API(ErrorInvalidValue));
    hc_guarded_unmap(memory);
    return API(Success);
}

status API_EITHER(HostAlloc, HostMalloc)(void **memory, size_t bytes, unsigned flags) {
    RETURN_ON_FAILURE(stand_in_context());
    RETURN_IF(flags != 0, API(ErrorInvalidValue));
    *memory = NULL;
    if (bytes == 0)
        return API(Success);
    RETURN_IF(!(*memory = hc_host_take(NULL, bytes)), OUT_OF_MEMORY);
    add_region((region){.start = memset(*memory, GARBAGE, bytes), .bytes = bytes, .kind = PINNED},
               memory);
    return API(Success);
}

status API_EITHER(FreeHost, HostFree)(void *memory) {
    RETURN_ON_FAILURE(stand_in_context());
    if (!memory)
        return API(Success);
    const size_t bytes = remove_region(memory, PINNED, false);
    RETURN_IF(bytes == 0, API(ErrorInvalidValue));
    hc_host_give_back(NULL, memory, bytes);
    return API(Success);
}

status API(HostRegister)(void *memory, size_t bytes, unsigned flags) {
    RETURN_ON_FAILURE(stand_in_context());
    RETURN_IF(!memory || bytes == 0 || flags != 0, API(ErrorInvalidValue));
    for (const region *r = regions; r; r = r->next)
        RETURN_IF(lies_within(r->start, 1, memory, bytes) ||
                      lies_within(memory, 1, r->start, r->bytes),
                  API(ErrorHostMemoryAlreadyRegistered));
    add_region((region){.start = memory, .bytes = bytes, .kind = PINNED, .registered = true},
               &memory);
    return API(Success);
}

status API(HostUnregister)(void *memory) {
    RETURN_ON_FAILURE(stand_in_context());
    RETURN_IF(!remove_region(memory, PINNED, true), API(ErrorHostMemoryNotRegistered));
    return API(Success);
}

// Returns -1 for a range that runs past the end of its allocation.
static int kind_of(const void *address, size_t bytes) {
    const region *r = stand_in_region_at(address);
    return !r ? PAGEABLE : lies_within(address, bytes, r->start, r->bytes) ? (int)r->kind : -1;
}

typedef struct {
    void *to;
    const void *from; // or NULL, to repeat `byte`
    size_t bytes;
    int byte;
    int to_kind, from_kind; // when it was queued
} transfer;

static void run_transfer(const void *payload) {
    const transfer *t = payload;
    if (stand_in_is_broken())
        return;
    if (t->from)
        stand_in_log("read %p %zu", t->from, t->bytes);
    stand_in_log("write %p %zu", t->to, t->bytes);
    if (kind_of(t->to, t->bytes) != t->to_kind || kind_of(t->from, t->bytes) != t->from_kind)
        stand_in_break(API(ErrorIllegalAddress), "memory was freed while a copy was queued");
    else if (t->from)
        memcpy(t->to, t->from, t->bytes);
    else // by the second address, since each page that the public one has used slows its guard
        memset(hc_guarded_second_address(t->to), t->byte, t->bytes);
}

// With pageable memory the vendors' copies may be done at once, but need not. This one never is.
status API(MemcpyAsync)(void *to, const void *from, size_t bytes, API(MemcpyKind) kind,
                        API(Stream_t) stream) {
    const transfer t = {.to = to,
                        .from = from,
                        .bytes = bytes,
                        .to_kind = kind_of(to, bytes),
                        .from_kind = kind_of(from, bytes)};
    const unsigned direction = 2 * (t.from_kind == ON_DEVICE) + (t.to_kind == ON_DEVICE);
    RETURN_IF(!to || !from || t.to_kind < 0 || t.from_kind < 0, API(ErrorInvalidValue));
    RETURN_IF(kind != API(MemcpyDefault) && kind != direction, API(ErrorInvalidValue));
    RETURN_IF(lies_within(to, 1, from, bytes) || lies_within(from, 1, to, bytes),
              API(ErrorInvalidValue));
    return stand_in_enqueue(stream, "copy", run_transfer, &t, sizeof t);
}

status API(MemsetAsync)(void *memory, int byte, size_t bytes, API(Stream_t) stream) {
    RETURN_IF(kind_of(memory, bytes) != ON_DEVICE, API(ErrorInvalidValue));
    const transfer t = {.to = memory, .bytes = bytes, .byte = byte, .to_kind = ON_DEVICE};
    return stand_in_enqueue(stream, "memset", run_transfer, &t, sizeof t);
}
