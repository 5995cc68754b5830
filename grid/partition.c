// Chooses and checks the cuts between subdomains.
#include "grid/partition.h"

#include "memory/arena.h"
#include "memory/text.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

// What an edge costs for each cell along it, in cells of interior work. A cut in x breaks the rows
// that vectors and caches depend on, so subdomains come out about four times as wide as tall.
enum { X_EDGE_COST = 16, Y_EDGE_COST = 4 };

// What a request says of one axis.
typedef struct {
    char name;
    int cells, parts;
    const int *widths; // or NULL for even ones
} axis;

static int most_parts(int cells, int halo) {
    return hc_imax(1, cells / hc_imax(1, halo));
}

static double cost_of(int nx, int ny, int px, int py) {
    const int wide = (nx - 1) / px + 1, tall = (ny - 1) / py + 1;
    return (double)wide * tall + (px > 1 ? 2.0 * X_EDGE_COST * tall : 0) +
           (py > 1 ? 2.0 * Y_EDGE_COST * wide : 0);
}

// The px whose largest subdomain is cheapest, or 0 if no px gives subdomains as wide as the halo.
static int best_px(const hc_shape *shape, int ranks, int halo) {
    int best = 0;
    for (int factor = 1; factor <= ranks / factor; factor++)
        for (int turn = 0; turn < 2 && ranks % factor == 0; turn++) {
            const int px = turn ? ranks / factor : factor, py = ranks / px;
            if (px > most_parts(shape->nx, halo) || py > most_parts(shape->ny, halo))
                continue;
            const double saving = best ? cost_of(shape->nx, shape->ny, best, ranks / best) -
                                             cost_of(shape->nx, shape->ny, px, py)
                                       : 1;
            if (saving > 0 || (saving == 0 && px < best))
                best = px;
        }
    return best;
}

// Appends to the error's text a partition that would work. Returns false.
static bool suggest(const hc_shape *shape, int ranks, int halo, hc_error *error) {
    const int64_t most = (int64_t)most_parts(shape->nx, halo) * most_parts(shape->ny, halo);
    int fewer = most < ranks ? (int)most : ranks, px = 0;
    while (!(px = best_px(shape, fewer, halo)))
        fewer--;
    hc_append(error->text, sizeof error->text,
              "\nOn %d rank%s, partition.px=%d partition.py=%d would work.", fewer,
              fewer == 1 ? "" : "s", px, fewer / px);
    return false;
}

static bool read_axis(axis *a, const hc_list *widths, hc_error *error) {
    const int count = widths->count;
    if (a->parts < 0)
        return hc_fail(error, HC_EXIT_INPUT, "partition.p%c = %d is negative.", a->name, a->parts);
    if (count == 0)
        return true;
    if (a->parts && a->parts != count)
        return hc_fail(error, HC_EXIT_INPUT, "partition.%c has %d widths, but partition.p%c = %d.",
                       a->name, count, a->name, a->parts);
    long long total = 0;
    for (int n = 0; n < count; n++)
        total += widths->item[n];
    if (total != a->cells)
        return hc_fail(error, HC_EXIT_INPUT,
                       "The widths in partition.%c add up to %lld, but grid.n%c = %d.", a->name,
                       total, a->name, a->cells);
    a->parts = count;
    a->widths = widths->item;
    return true;
}

static bool settle_parts(axis *x, axis *y, const hc_shape *shape, int ranks, int halo,
                         hc_error *error) {
    if (!x->parts && !y->parts && !(x->parts = best_px(shape, ranks, halo)))
        return hc_fail(error, HC_EXIT_INPUT,
                       "%d x %d cells cannot be cut into %d subdomains as wide as the halo of %d.",
                       x->cells, y->cells, ranks, halo);
    if (!x->parts || !y->parts) {
        const axis *given = x->parts ? x : y;
        if (ranks % given->parts)
            return hc_fail(error, HC_EXIT_INPUT,
                           "The partition has %d parts in %c, which does not divide %d rank%s.",
                           given->parts, given->name, ranks, ranks == 1 ? "" : "s");
        (x->parts ? y : x)->parts = ranks / given->parts;
    }
    const long long needed = (long long)x->parts * y->parts;
    return needed == ranks ||
           hc_fail(error, HC_EXIT_INPUT,
                   "A partition of %d x %d needs %lld ranks, but the job has %d.", x->parts,
                   y->parts, needed, ranks);
}

static bool wide_enough(const axis *a, int halo, hc_error *error) {
    int least = a->cells / a->parts;
    for (int n = 0; a->widths && n < a->parts; n++)
        least = hc_imin(least, a->widths[n]);
    return a->parts == 1 || least >= hc_imax(1, halo) ||
           hc_fail(error, HC_EXIT_INPUT,
                   "Cutting %d cells into %d parts in %c leaves a subdomain %d wide,\n"
                   "which is narrower than the halo of %d.",
                   a->cells, a->parts, a->name, least, halo);
}

static int *cuts_of(const axis *a) {
    int *start = hc_allocate((size_t)a->parts + 1, sizeof *start);
    for (int n = 0; n < a->parts; n++)
        start[n + 1] =
            start[n] + (a->widths ? a->widths[n] : a->cells / a->parts + (n < a->cells % a->parts));
    return start;
}

bool hc_partition_create(hc_partition *partition, const hc_shape *shape, int ranks, int halo,
                         const hc_partition_request *request, hc_error *error) {
    *partition = (hc_partition){0};
    axis x = {'x', shape->nx, request->px, NULL}, y = {'y', shape->ny, request->py, NULL};
    if (!read_axis(&x, &request->x, error) || !read_axis(&y, &request->y, error) ||
        !settle_parts(&x, &y, shape, ranks, halo, error) || !wide_enough(&x, halo, error) ||
        !wide_enough(&y, halo, error))
        return suggest(shape, ranks, halo, error);
    *partition = (hc_partition){x.cells,         y.cells,     x.parts,    y.parts,
                                shape->periodic, cuts_of(&x), cuts_of(&y)};
    return true;
}

static int *copy_of(const int *start, int parts) {
    return memcpy(hc_allocate((size_t)parts + 1, sizeof *start), start,
                  sizeof *start * (parts + 1));
}

hc_partition hc_partition_copy(const hc_partition *partition) {
    hc_partition copy = *partition;
    copy.x_start = copy_of(partition->x_start, partition->px);
    copy.y_start = copy_of(partition->y_start, partition->py);
    return copy;
}

void hc_partition_destroy(hc_partition *partition) {
    free(partition->x_start);
    free(partition->y_start);
    *partition = (hc_partition){0};
}

hc_box hc_partition_box(const hc_partition *partition, int rank) {
    const int *x = partition->x_start + rank % partition->px;
    const int *y = partition->y_start + rank / partition->px;
    return (hc_box){x[0], y[0], x[1] - x[0], y[1] - y[0]};
}

static int step_along(int index, int step, int parts, bool periodic) {
    if (periodic)
        return hc_wrap(index + step, parts);
    return index + step < parts ? index + step : -1;
}

int hc_partition_neighbour(const hc_partition *partition, int rank, int dx, int dy) {
    const int px = partition->px;
    const int column = step_along(rank % px, dx, px, partition->periodic & HC_PERIODIC_X);
    const int row = step_along(rank / px, dy, partition->py, partition->periodic & HC_PERIODIC_Y);
    return column < 0 || row < 0 ? -1 : row * px + column;
}

static int narrowest_of(const int *start, int parts) {
    int least = INT_MAX;
    for (int n = 0; parts > 1 && n < parts; n++)
        least = hc_imin(least, start[n + 1] - start[n]);
    return least;
}

int hc_partition_narrowest(const hc_partition *partition) {
    return hc_imin(narrowest_of(partition->x_start, partition->px),
                   narrowest_of(partition->y_start, partition->py));
}
