// What an exchange or a scatter would send on a planned machine. It needs no MPI and no fields.
//
// Consecutive ranks share a node, and a node has one link.
#pragma once

#include "comm/scatter.h"

typedef struct {
    double messages, bytes; // that all ranks send together, with the stamps
    double link_bytes;      // that the busiest link carries in its busier direction
    double largest;         // message on any link that leads to several nodes, or 0
} hc_traffic;

// For one halo exchange of so many levels of reals.
hc_traffic hc_exchange_traffic(const hc_partition *partition, int width, int levels,
                               int ranks_per_node);

hc_traffic hc_scatter_traffic(const hc_partition *from, const hc_partition *to,
                              hc_scatter_shape shape, int ranks_per_node);
