// The inside of a halo plan, shared by the files of this folder.
#pragma once

#include "comm/halo.h"
#include "grid/pack.h"

// A side or corner with a neighbour beyond it.
typedef struct {
    int dx, dy, peer;
    hc_box edge, halo;    // the cells that go to the peer, and those that come from it
    size_t offset, bytes; // of its message, in both `send` and `receive`
} hc_side;

// Each buffer holds the messages of all remote sides.
typedef struct {
    char *send, *receive;
} hc_buffer_pair;

typedef enum {
    HC_HALO_IDLE,
    HC_HALO_PACKING,   // a device has yet to fill the send buffer
    HC_HALO_IN_FLIGHT, // MPI has the messages
    HC_HALO_ARRIVED,   // a poll has found them all delivered; they are yet to be unpacked
} hc_halo_state;

struct hc_halo {
    // Fixed when the plan is made.
    hc_domain *domain;
    hc_halo_group group;
    int id;
    char label[80]; // such as "the halo exchange of tracers"
    hc_halo_path path;
    hc_device *device; // runs the kernels: the domain's, or `host` if the fields are not on it
    hc_device host;
    int remotes, locals; // sides whose peer is another rank, and this one
    hc_side remote[HC_PACK_SIDES], local[HC_PACK_SIDES];
    size_t buffer_bytes;
    int work_items;
    hc_event *packed, *unpacked;

    // Taken from arenas, once or for each exchange.
    hc_buffer_pair buffers; // where the kernels run
    hc_buffer_pair staging; // pinned, on the staged path

    // Of the latest exchange.
    hc_halo_state state;
    hc_transfer transfer;
    MPI_Request request[2 * HC_PACK_SIDES]; // the receives, then the sends
    double posted_at;                       // when they were, until the trace has them; then 0
    double due;                             // on the pretended link
    bool unaudited;                         // its stamps are yet to be compared with `expected`
    hc_stamp expected;                      // but for the sender
};

// plan.c
void hc_halo_take_buffers(hc_halo *halo); // unless it has them
void hc_halo_give_back_buffers(hc_halo *halo);
void hc_halo_find_fields(hc_halo *halo);

// fault.c. Without an injected fault these do nothing.
void hc_fault_before_exchange(const hc_halo *halo);
void hc_fault_before_packing(hc_halo *halo);
bool hc_fault_sends_early(void);
void hc_fault_before_filling(hc_halo *halo, const hc_side *sides);
void hc_fault_after_filling(hc_halo *halo);
