// The message layer, through which halo exchanges, scatters and the probes of links all send.
//
// An hc_messages is a fixed list of messages to send and to receive. Its owner packs and unpacks
// the buffers. The layer has the paths, methods, tags, stamps, counters, trace and simulated link.
// An exchange is: start, the owner's packing, send, any tests, wait, the owner's unpacking, finish.
#pragma once

#include "comm/domain.h"
#include "grid/pack.h"

typedef enum { HC_SEND, HC_RECEIVE } hc_way;

typedef enum {
    HC_MESSAGES_HALO,    // each starts with an hc_stamp; packed on the halo stream
    HC_MESSAGES_SCATTER, // each starts with an hc_short_stamp; packed on the owner's `stream`
    HC_MESSAGES_PROBE,   // no stamps, kernels, timers or faults, so that only the link is timed
} hc_messages_kind;

typedef enum {
    HC_MESSAGES_IDLE,
    HC_MESSAGES_PACKING,   // a device has yet to fill the send buffer
    HC_MESSAGES_IN_FLIGHT, // MPI has the messages
    HC_MESSAGES_ARRIVED,   // they are delivered, and have yet to be unpacked
} hc_messages_state;

// A list of halos or of a scatter has nine tags, one for each direction in which a message can
// travel. The tags of all those lists are below these. A note from the receiver of a message to its
// sender adds HC_TAG_NOTE to the message's tag.
enum { HC_TAG_PROBE = 9000, HC_TAG_PROBE_TIMES, HC_TAG_NOTE = 10000 };

typedef struct {
    int peer, tag;
    int peer_in_world;    // stamps and reports number the ranks as the launcher does
    size_t offset, bytes; // in the buffer, where messages lie in the order of their peers and tags
    void *address;        // from which or to which it travels, once there are buffers
} hc_message;

// The messages that go one way.
typedef struct {
    int count;
    hc_message *message;
    size_t bytes;           // of the buffer
    char *buffer, *staging; // where the kernels run; and pinned, on the staged path
    MPI_Request *request;   // one for each message
} hc_message_list;

typedef struct hc_messages {
    // As given to hc_messages_create.
    hc_messages_kind kind;
    hc_domain *domain;
    hc_device *device; // whose arenas give the buffers
    hc_halo_path path;

    // The owner sets these two.
    const char *name; // in the trace
    char label[80];   // completes "waited for", as in "the halo exchange of tracers"

    // The owner's kernels use these.
    hc_message_list list[2]; // by hc_way
    hc_stream stream;
    hc_stamp stamp; // of the latest exchange, to be packed
    void *seen;     // where unpacking leaves the stamp of each message, for the host to read

    // The rest is the layer's own.
    const struct hc_method *method;
    void *own; // the method's data, which the layer frees
    hc_messages_state state;
    int tag, count;               // of the direction (0, 0); of both ways together
    int64_t bytes_sent, off_node; // in one exchange: all bytes, and those to other nodes
    MPI_Request *requests;        // the receives, then the sends; NULL until the method is open
    hc_event *packing_done;       // NULL unless the owner's kernels run on a device
    double posted_at, due;        // by hc_now; and the arrival by the simulated link's clock
    hc_stamp expected;            // what `seen` must hold, but for the sender
    bool unchecked;               // `seen` has yet to be compared with that
} hc_messages;

// All ranks of a domain create their lists, first take their buffers, and destroy them in the same
// order, since some methods do that collectively. Probes are free of this, and always use `isend`.
hc_messages *hc_messages_create(hc_messages_kind kind, hc_domain *domain, hc_device *device,
                                hc_halo_path path);
void hc_messages_destroy(hc_messages *messages);

// Appends a message that travels in the direction (dx, dy), or (0, 0) if it has none. `bytes`
// includes the stamp.
void hc_messages_add(hc_messages *messages, hc_way way, int peer, int dx, int dy, size_t bytes);

// Takes the buffers, unless it has them. The first call also opens the method.
void hc_messages_prepare(hc_messages *messages);

// Makes a new stamp, and takes the buffers if need be. On the host path it posts the receives.
void hc_messages_start(hc_messages *messages);

// On the host path, posts the sends. MPI knows nothing of a device's streams, so with a device this
// only records an event. Whichever of the next three calls first finds that the packing is done
// then posts both the receives and the sends.
void hc_messages_send(hc_messages *messages);
bool hc_messages_test(hc_messages *messages);  // lets them move; true once they have arrived
void hc_messages_flush(hc_messages *messages); // waits until they are posted
void hc_messages_wait(hc_messages *messages);  // waits until the stream can unpack them

// Ends the exchange, and checks its stamps. On a device they are checked during the next exchange,
// or by hc_messages_settle, which waits for the unpacking.
void hc_messages_finish(hc_messages *messages);
void hc_messages_settle(hc_messages *messages);

// A hash of a stamp, in the 24 bits that a float holds exactly.
hc_real hc_short_stamp(hc_stamp stamp);

// messages/paths.c

static inline size_t hc_aligned(size_t bytes) {
    return (bytes + HC_ALIGNMENT - 1) / HC_ALIGNMENT * HC_ALIGNMENT;
}

void hc_messages_count_memory(const hc_messages *messages, size_t bytes[HC_SPACE_COUNT]); // adds
void hc_messages_take_buffers(hc_messages *messages);
void hc_messages_give_back_buffers(hc_messages *messages);
char *hc_messages_buffer_for_mpi(const hc_messages *messages, hc_way way);
char *hc_message_for_kernels(const hc_messages *messages, hc_way way, int n);
void hc_messages_stage(const hc_messages *messages, hc_way way);

// Copies between the host's memory and the buffers' in the stream's order, and waits for that.
void hc_messages_copy(const hc_messages *messages, void *to, const void *from, size_t bytes);

// A method moves the messages of a list. Each is one file of messages/, and only `name` and `post`
// must be set.
typedef struct hc_method {
    const char *name;
    const char *needs_kept_buffers; // why comm.buffers=per_exchange cannot work
    const char *needs_host_memory;  // why the direct path cannot
    const char *fails_on_gpus;      // why it cannot with this MPI, except on the emulated device

    void (*open)(hc_messages *messages); // once, when the list has buffers; collective
    void (*close)(hc_messages *messages);

    // The steps of an exchange, in their order. None waits for a peer.
    bool (*may_pack)(void *messages);                // whether the sends' places are free
    void (*post)(hc_messages *messages, hc_way way); // the receives, and then the sends
    bool (*test)(hc_messages *messages);             // without it, the requests are tested
    void (*release)(hc_messages *messages);          // the receives have been unpacked
} hc_method;

extern const hc_method hc_isend_method, hc_persistent_method, hc_neighbor_method, hc_rma_method,
    hc_shared_method;

static inline const hc_method *hc_method_of(hc_halo_method method) {
    static const hc_method *const methods[HC_METHOD_COUNT] = {
        &hc_isend_method, &hc_persistent_method, &hc_neighbor_method, &hc_rma_method,
        &hc_shared_method};
    return methods[method];
}

// MPI_Isend or MPI_Irecv of one message.
void hc_isend_post(MPI_Comm comm, hc_way way, hc_message message, MPI_Request *request);

// The note in which the receiver of a message tells its sender where to write it.
static inline hc_message hc_offset_note(const hc_message *message, size_t *offset) {
    return (hc_message){.peer = message->peer,
                        .tag = message->tag + HC_TAG_NOTE,
                        .bytes = sizeof *offset,
                        .address = offset};
}

// messages/link.c: call these when an exchange's sends are posted, whenever it is polled, and
// before its wait. `due` is the time of arrival by the link's clock, as hc_link_send returns it.
// The wait calls `poll`, unless that is NULL.

double hc_link_send(hc_link *link, size_t bytes);
void hc_link_poll(hc_link *link);
void hc_link_wait(hc_link *link, double due, bool (*poll)(void *context), void *context);

// messages/faults.c. Each does nothing, or returns false, unless its fault is injected.

void hc_inject_hang(const hc_messages *messages);
bool hc_inject_early_send(void);
bool hc_inject_no_packing(const hc_messages *messages);
void hc_inject_local_wrap(const hc_messages *messages);
void hc_inject_swap(const hc_messages *messages, void *cell, void *other_cell, size_t size);
