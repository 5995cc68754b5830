// Queues the packing, calls the student's exchange, queues the unpacking, and checks what arrived.
// ranks: 2
#include "docs/course/checks/harness.h"

#include <stdio.h>
#include <string.h>

enum { BYTES = 32 };

static hc_device *device;
static bool given_device_memory, hurry;

// The linker redirects the exercise's calls to the second function. The first is the original.
void __real_hc_device_copy(hc_device *, hc_stream, void *, const void *, size_t);
void __wrap_hc_device_copy(hc_device *d, hc_stream stream, void *to, const void *from, size_t n) {
    __real_hc_device_copy(d, stream, to, from, n);
    if (hurry)
        hc_stream_wait(d, stream);
}

static bool on_device(const char *block) {
    return hc_device_address_for_mpi(device, (void *)block) != block;
}

void plain_mpi(const char *send, char *receive, size_t bytes) {
    const int other = 1 - hc_world_get()->rank;
    if (on_device(send) || on_device(receive))
        given_device_memory = true;
    else
        send_and_receive(send, other, receive, other, bytes);
}

static char *block_in(hc_space space, const char *text) {
    char first[BYTES] = "", *block = hc_arena_take(hc_device_arena(device, space), BYTES);
    snprintf(first, BYTES, "%s", text);
    hc_device_copy(device, HC_STREAM_HALO, block, first, BYTES);
    hc_stream_wait(device, HC_STREAM_HALO);
    return block;
}

static void try_schedule(schedule when) {
    device = open_device(HC_BACKEND_EMULATED, when);
    const buffers b = {block_in(HC_SPACE_COMM, "old contents of send"),
                       block_in(HC_SPACE_COMM, "old contents of receive"),
                       block_in(HC_SPACE_PINNED, "old contents of pinned_send"),
                       block_in(HC_SPACE_PINNED, "old contents of pinned_receive"), BYTES};
    static const char edge[2][BYTES] = {"edge of rank 0", "edge of rank 1"};
    const int rank = hc_world_get()->rank;
    char halo[BYTES];

    hc_device_copy(device, HC_STREAM_HALO, b.send, edge[rank], BYTES);
    hurry = when == MIXED;
    exchange(device, b);
    hurry = false;
    hc_device_copy(device, HC_STREAM_HALO, halo, b.receive, BYTES);
    hc_stream_wait(device, HC_STREAM_HALO);

    require(memcmp(halo, edge[1 - rank], BYTES) == 0, "%-6s rank 0 unpacks \"%.*s\"",
            schedule_names[when], BYTES, halo);
    hc_device_close(device);
}

void check(void) {
    for (schedule when = LAZY; when < SCHEDULES; when++)
        try_schedule(when);
    require(!given_device_memory, "MPI is given only host memory");
}
