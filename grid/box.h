// Rectangles of cells, given by offset and size, and the frames between two of them.
#pragma once

#include "grid/inline.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int x, y, nx, ny;
} hc_box;

// Up to four boxes that do not overlap, such as the edge strips of a subdomain.
typedef struct {
    int count;
    hc_box box[4];
} hc_region;

HC_SHARED int hc_imin(int a, int b) {
    return a < b ? a : b;
}

HC_SHARED int hc_imax(int a, int b) {
    return a > b ? a : b;
}

// How many pieces of `size` cover `count`.
HC_SHARED int hc_pieces(int count, int size) {
    return (count + size - 1) / size;
}

// The index in [0, count) that `index` stands for on a periodic axis.
HC_SHARED int hc_wrap(int index, int count) {
    return (index % count + count) % count;
}

HC_SHARED int64_t hc_box_cells(hc_box box) {
    return box.nx > 0 && box.ny > 0 ? (int64_t)box.nx * box.ny : 0;
}

// Moves each side outwards; a negative amount moves it inwards.
HC_SHARED hc_box hc_box_grow(hc_box box, int west, int east, int south, int north) {
    const hc_box grown = {box.x - west, box.y - south, box.nx + west + east,
                          box.ny + south + north};
    return grown;
}

HC_SHARED hc_box hc_box_overlap(hc_box a, hc_box b) {
    const int x = hc_imax(a.x, b.x), y = hc_imax(a.y, b.y);
    const hc_box both = {x, y, hc_imax(0, hc_imin(a.x + a.nx, b.x + b.nx) - x),
                         hc_imax(0, hc_imin(a.y + a.ny, b.y + b.ny) - y)};
    return both;
}

// One box as a region, which is empty if the box is.
hc_region hc_region_of(hc_box box);

// The cells of `outer` that are not in `inner`. The southern and northern strips span whole rows.
hc_region hc_region_between(hc_box outer, hc_box inner);

int64_t hc_region_cells(hc_region region);
