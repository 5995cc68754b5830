// A corner travels twice: first along x into a halo, and then along y as part of that halo.
#include "docs/course/course.h"

void fill_halos(int nx, int ny, int width) {
    for (int dx = -1; dx <= 1; dx += 2)
        send_cells(dx, 0, (hc_box){dx < 0 ? 0 : nx - width, 0, width, ny});
    for (int dy = -1; dy <= 1; dy += 2)
        send_cells(0, dy, (hc_box){-width, dy < 0 ? 0 : ny - width, nx + 2 * width, width});
}
