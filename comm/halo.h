// Halo exchange: a plan for a group of fields, with one message to each of eight neighbours.
#pragma once

#include "comm/messages.h"

enum { HC_HALO_MAX_FIELDS = 12 };

typedef struct {
    const char *name; // for messages
    int width;        // cells; at most each field's halo, and the narrowest subdomain
    int count;
    // Fields of any type and depth, all in one space and over this rank's cells. The plan looks at
    // each anew when an exchange begins, so their storage may be swapped between exchanges.
    hc_field *field[HC_HALO_MAX_FIELDS];
} hc_halo_group;

// A side or corner with a neighbour beyond it.
typedef struct {
    int dx, dy, peer;
    hc_box edge, halo; // the cells that go to the peer, and those that come from it
    int64_t bytes;     // of its message
} hc_side;

// A plan. Its users may read the first two members.
typedef struct hc_halo {
    hc_domain *domain;
    hc_halo_group group;
    hc_device *device; // runs the kernels: the domain's, or `host` if the fields are not on it
    hc_device host;
    int remotes, locals; // sides whose peer is another rank, and this one
    hc_side remote[HC_PACK_SIDES], local[HC_PACK_SIDES];
    hc_messages *messages; // one each way for each remote side
    int work_items;
    hc_transfer transfer; // the kernels' arguments
} hc_halo;

// All ranks of a domain create their plans in the same order. Buffers are taken at the first
// exchange, or by hc_halo_warm.
hc_halo *hc_halo_create(hc_domain *domain, const hc_halo_group *group);
void hc_halo_destroy(hc_halo *halo);

// Sizes the arenas for these plans, takes their buffers, and runs each exchange once. Collective.
void hc_halo_warm(hc_halo *const *plans, int count);

// Starts an exchange of what the work queued on the compute stream leaves in the fields. Halos that
// a rank fills from itself are copied on the compute stream, and so are ready for its next kernel.
// Packing runs on the halo stream, which this joins to the compute stream. Until the exchange has
// finished, the fields may be read but not written. Halos beyond a wall are never touched.
void hc_halo_begin(hc_halo *halo);

// Lets messages move. Never blocks, and does nothing if no exchange is in flight.
void hc_halo_progress(hc_halo *halo);

// Whether hc_halo_finish might have to wait, as far as the last poll could tell.
bool hc_halo_is_under_way(const hc_halo *halo);

// Waits for the messages and queues their unpacking on the halo stream. The compute stream sees the
// halos only after hc_stream_join. Does nothing if no exchange is in flight.
void hc_halo_finish(hc_halo *halo);

// Finishes those that are in flight. All their messages are posted before the first wait, so that
// they travel together.
void hc_halo_finish_all(hc_halo *const *plans, int count);

// Finishes, and waits until a device has unpacked. On a device the stamps of an exchange reach the
// domain's counts only then, or during the plan's next exchange.
void hc_halo_settle(hc_halo *halo);

// Begin, finish and join: the halos are ready for the compute stream.
void hc_halo_exchange(hc_halo *halo);

typedef struct {
    int messages;           // that one exchange sends to other ranks
    int64_t bytes, largest; // of all those messages, and of the largest
} hc_halo_traffic;

// What a rank would send in one exchange of a group. It needs no MPI and no storage: of the fields
// it reads only the levels, members and type. Buffers take twice `bytes`, to send and to receive.
hc_halo_traffic hc_halo_traffic_of(const hc_partition *partition, int rank,
                                   const hc_halo_group *group);

// halo/plan.c gives comm/halo.c the launch and the arguments of each kernel.
hc_launch hc_halo_launch(const hc_halo *halo, hc_stream stream, hc_timer *timer);
void hc_halo_find_fields(hc_halo *halo);
const hc_transfer *hc_halo_remote_sides(hc_halo *halo, hc_way way);
const hc_transfer *hc_halo_local_sides(hc_halo *halo);

// The fault halo_swap, on sides that have just been filled.
void hc_halo_inject_swap(const hc_halo *halo, const hc_side *sides, int count);
