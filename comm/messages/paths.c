// The three paths of a message, and the buffers that they need.
//
//     host:    fields -pack-> buffer -----------MPI-----------> buffer -unpack-> fields
//     staged:  fields -pack-> buffer -> pinned -MPI-> pinned -> buffer -unpack-> fields
//     direct:  fields -pack-> buffer -----------MPI-----------> buffer -unpack-> fields
//
// On the last two, the fields and buffers are in device memory.
#include "comm/messages.h"

#include <string.h>

char *hc_messages_buffer_for_mpi(const hc_messages *m, hc_way way) {
    if (m->path == HC_PATH_STAGED)
        return m->list[way].staging;
    if (m->path == HC_PATH_DIRECT)
        return hc_device_address_for_mpi(m->device, m->list[way].buffer);
    return m->list[way].buffer;
}

char *hc_message_for_kernels(const hc_messages *m, hc_way way, int n) {
    const hc_message *message = &m->list[way].message[n];
    return m->path == HC_PATH_HOST ? message->address : m->list[way].buffer + message->offset;
}

static void stage_bytes(const hc_messages *m, hc_way way, void *device, void *host, size_t bytes) {
    if (way == HC_SEND)
        hc_device_copy(m->device, m->stream, host, device, bytes);
    else
        hc_device_copy(m->device, m->stream, device, host, bytes);
}

// One copy serves all messages, unless the method has moved some out of the staging buffer.
void hc_messages_stage(const hc_messages *m, hc_way way) {
    const hc_message_list *list = &m->list[way];
    if (m->path != HC_PATH_STAGED || list->count == 0)
        return;
    bool moved = false;
    for (int n = 0; n < list->count; n++)
        moved |= list->message[n].address != list->staging + list->message[n].offset;
    if (!moved)
        stage_bytes(m, way, list->buffer, list->staging, list->bytes);
    for (int n = 0; moved && n < list->count; n++)
        stage_bytes(m, way, hc_message_for_kernels(m, way, n), list->message[n].address,
                    list->message[n].bytes);
    if (m->kind == HC_MESSAGES_PROBE) // it has no event to wait for
        hc_stream_wait(m->device, m->stream);
}

void hc_messages_copy(const hc_messages *m, void *to, const void *from, size_t bytes) {
    if (m->path == HC_PATH_HOST) {
        memcpy(to, from, bytes);
        return;
    }
    hc_device_copy(m->device, m->stream, to, from, bytes);
    hc_stream_wait(m->device, m->stream);
}

// There are two blocks of memory. One holds the buffers that kernels use. The other, which the host
// can read, holds the stamps that unpacking has seen and then any staging buffers.
typedef struct {
    hc_space space, host_space;
    size_t send, both, stamps, host; // bytes
} blocks;

static blocks blocks_of(const hc_messages *m) {
    blocks b = {.space = HC_SPACE_COMM, .host_space = HC_SPACE_PINNED};
    if (m->path == HC_PATH_HOST)
        b.space = b.host_space =
            m->device->settings.backend == HC_BACKEND_CPU ? HC_SPACE_COMM : HC_SPACE_HOST;
    b.send = hc_aligned(m->list[HC_SEND].bytes);
    b.both = b.send + hc_aligned(m->list[HC_RECEIVE].bytes);
    if (m->kind != HC_MESSAGES_PROBE)
        b.stamps = hc_aligned(m->list[HC_RECEIVE].count * sizeof(hc_stamp));
    b.host = b.stamps + (m->path == HC_PATH_STAGED ? b.both : 0);
    return b;
}

void hc_messages_count_memory(const hc_messages *m, size_t bytes[HC_SPACE_COUNT]) {
    if (m->list[HC_SEND].buffer)
        return;
    const blocks b = blocks_of(m);
    bytes[b.space] += b.both;
    bytes[b.host_space] += b.host;
}

void hc_messages_take_buffers(hc_messages *m) {
    hc_message_list *out = &m->list[HC_SEND], *in = &m->list[HC_RECEIVE];
    if (out->buffer || m->count == 0)
        return;
    const blocks b = blocks_of(m);
    out->buffer = hc_arena_take(hc_device_arena(m->device, b.space), b.both);
    in->buffer = out->buffer + b.send;
    if (b.host > 0)
        m->seen = hc_arena_take(hc_device_arena(m->device, b.host_space), b.host);
    if (m->path == HC_PATH_STAGED) {
        out->staging = (char *)m->seen + b.stamps;
        in->staging = out->staging + b.send;
    }
    for (hc_way way = HC_SEND; way <= HC_RECEIVE; way++) {
        char *buffer = hc_messages_buffer_for_mpi(m, way);
        for (int n = 0; n < m->list[way].count; n++)
            m->list[way].message[n].address = buffer + m->list[way].message[n].offset;
    }
}

void hc_messages_give_back_buffers(hc_messages *m) {
    const blocks b = blocks_of(m);
    hc_arena_give_back(hc_device_arena(m->device, b.space), m->list[HC_SEND].buffer);
    hc_arena_give_back(hc_device_arena(m->device, b.host_space), m->seen);
    m->seen = m->list[HC_SEND].buffer = NULL;
}
