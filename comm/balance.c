// Balances a partition by turns: the best cuts in x for the present cuts in y, then the other way
// round. No turn makes the heaviest subdomain heavier.
#include "comm/collective.h"
#include "comm/domain.h"

#include <stdlib.h>
#include <string.h>

enum { X, Y, MOST_TURNS = 12, LARGEST_TABLE = 1 << 23 };

typedef struct {
    MPI_Comm comm;
    hc_box box; // that `wet_levels` covers, wherever the cuts move
    const int *wet_levels;
    int halo, parts[2];
    bool fixed[2];
} problem;

static hc_axis_work work_along(const problem *p, int *const start[2], int axis) {
    const int other = 1 - axis, entries = start[axis][p->parts[axis]] * p->parts[other];
    const hc_axis_work work = {p->parts[other], hc_allocate(entries, sizeof(int64_t))};
    const int first[] = {p->box.x, p->box.y}, cells[] = {p->box.nx, p->box.ny};
    const int64_t stride[] = {1, p->box.nx};
    for (int across = 0, strip = 0; across < cells[other]; across++) {
        while (first[other] + across >= start[other][strip + 1])
            strip++;
        for (int along = 0; along < cells[axis]; along++)
            work.table[(first[axis] + along) * work.strips + strip] +=
                p->wet_levels[along * stride[axis] + across * stride[other]];
    }
    hc_allreduce(p->comm, work.table, entries, MPI_INT64_T, MPI_SUM);
    return work;
}

// Takes turns until neither axis gains, and returns the heaviest subdomain's work.
static int64_t take_turns(const problem *p, int *const start[2], int axis, bool *moved) {
    int64_t heaviest = 0;
    bool gained = true;
    for (int turn = 0; turn < MOST_TURNS && (gained || turn < 2); turn++, axis = 1 - axis) {
        const hc_axis_work work = work_along(p, start, axis);
        gained =
            !p->fixed[axis] && hc_partition_balance(start[axis], p->parts[axis], &work, p->halo);
        *moved |= gained;
        heaviest = hc_partition_heaviest(start[axis], p->parts[axis], &work);
        free(work.table);
    }
    return heaviest;
}

// Where the turns end depends on which axis goes first, so both are tried. Returns the cost of the
// heaviest subdomain, its edges included.
static double move_cuts(problem p, hc_partition *partition, bool *moved) {
    p.parts[X] = partition->px;
    p.parts[Y] = partition->py;
    int *const start[] = {partition->x_start, partition->y_start}, *rival[2];
    for (int axis = X; axis <= Y; axis++)
        rival[axis] = memcpy(hc_allocate(p.parts[axis] + 1, sizeof(int)), start[axis],
                             sizeof(int) * (p.parts[axis] + 1));
    const int64_t x_first = take_turns(&p, start, X, moved);
    const int64_t y_first = *moved ? take_turns(&p, rival, Y, moved) : x_first;
    for (int axis = X; axis <= Y; axis++) {
        if (y_first < x_first)
            memcpy(start[axis], rival[axis], sizeof(int) * p.parts[axis]);
        free(rival[axis]);
    }
    return (double)(y_first < x_first ? y_first : x_first) * hc_partition_overhead(partition);
}

static bool tables_fit(const hc_partition *partition) {
    return (int64_t)partition->nx * partition->py <= LARGEST_TABLE &&
           (int64_t)partition->ny * partition->px <= LARGEST_TABLE;
}

// Cuts run right across the grid, so the fewer there are in x, the better those in y can follow the
// land. This tries the next smaller px.
static void try_fewer_columns(const problem *p, hc_partition *partition, double cost) {
    const int ranks = partition->px * partition->py;
    hc_partition_request request = {.px = partition->px - 1};
    while (ranks % request.px != 0)
        request.px--;
    const hc_shape shape = {
        .nx = partition->nx, .ny = partition->ny, .periodic = partition->periodic};
    hc_partition rival;
    hc_error too_narrow;
    bool moved = false;
    if (hc_partition_create(&rival, &shape, ranks, p->halo, &request, &too_narrow) &&
        tables_fit(&rival) && move_cuts(*p, &rival, &moved) < cost) {
        const hc_partition beaten = *partition;
        *partition = rival;
        rival = beaten;
    }
    hc_partition_destroy(&rival);
}

bool hc_balance(MPI_Comm comm, hc_partition *partition, const hc_partition_request *request,
                int halo, const int *wet_levels) {
    if (!tables_fit(partition))
        return false;
    const problem p = {comm, hc_partition_box(partition, hc_rank_in(comm)), wet_levels, halo,
                       .fixed = {request->x.count > 0, request->y.count > 0}};
    bool moved = false;
    const double cost = move_cuts(p, partition, &moved);
    if (moved && partition->px > 1 && !request->px && !request->py && !p.fixed[X] && !p.fixed[Y])
        try_fewer_columns(&p, partition, cost);
    return moved;
}

double hc_imbalance(MPI_Comm comm, int64_t wet_cells) {
    const double most = hc_max_over(comm, (double)wet_cells);
    const int64_t total = hc_total_over(comm, wet_cells);
    return total > 0 ? most * hc_size_of(comm) / (double)total : 1;
}
