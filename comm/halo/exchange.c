// One halo exchange, phase by phase: receive, pack, send, local copy, wait, unpack.
//
//     host:    fields -pack-> buffer -----------MPI-----------> buffer -unpack-> fields
//     staged:  fields -pack-> buffer -> pinned -MPI-> pinned -> buffer -unpack-> fields
//     direct:  fields -pack-> buffer -----------MPI-----------> buffer -unpack-> fields
//
// On the last two the fields and buffers are in device memory. A device works behind the host's
// back and MPI knows nothing of its streams, so events say when a buffer may be handed to MPI.
#include "comm/halo/plan.h"
#include "comm/runtime.h"
#include "memory/trace.h"

HC_TIMER(hc_halo_wrap_timer, "halo wrap", &hc_step_timer, 300);
HC_TIMER(hc_halo_pack_timer, "halo pack", &hc_step_timer, 310);
HC_TIMER(hc_halo_post_timer, "halo post", &hc_step_timer, 320);
HC_TIMER(hc_halo_wait_timer, "halo wait", &hc_step_timer, 330);
HC_TIMER(hc_halo_unpack_timer, "halo unpack", &hc_step_timer, 340);
HC_TIMER(hc_device_wait_timer, "device wait", &hc_step_timer, 360);

// The three paths differ in these three functions only.

static hc_buffer_pair buffers_for_mpi(const hc_halo *halo) {
    switch (halo->path) {
    case HC_PATH_STAGED:
        return halo->staging;
    case HC_PATH_DIRECT:
        return (hc_buffer_pair){hc_device_address_for_mpi(halo->device, halo->buffers.send),
                                hc_device_address_for_mpi(halo->device, halo->buffers.receive)};
    default:
        return halo->buffers;
    }
}

static void stage_out(const hc_halo *halo) {
    if (halo->path == HC_PATH_STAGED)
        hc_device_copy(halo->device, HC_STREAM_HALO, halo->staging.send, halo->buffers.send,
                       halo->buffer_bytes);
}

static void stage_in(const hc_halo *halo) {
    if (halo->path == HC_PATH_STAGED)
        hc_device_copy(halo->device, HC_STREAM_HALO, halo->buffers.receive, halo->staging.receive,
                       halo->buffer_bytes);
}

static bool on_device(const hc_halo *halo) {
    return halo->path != HC_PATH_HOST;
}

// One rank can be the neighbour on several sides, so the tag tells which way a message travels.
static int tag_of(const hc_halo *halo, int dx, int dy) {
    return 9 * halo->id + 3 * (dy + 1) + (dx + 1);
}

static hc_launch launch_of(const hc_halo *halo, hc_stream stream, hc_timer *timer) {
    const hc_region items = {1, {{0, 0, halo->work_items, 1}}};
    return (hc_launch){.device = halo->device,
                       .stream = stream,
                       .tiling = {.region = items, .levels = 1, .tile_x = 1, .tile_y = 1},
                       .cost = {.timer = timer}};
}

static void aim_at_messages(hc_halo *halo, bool sending) {
    char *buffer = sending ? halo->buffers.send : halo->buffers.receive;
    halo->transfer.sides = halo->remotes;
    for (int n = 0; n < halo->remotes; n++) {
        const hc_side *side = &halo->remote[n];
        halo->transfer.side[n] = (hc_pack_side){side->edge, side->halo, buffer + side->offset};
    }
}

static void receive(hc_halo *halo) {
    hc_timer_start(&hc_halo_post_timer);
    char *buffer = buffers_for_mpi(halo).receive;
    for (int n = 0; n < halo->remotes; n++) {
        const hc_side *side = &halo->remote[n];
        MPI_Irecv(buffer + side->offset, (int)side->bytes, MPI_BYTE, side->peer,
                  tag_of(halo, -side->dx, -side->dy), halo->domain->comm, &halo->request[n]);
    }
    hc_timer_stop(&hc_halo_post_timer);
}

static void pack(hc_halo *halo) {
    const hc_launch launch = launch_of(halo, HC_STREAM_HALO, &hc_halo_pack_timer);
    aim_at_messages(halo, true);
    hc_fault_before_packing(halo);
    hc_pack(&launch, &halo->transfer);
    stage_out(halo);
}

static void send(hc_halo *halo) {
    hc_timer_start(&hc_halo_post_timer);
    hc_domain *domain = halo->domain;
    const char *buffer = buffers_for_mpi(halo).send;
    for (int n = 0; n < halo->remotes; n++) {
        const hc_side *side = &halo->remote[n];
        MPI_Isend(buffer + side->offset, (int)side->bytes, MPI_BYTE, side->peer,
                  tag_of(halo, side->dx, side->dy), domain->comm,
                  &halo->request[halo->remotes + n]);
        domain->counts.messages++;
        domain->counts.bytes += (int64_t)side->bytes;
        if (domain->off_node[side->dy + 1][side->dx + 1])
            domain->counts.bytes_off_node += (int64_t)side->bytes;
    }
    halo->due = hc_link_send(&domain->link, halo->buffer_bytes);
    halo->posted_at = hc_now();
    halo->state = HC_HALO_IN_FLIGHT;
    hc_timer_stop(&hc_halo_post_timer);
}

// The opposite of each local side is local too, and the list is symmetric about its middle.
static void copy_locally(hc_halo *halo) {
    const hc_launch launch = launch_of(halo, HC_STREAM_COMPUTE, &hc_halo_wrap_timer);
    halo->transfer.sides = halo->locals;
    for (int n = 0; n < halo->locals; n++)
        halo->transfer.side[n] =
            (hc_pack_side){halo->local[halo->locals - 1 - n].edge, halo->local[n].halo, NULL};
    hc_fault_before_filling(halo, halo->local);
    hc_wrap_round(&launch, &halo->transfer);
}

static void unpack(hc_halo *halo) {
    const hc_launch launch = launch_of(halo, HC_STREAM_HALO, &hc_halo_unpack_timer);
    stage_in(halo);
    aim_at_messages(halo, false);
    hc_fault_before_filling(halo, halo->remote);
    hc_unpack(&launch, &halo->transfer);
    halo->expected = halo->transfer.stamp;
    halo->unaudited = true;
}

// Due once the unpacking has run. Right values alone do not prove that the network carried them,
// since a benchmark's copies all hold the same.
static void audit_stamps(hc_halo *halo) {
    for (int n = 0; halo->unaudited && n < halo->remotes; n++) {
        const hc_stamp got = halo->transfer.seen[n], due = halo->expected;
        const int peer = halo->remote[n].peer;
        hc_domain_count_check(
            halo->domain,
            got.sender == peer && got.step == due.step && got.exchange == due.exchange,
            "%s expected rank %d, step %lld, exchange %u, but unpacked rank %d, step "
            "%lld, exchange %u",
            halo->label, peer, (long long)due.step, due.exchange, got.sender, (long long)got.step,
            got.exchange);
    }
    halo->unaudited = false;
}

// A stream runs in order. So when this exchange has been packed, the last one has been unpacked,
// and one event frees both the send buffer and the receive buffer for MPI.
static void post_after_packing(hc_halo *halo) {
    audit_stamps(halo);
    receive(halo);
    send(halo);
}

static void wait_for_device(const hc_halo *halo, hc_event *event) {
    hc_timer_start(&hc_device_wait_timer);
    hc_event_wait(halo->device, event);
    hc_timer_stop(&hc_device_wait_timer);
}

static void start_messages(hc_halo *halo) {
    hc_halo_take_buffers(halo);
    if (on_device(halo)) {
        hc_stream_join(halo->device, HC_STREAM_HALO, HC_STREAM_COMPUTE);
        pack(halo);
        hc_event_record(halo->device, halo->packed, HC_STREAM_HALO);
        halo->state = HC_HALO_PACKING;
        if (hc_fault_sends_early())
            post_after_packing(halo);
    } else {
        receive(halo);
        pack(halo);
        send(halo);
    }
}

void hc_halo_begin(hc_halo *halo) {
    hc_halo_finish(halo);
    hc_wait_note_step(halo->domain->step);
    hc_halo_find_fields(halo);
    halo->transfer.stamp =
        (hc_stamp){halo->domain->step, halo->domain->rank, halo->transfer.stamp.exchange + 1};
    hc_fault_before_exchange(halo);
    if (halo->remotes)
        start_messages(halo);
    if (halo->locals)
        copy_locally(halo);
    if (on_device(halo) && (halo->locals || !halo->remotes)) // for edge kernels on the halo stream
        hc_stream_join(halo->device, HC_STREAM_HALO, HC_STREAM_COMPUTE);
    if (!halo->remotes)
        hc_fault_after_filling(halo);
}

static void trace_arrival(hc_halo *halo) {
    for (int n = 0; halo->posted_at > 0 && n < halo->remotes; n++)
        for (hc_trace_row row = HC_ROW_SEND; row <= HC_ROW_RECEIVE; row++)
            hc_trace_message(row, halo->group.name, halo->remote[n].peer,
                             (int64_t)halo->remote[n].bytes, halo->posted_at);
    halo->posted_at = 0;
}

// Most MPI libraries move a large message only while the program is inside one of their calls.
void hc_halo_progress(hc_halo *halo) {
    if (halo->state == HC_HALO_PACKING && hc_event_happened(halo->device, halo->packed))
        post_after_packing(halo);
    if (halo->state == HC_HALO_IN_FLIGHT) {
        hc_link *link = &halo->domain->link;
        hc_link_poll(link);
        if (hc_test(2 * halo->remotes, halo->request) && link->clock >= halo->due) {
            halo->state = HC_HALO_ARRIVED;
            trace_arrival(halo);
        }
    }
}

bool hc_halo_is_under_way(const hc_halo *halo) {
    return halo->state == HC_HALO_PACKING || halo->state == HC_HALO_IN_FLIGHT;
}

static void post_once_packed(hc_halo *halo) {
    if (halo->state == HC_HALO_PACKING) {
        wait_for_device(halo, halo->packed);
        post_after_packing(halo);
    }
}

static void wait_for_unpacking(hc_halo *halo) {
    if (halo->unaudited && on_device(halo))
        wait_for_device(halo, halo->unpacked);
    audit_stamps(halo);
}

void hc_halo_finish(hc_halo *halo) {
    if (halo->state == HC_HALO_IDLE)
        return;
    post_once_packed(halo);
    hc_timer_start(&hc_halo_wait_timer);
    hc_link_wait(&halo->domain->link, halo->due, 2 * halo->remotes, halo->request);
    hc_wait(2 * halo->remotes, halo->request, halo->label);
    trace_arrival(halo);
    hc_timer_stop(&hc_halo_wait_timer);

    unpack(halo);
    if (on_device(halo))
        hc_event_record(halo->device, halo->unpacked, HC_STREAM_HALO);
    else
        audit_stamps(halo);
    halo->state = HC_HALO_IDLE;
    hc_fault_after_filling(halo);

    if (halo->domain->settings.buffers == HC_BUFFERS_PER_EXCHANGE) {
        wait_for_unpacking(halo);
        hc_halo_give_back_buffers(halo);
    }
}

void hc_halo_finish_all(hc_halo *const *plans, int count) {
    for (int n = 0; n < count; n++)
        post_once_packed(plans[n]);
    for (int n = 0; n < count; n++)
        hc_halo_finish(plans[n]);
}

void hc_halo_settle(hc_halo *halo) {
    hc_halo_finish(halo);
    wait_for_unpacking(halo);
}

void hc_halo_exchange(hc_halo *halo) {
    hc_halo_begin(halo);
    hc_halo_finish(halo);
    if (on_device(halo) && halo->remotes)
        hc_stream_join(halo->device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
}
