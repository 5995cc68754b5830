// Scatters: copying a 2-D array from one partition of a grid to another, halo included.
//
// A halo exchange knows eight neighbours. A scatter finds the owner of each cell wherever it is, so
// its halo may be wider than the subdomains, and it can gather a grid onto fewer ranks.
#pragma once

#include "comm/domain.h"
#include "memory/real.h"

// How an array is shared among the domain's ranks, and its pitch on this one. Boxes may be empty.
typedef struct {
    const hc_partition *partition;
    ptrdiff_t pitch;
} hc_scatter_end;

typedef struct hc_scatter hc_scatter;

// A plan to fill each rank's box of `to`, and `width` rings round it but none beyond a wall. With
// `in_place`, this rank has one array for both ends, and only its halo is filled. All ranks
// of a domain create their plans in the same order.
hc_scatter *hc_scatter_create(hc_domain *domain, hc_scatter_end from, hc_scatter_end to, int width,
                              bool in_place);
void hc_scatter_destroy(hc_scatter *scatter); // harmless on NULL

// Both point to cell (0, 0), in the memory where kernels run. The cells are ready for the compute
// stream on return. A rank whose boxes are both empty need not call it.
void hc_scatter_run(hc_scatter *scatter, const hc_real *from, hc_real *to);
