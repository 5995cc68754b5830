// The inside of a halo plan, which plan.c makes and comm/halo.c runs.
#pragma once

#include "comm/halo.h"
#include "comm/messages.h"

// A side or corner with a neighbour beyond it.
typedef struct {
    int dx, dy, peer;
    hc_box edge, halo; // the cells that go to the peer, and those that come from it
    size_t bytes;      // of its message
} hc_side;

struct hc_halo {
    hc_domain *domain;
    hc_halo_group group;
    hc_device *device; // runs the kernels: the domain's, or `host` if the fields are not on it
    hc_device host;
    int remotes, locals; // sides whose peer is another rank, and this one
    hc_side remote[HC_PACK_SIDES], local[HC_PACK_SIDES];
    hc_messages *messages; // one each way for each remote side
    int work_items;
    hc_transfer transfer; // the kernels' arguments
};

// The launch and the arguments of a kernel. The fields are found anew for each exchange.
hc_launch hc_halo_launch(const hc_halo *halo, hc_stream stream, hc_timer *timer);
void hc_halo_find_fields(hc_halo *halo);
const hc_transfer *hc_halo_remote_sides(hc_halo *halo, hc_way way);
const hc_transfer *hc_halo_local_sides(hc_halo *halo);

// The fault halo_swap, on sides that have just been filled.
void hc_halo_inject_swap(const hc_halo *halo, const hc_side *sides, int count);
