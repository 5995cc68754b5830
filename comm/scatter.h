// Scatters: copying a 2-D array from one partition of a grid to another, halo included.
//
// A halo exchange knows eight neighbours. A scatter finds the owner of each cell wherever it is, so
// its halo may be wider than the subdomains, and it can gather a grid onto fewer ranks.
#pragma once

#include "comm/messages.h"

// How an array is shared among the domain's ranks, and its pitch on this one. Boxes may be empty.
// The grid is periodic along the same axes as the domain's.
typedef struct {
    const hc_partition *partition;
    ptrdiff_t pitch;
} hc_scatter_end;

// The cells to pack, to unpack or to copy locally. Moves into the halo's corners come last.
typedef struct {
    int moves, corners; // all of them, and those
    hc_move *move;
    ptrdiff_t first, last; // two of the places that they fill, for the fault halo_swap
} hc_route;

typedef struct hc_scatter {
    struct hc_scatter *next; // in the domain's list
    int nx, ny, width;       // of the whole grid; of the halo that it fills
    bool in_place;
    hc_box from, to; // this rank's cells, in global indices
    ptrdiff_t from_pitch, to_pitch;
    hc_route route[3]; // by hc_way, and then the local one
    hc_messages *messages;
} hc_scatter;

// A plan to fill each rank's box of `to`, and `width` rings round it but none beyond a wall. With
// `in_place`, this rank has one array for both ends, and only its halo is filled. All ranks
// of a domain create their plans in the same order.
hc_scatter *hc_scatter_create(hc_domain *domain, hc_scatter_end from, hc_scatter_end to, int width,
                              bool in_place);
void hc_scatter_destroy(hc_scatter *scatter); // harmless on NULL

// Both point to cell (0, 0), in the memory where kernels run. The cells are ready for the compute
// stream on return. A rank whose boxes are both empty need not call it.
void hc_scatter_run(hc_scatter *scatter, const hc_real *from, hc_real *to);
