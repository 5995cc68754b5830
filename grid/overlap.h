// Overlap: a kernel runs on the interior of a subdomain while halos travel, and then on its edges.
#pragma once

#include "grid/launch.h"

typedef struct {
    hc_launch launch; // over all own cells, on the compute stream
    hc_box interior;  // the cells that need no other rank's halo

    // Runs the work on a part of those cells.
    void (*run)(void *context, hc_launch launch);
    // Lets the messages move, and returns whether some have yet to arrive.
    bool (*progress)(void *context);
    void *context;
} hc_overlap;

// The width of an edge strip along x or y, in a subdomain of this extent. It is at least `halo`,
// and a whole tile or vector if the subdomain is wide enough.
int hc_edge_width(const hc_device *device, bool along_x, int extent, int halo);

// Runs the work on the interior, on the compute stream, while the messages are in flight. Returns
// the cells that it covered. The CPU stops early once they have come.
hc_box hc_overlap_interior(const hc_overlap *overlap);

// Runs it on the other cells, on the halo stream, where the halos have just been unpacked.
void hc_overlap_edges(const hc_overlap *overlap, hc_box done);
