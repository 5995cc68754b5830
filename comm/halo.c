// One halo exchange, as its six phases: receive, pack, send, local copy, wait, unpack.
//
// The phases go through messages.c. MPI_Irecv and MPI_Isend are in messages/isend.c, with the other
// methods beside it. The wait is in runtime/wait.c: a loop round MPI_Test, because MPI_Waitall
// could not keep a deadline.
#include "comm/halo.h"

#include <stdlib.h>

HC_TIMER(hc_halo_wrap_timer, "halo wrap", &hc_step_timer, 300);
HC_TIMER(hc_halo_pack_timer, "halo pack", &hc_step_timer, 310);
HC_TIMER(hc_halo_unpack_timer, "halo unpack", &hc_step_timer, 340);

// Makes one stream of a device wait for the work that is queued on the other.
static void join(const hc_halo *halo, hc_stream waiter, hc_stream other) {
    if (halo->messages->path != HC_PATH_HOST)
        hc_stream_join(halo->device, waiter, other);
}

// 1. Post the receives first, so that each message has a place to go when it comes. On a device
// the last exchange may still be unpacking that place, so there they are posted with the sends.
static void post_receives(hc_halo *halo) {
    hc_messages_start(halo->messages);
}

// 2. Copy the cells along each edge into the send buffer, once the kernels have written them.
static void pack(hc_halo *halo) {
    if (halo->remotes == 0)
        return;
    join(halo, HC_STREAM_HALO, HC_STREAM_COMPUTE);
    const hc_launch launch = hc_halo_launch(halo, HC_STREAM_HALO, &hc_halo_pack_timer);
    hc_pack(&launch, hc_halo_remote_sides(halo, HC_SEND));
}

// 3. Send one message to each neighbour. On a device the packing is only queued by now, so the
// sends are posted later, by the first poll or wait that finds it done.
static void post_sends(hc_halo *halo) {
    hc_messages_send(halo->messages);
}

// 4. Meanwhile, fill the halos of the sides where this rank is its own neighbour.
static void copy_locally(hc_halo *halo) {
    if (halo->locals > 0) {
        const hc_launch launch = hc_halo_launch(halo, HC_STREAM_COMPUTE, &hc_halo_wrap_timer);
        hc_wrap_round(&launch, hc_halo_local_sides(halo));
    }
    if (halo->locals > 0 || halo->remotes == 0) // for the edge kernels on the halo stream
        join(halo, HC_STREAM_HALO, HC_STREAM_COMPUTE);
}

// 5. Wait until every message has arrived, and the send buffer is free again.
static void wait_for_messages(hc_halo *halo) {
    hc_messages_wait(halo->messages);
}

// 6. Copy the receive buffer into the halos.
static void unpack(hc_halo *halo) {
    const hc_launch launch = hc_halo_launch(halo, HC_STREAM_HALO, &hc_halo_unpack_timer);
    hc_unpack(&launch, hc_halo_remote_sides(halo, HC_RECEIVE));
    hc_messages_finish(halo->messages);
}

void hc_halo_begin(hc_halo *halo) {
    hc_halo_finish(halo);
    hc_halo_find_fields(halo);

    post_receives(halo);
    pack(halo);
    post_sends(halo);
    copy_locally(halo);

    if (halo->remotes == 0)
        hc_halo_inject_swap(halo, halo->local, halo->locals);
}

void hc_halo_finish(hc_halo *halo) {
    if (halo->messages->state == HC_MESSAGES_IDLE)
        return;

    wait_for_messages(halo);
    unpack(halo);

    hc_halo_inject_swap(halo, halo->remote, halo->remotes);
}

void hc_halo_exchange(hc_halo *halo) {
    hc_halo_begin(halo);
    hc_halo_finish(halo);
    if (halo->remotes > 0)
        join(halo, HC_STREAM_COMPUTE, HC_STREAM_HALO);
}

void hc_halo_progress(hc_halo *halo) {
    hc_messages_test(halo->messages);
}

bool hc_halo_is_under_way(const hc_halo *halo) {
    const hc_messages_state state = halo->messages->state;
    return state == HC_MESSAGES_PACKING || state == HC_MESSAGES_IN_FLIGHT;
}

void hc_halo_finish_all(hc_halo *const *plans, int count) {
    for (int n = 0; n < count; n++)
        hc_messages_flush(plans[n]->messages);
    for (int n = 0; n < count; n++)
        hc_halo_finish(plans[n]);
}

void hc_halo_settle(hc_halo *halo) {
    hc_halo_finish(halo);
    hc_messages_settle(halo->messages);
}

void hc_halo_destroy(hc_halo *halo) {
    if (!halo)
        return;
    hc_halo_finish(halo);
    hc_messages_destroy(halo->messages);
    free(halo);
}

// MPI libraries register memory by allocation and on first use, so all buffers share one hunk, and
// each is used once before anything is timed.
void hc_halo_warm(hc_halo *const *plans, int count) {
    size_t bytes[HC_SPACE_COUNT] = {0};
    for (int n = 0; n < count; n++)
        hc_messages_count_memory(plans[n]->messages, bytes);
    for (hc_space space = 0; space < HC_SPACE_COUNT; space++)
        if (bytes[space])
            hc_arena_reserve(hc_device_arena(plans[0]->domain->device, space), bytes[space]);
    for (int n = 0; n < count; n++)
        hc_halo_exchange(plans[n]);
}
