// How the global grid is cut into px by py subdomains. Rank r has column r % px of row r / px.
#pragma once

#include "grid/box.h"
#include "grid/shape.h"
#include "memory/error.h"

enum { HC_MAX_WIDTHS = 1024 }; // entries of partition.x or partition.y

typedef struct {
    int count;
    int item[HC_MAX_WIDTHS];
} hc_list;

// What the user asked for.
typedef struct {
    int px, py;   // or 0 to choose
    hc_list x, y; // widths, or empty to choose
    bool balance; // choose uneven widths that share out the work
} hc_partition_request;

// Whether the request leaves the whole choice of the partition to the program.
static inline bool hc_partition_is_open(const hc_partition_request *request) {
    return !request->px && !request->py && !request->x.count && !request->y.count;
}

typedef struct {
    int nx, ny, px, py;
    hc_periodic periodic;
    int *x_start, *y_start; // px + 1 and py + 1 global indices, from 0 to nx and ny
} hc_partition;

// Along a split axis no subdomain is narrower than `halo`. A request that cannot be met is bad
// input, and the error names a partition that would work.
bool hc_partition_create(hc_partition *partition, const hc_shape *shape, int ranks, int halo,
                         const hc_partition_request *request, hc_error *error);
hc_partition hc_partition_copy(const hc_partition *partition);
void hc_partition_destroy(hc_partition *partition);

// The rank's cells, in global indices.
hc_box hc_partition_box(const hc_partition *partition, int rank);

// The rank one step away, with dx and dy each -1, 0 or 1; or -1 beyond a wall.
int hc_partition_neighbour(const hc_partition *partition, int rank, int dx, int dy);

// The least width of any subdomain along a split axis, or INT_MAX if no axis is split.
int hc_partition_narrowest(const hc_partition *partition);
