// Scatters: copying an array from one partition of a grid to another, halo included.
//
// A halo exchange knows eight neighbours. A scatter finds the owner of each cell wherever it is, so
// its halo may be wider than the subdomains, and it can gather a grid onto fewer ranks.
#pragma once

#include "comm/messages.h"

// How an array is shared among the domain's ranks, and its strides on this one. Boxes may be empty.
typedef struct {
    const hc_partition *partition;
    ptrdiff_t pitch, plane;
} hc_scatter_end;

// What a scatter fills: each rank's box, and some rings round it, but none beyond a wall.
typedef struct {
    int levels, width;
    bool sides_only;  // the corners of the halo are left out, which halves the messages
    bool in_place;    // this rank has one array for both ends, and only its halo is filled
    hc_stream stream; // packs and unpacks: the halo stream, if work is to hide the messages
} hc_scatter_shape;

// The cells to pack, to unpack or to copy locally. Moves into the halo's corners come last.
typedef struct {
    int moves, corners; // all of them, and those
    hc_move *move;
    ptrdiff_t first, last; // two of the places that they fill, for the fault halo_swap
} hc_route;

typedef struct hc_scatter {
    struct hc_scatter *next; // in the domain's list
    int nx, ny;              // of the whole grid
    hc_periodic periodic;
    hc_scatter_shape shape;
    hc_box from, to; // this rank's cells, in global indices
    ptrdiff_t from_pitch, from_plane, to_pitch, to_plane;
    hc_route route[3]; // by hc_way, and then the local one
    hc_messages *messages;
} hc_scatter;

// All ranks of a domain create their plans in the same order.
hc_scatter *hc_scatter_create(hc_domain *domain, hc_scatter_end from, hc_scatter_end to,
                              hc_scatter_shape shape);
void hc_scatter_destroy(hc_scatter *scatter); // harmless on NULL

// Both point to cell (0, 0), in the memory where kernels run. The cells are ready for the compute
// stream on return. A rank whose boxes are both empty need not call it.
void hc_scatter_run(hc_scatter *scatter, const hc_real *from, hc_real *to);

// The same in two halves, with the rules of hc_halo_begin and hc_halo_finish. After the second, the
// cells are ready for the scatter's stream.
void hc_scatter_begin(hc_scatter *scatter, const hc_real *from, hc_real *to);
void hc_scatter_finish(hc_scatter *scatter, hc_real *to);

// Lets the messages move, and returns whether hc_scatter_finish might have to wait.
bool hc_scatter_progress(hc_scatter *scatter);
