// Lesson 4: keep the link busy during every row that does not need the halo.
#include "docs/course/course.h"

void overlapped_step(hc_halo *halo, int rows) {
    hc_halo_exchange(halo);
    for (int j = 0; j < rows; j++)
        compute_row(j);
}
