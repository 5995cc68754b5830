// Regions made of boxes.
#include "grid/box.h"

static void add(hc_region *region, hc_box box) {
    if (hc_box_cells(box) > 0)
        region->box[region->count++] = box;
}

hc_region hc_region_of(hc_box box) {
    hc_region region = {0};
    add(&region, box);
    return region;
}

hc_region hc_region_between(hc_box outer, hc_box inner) {
    inner = hc_box_overlap(outer, inner);
    if (hc_box_cells(inner) == 0)
        return hc_region_of(outer);
    const int east = inner.x + inner.nx, north = inner.y + inner.ny;
    hc_region frame = {0};
    add(&frame, (hc_box){outer.x, outer.y, outer.nx, inner.y - outer.y});
    add(&frame, (hc_box){outer.x, north, outer.nx, outer.y + outer.ny - north});
    add(&frame, (hc_box){outer.x, inner.y, inner.x - outer.x, inner.ny});
    add(&frame, (hc_box){east, inner.y, outer.x + outer.nx - east, inner.ny});
    return frame;
}

int64_t hc_region_cells(hc_region region) {
    int64_t cells = 0;
    for (int n = 0; n < region.count; n++)
        cells += hc_box_cells(region.box[n]);
    return cells;
}
