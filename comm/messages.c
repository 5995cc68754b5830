// Takes a list of messages through an exchange, and keeps its stamps, counters and trace.
#include "comm/messages.h"

#include "comm/runtime.h"
#include "grid/maths.h"

#include <stdlib.h>

HC_TIMER(hc_halo_post_timer, "halo post", &hc_step_timer, 320);
HC_TIMER(hc_halo_wait_timer, "halo wait", &hc_step_timer, 330);
HC_TIMER(hc_device_wait_timer, "device wait", &hc_step_timer, 360);

static bool is_probe(const hc_messages *m) {
    return m->kind == HC_MESSAGES_PROBE;
}

hc_messages *hc_messages_create(hc_messages_kind kind, hc_domain *domain, hc_device *device,
                                hc_halo_path path) {
    hc_messages *m = hc_allocate(1, sizeof *m);
    *m = (hc_messages){.kind = kind, .domain = domain, .device = device, .path = path};
    m->stream = kind == HC_MESSAGES_SCATTER ? HC_STREAM_COMPUTE : HC_STREAM_HALO;
    m->tag = is_probe(m) ? HC_TAG_PROBE : 9 * (domain->plans++ % (HC_TAG_PROBE / 9)) + 4;
    m->method = is_probe(m) || domain->ranks == 1 ? &hc_isend_method
                                                  : hc_method_of(domain->settings.method);
    if (!is_probe(m) && m->path != HC_PATH_HOST)
        m->packing_done = hc_event_create(m->device);
    return m;
}

void hc_messages_destroy(hc_messages *m) {
    hc_messages_settle(m);
    if (m->requests && m->method->close)
        m->method->close(m);
    free(m->own);
    hc_messages_give_back_buffers(m);
    hc_event_destroy(m->device, m->packing_done);
    free(m->list[HC_SEND].message);
    free(m->list[HC_RECEIVE].message);
    free(m->requests);
    free(m);
}

// Of a peer further off than a neighbour it is known only whether it can be on another node.
static bool is_off_node(const hc_domain *domain, int peer) {
    for (int n = 0; n < 9; n++)
        if (hc_partition_neighbour(&domain->partition, domain->rank, n % 3 - 1, n / 3 - 1) == peer)
            return domain->off_node[n / 3][n % 3];
    return hc_world_get()->nodes > 1;
}

// One rank can be the neighbour on several sides, so the tag tells which way a message travels.
void hc_messages_add(hc_messages *m, hc_way way, int peer, int dx, int dy, size_t bytes) {
    hc_message_list *list = &m->list[way];
    list->message = realloc(list->message, (list->count + 1) * sizeof(hc_message));
    if (!list->message)
        hc_fatal(HC_EXIT_SYSTEM, "There is no memory for a list of messages.");
    hc_message added = {.peer = peer,
                        .peer_in_world = hc_translate_rank(peer, m->domain->comm, MPI_COMM_WORLD),
                        .tag = m->tag + 3 * dy + dx,
                        .offset = list->bytes,
                        .bytes = bytes};
    const size_t room = m->kind == HC_MESSAGES_HALO ? hc_aligned(bytes) : bytes;
    for (hc_message *other = list->message; other < list->message + list->count; other++)
        if (other->peer > peer || (other->peer == peer && other->tag > added.tag)) {
            added.offset = other->offset < added.offset ? other->offset : added.offset;
            other->offset += room;
        }
    list->message[list->count++] = added;
    list->bytes += room;
    m->count++;
    if (way == HC_SEND) {
        m->bytes_sent += (int64_t)bytes;
        m->off_node += is_off_node(m->domain, peer) ? (int64_t)bytes : 0;
    }
}

void hc_messages_prepare(hc_messages *m) {
    hc_messages_take_buffers(m);
    if (m->requests)
        return;
    m->requests = hc_allocate(m->count, sizeof(MPI_Request));
    for (int n = 0; n < m->count; n++)
        m->requests[n] = MPI_REQUEST_NULL;
    m->list[HC_RECEIVE].request = m->requests;
    m->list[HC_SEND].request = m->requests + m->list[HC_RECEIVE].count;
    if (m->method->open)
        m->method->open(m);
}

hc_real hc_short_stamp(hc_stamp stamp) {
    return (hc_real)(hc_hash(hc_hash(hc_hash(stamp.exchange) + stamp.step) + stamp.sender) >> 40);
}

// Right values alone do not prove that the network carried them, since a benchmark's copies all
// hold the same. Call this once the unpacking has run.
static void check_stamps(hc_messages *m) {
    for (int n = 0; m->unchecked && n < m->list[HC_RECEIVE].count; n++) {
        hc_stamp due = m->expected;
        due.sender = m->list[HC_RECEIVE].message[n].peer_in_world;
        if (m->kind == HC_MESSAGES_SCATTER) {
            hc_domain_count_check(
                m->domain, ((const hc_real *)m->seen)[n] == hc_short_stamp(due),
                "a scatter by step %lld unpacked a message without the stamp of rank %d",
                (long long)m->domain->step, due.sender);
            continue;
        }
        const hc_stamp got = ((const hc_stamp *)m->seen)[n];
        hc_domain_count_check(m->domain, memcmp(&got, &due, sizeof due) == 0,
                              "%s expected rank %d, step %lld, exchange %u, but unpacked rank %d, "
                              "step %lld, exchange %u",
                              m->label, due.sender, (long long)due.step, due.exchange, got.sender,
                              (long long)got.step, got.exchange);
    }
    m->unchecked = false;
}

// The link delays an exchange at its sender. A probe's peer only waits to receive, and would not
// notice that, so a probe's message is held back instead.
static void count_sends(hc_messages *m) {
    hc_domain *domain = m->domain;
    const size_t out = m->list[HC_SEND].bytes, in = m->list[HC_RECEIVE].bytes;
    domain->counts.messages += m->list[HC_SEND].count;
    domain->counts.bytes += m->bytes_sent;
    domain->counts.bytes_off_node += m->off_node;
    m->due = hc_link_send(&domain->link, out > in ? out : in);
    if (is_probe(m))
        hc_link_wait(&domain->link, m->due, NULL, NULL);
    else
        m->posted_at = hc_now();
}

static void post(hc_messages *m, hc_way way) {
    hc_timer *timer = is_probe(m) ? NULL : &hc_halo_post_timer;
    hc_timer_start(timer);
    if (way == HC_SEND)
        count_sends(m);
    m->method->post(m, way);
    m->state = HC_MESSAGES_IN_FLIGHT;
    hc_timer_stop(timer);
}

// A stream runs in order. So when this exchange has been packed, the last one has been unpacked,
// and one event frees both the send buffer and the receive buffer for MPI.
static void post_after_packing(hc_messages *m) {
    check_stamps(m);
    post(m, HC_RECEIVE);
    post(m, HC_SEND);
}

static bool all_have_moved(void *messages) {
    hc_messages *m = messages;
    return m->method->test ? m->method->test(m) : hc_test(m->count, m->requests);
}

static void note_arrival(hc_messages *m) {
    m->state = HC_MESSAGES_ARRIVED;
    for (hc_way way = HC_SEND; !is_probe(m) && way <= HC_RECEIVE; way++)
        for (int n = 0; n < m->list[way].count; n++)
            hc_trace_message(way == HC_SEND ? HC_ROW_SEND : HC_ROW_RECEIVE, m->name,
                             m->list[way].message[n].peer_in_world,
                             (int64_t)m->list[way].message[n].bytes, m->posted_at);
}

void hc_messages_start(hc_messages *m) {
    if (!is_probe(m)) {
        m->stamp = (hc_stamp){.step = m->domain->step,
                              .sender = hc_world_get()->rank,
                              .exchange = m->stamp.exchange + 1};
        hc_world_set_step(m->domain->step);
        hc_inject_hang(m);
    }
    hc_messages_prepare(m);
    if (m->method->may_pack) {
        hc_timer_start(&hc_halo_wait_timer);
        hc_wait_until(m->method->may_pack, m, m->label);
        hc_timer_stop(&hc_halo_wait_timer);
    }
    if (!m->packing_done && m->list[HC_RECEIVE].count > 0)
        post(m, HC_RECEIVE);
}

void hc_messages_send(hc_messages *m) {
    if (m->count == 0)
        return;
    hc_messages_stage(m, HC_SEND);
    if (!m->packing_done) {
        post(m, HC_SEND);
        return;
    }
    hc_event_record(m->device, m->packing_done, m->stream);
    m->state = HC_MESSAGES_PACKING;
    if (hc_inject_early_send())
        post_after_packing(m);
}

// Most MPI libraries move a large message only while the program is inside one of their calls.
bool hc_messages_test(hc_messages *m) {
    if (m->state == HC_MESSAGES_PACKING && hc_event_happened(m->device, m->packing_done))
        post_after_packing(m);
    if (m->state == HC_MESSAGES_IN_FLIGHT) {
        hc_link_poll(&m->domain->link);
        if (all_have_moved(m) && m->domain->link.clock >= m->due)
            note_arrival(m);
    }
    return m->state == HC_MESSAGES_ARRIVED;
}

void hc_messages_flush(hc_messages *m) {
    if (m->state != HC_MESSAGES_PACKING)
        return;
    hc_timer_start(&hc_device_wait_timer);
    hc_event_wait(m->device, m->packing_done);
    hc_timer_stop(&hc_device_wait_timer);
    post_after_packing(m);
}

void hc_messages_wait(hc_messages *m) {
    hc_timer *timer = is_probe(m) ? NULL : &hc_halo_wait_timer;
    hc_messages_flush(m);
    hc_timer_start(timer);
    if (m->state == HC_MESSAGES_IN_FLIGHT) {
        hc_link_wait(&m->domain->link, m->due, all_have_moved, m);
        hc_wait_until(all_have_moved, m, m->label);
        note_arrival(m);
    }
    hc_timer_stop(timer);
    hc_messages_stage(m, HC_RECEIVE);
    hc_inject_local_wrap(m);
}

void hc_messages_finish(hc_messages *m) {
    m->state = HC_MESSAGES_IDLE;
    m->expected = m->stamp;
    m->unchecked = !is_probe(m);
    if (!m->packing_done)
        check_stamps(m);
    if (m->method->release) {
        hc_messages_settle(m);
        m->method->release(m);
    }
    if (m->kind == HC_MESSAGES_HALO && m->domain->settings.buffers == HC_BUFFERS_PER_EXCHANGE) {
        hc_messages_settle(m);
        hc_messages_give_back_buffers(m);
    }
}

void hc_messages_settle(hc_messages *m) {
    if (!m->unchecked)
        return;
    hc_timer_start(&hc_device_wait_timer);
    hc_stream_wait(m->device, m->stream);
    hc_timer_stop(&hc_device_wait_timer);
    check_stamps(m);
}
