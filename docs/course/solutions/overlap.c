// Computes the interior while the messages travel, and the two edge rows after they have arrived.
#include "docs/course/course.h"

void overlapped_step(hc_halo *halo, int rows) {
    hc_halo_begin(halo);
    for (int j = 1; j < rows - 1; j++) {
        compute_row(j);
        if (j % 4 == 0)
            hc_halo_progress(halo);
    }
    hc_halo_finish(halo);
    compute_row(0);
    compute_row(rows - 1);
}
