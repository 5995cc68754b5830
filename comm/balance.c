// Balances a partition from the sums of wet cells along each row and each column of the grid.
#include "comm/balance.h"

#include "comm/collective.h"
#include "memory/arena.h"

#include <stdlib.h>

bool hc_balance(MPI_Comm comm, hc_partition *partition, const hc_partition_request *request,
                int halo, const int *wet_levels) {
    int rank;
    MPI_Comm_rank(comm, &rank);
    const hc_box box = hc_partition_box(partition, rank);
    const int count = partition->nx + partition->ny;
    int64_t *columns = hc_allocate(count, sizeof *columns), *rows = columns + partition->nx;
    for (int j = 0; j < box.ny; j++)
        for (int i = 0; i < box.nx; i++) {
            const int wet = wet_levels[(int64_t)j * box.nx + i];
            columns[box.x + i] += wet;
            rows[box.y + j] += wet;
        }
    hc_allreduce(comm, columns, count, MPI_INT64_T, MPI_SUM);
    const bool moved_x =
        !request->x_count && hc_partition_balance(partition->x_start, partition->px, columns, halo);
    const bool moved_y =
        !request->y_count && hc_partition_balance(partition->y_start, partition->py, rows, halo);
    free(columns);
    return moved_x || moved_y;
}

double hc_imbalance(MPI_Comm comm, int64_t wet_cells) {
    int ranks;
    MPI_Comm_size(comm, &ranks);
    int64_t most = wet_cells, total = wet_cells;
    hc_allreduce(comm, &most, 1, MPI_INT64_T, MPI_MAX);
    hc_allreduce(comm, &total, 1, MPI_INT64_T, MPI_SUM);
    return total > 0 ? (double)most * ranks / (double)total : 1;
}
