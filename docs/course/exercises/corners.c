// Lesson 1: fill the corners too, with no more than four messages.
#include "docs/course/course.h"

void fill_halos(int nx, int ny, int width) {
    // A box is {x, y, nx, ny}.
    send_cells(-1, 0, (hc_box){0, 0, width, ny});         // west
    send_cells(1, 0, (hc_box){nx - width, 0, width, ny}); // east
    send_cells(0, -1, (hc_box){0, 0, nx, width});         // south
    send_cells(0, 1, (hc_box){0, ny - width, nx, width}); // north
}
