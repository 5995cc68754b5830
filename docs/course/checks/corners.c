// Gives each cell its global index, lets fill_halos run, and reads every cell back.
// ranks: 4
#include "docs/course/checks/harness.h"

enum {
    NX = 6,
    NY = 4,
    MAX_WIDTH = 2,
    CELLS = (NX + 2 * MAX_WIDTH) * (NY + 2 * MAX_WIDTH),
    POISON = -1
};

static hc_partition partition;
static hc_box with_halo; // this rank's cells and its halo
static int field[CELLS], messages;
static bool out_of_bounds;

static int *cell(int i, int j) {
    return &field[(j - with_halo.y) * with_halo.nx + i - with_halo.x];
}

static int global_index(int i, int j) {
    const hc_box subdomain = hc_partition_box(&partition, hc_world_get()->rank);
    return hc_wrap(subdomain.y + j, 2 * NY) * 2 * NX + hc_wrap(subdomain.x + i, 2 * NX);
}

static int owner(int index) {
    return index / (2 * NX * NY) * 2 + index / NX % 2;
}

static bool fits_with_halo(hc_box box) {
    return hc_box_cells(box) > 0 &&
           hc_box_cells(hc_box_overlap(box, with_halo)) == hc_box_cells(box);
}

void send_cells(int dx, int dy, hc_box cells) {
    const hc_box destination = {cells.x - dx * NX, cells.y - dy * NY, cells.nx, cells.ny};
    messages++;
    if (!fits_with_halo(cells) || !fits_with_halo(destination)) {
        say("The box of message %d is empty, or starts or arrives beyond the halo.\n", messages);
        out_of_bounds = true;
        return;
    }
    const int rank = hc_world_get()->rank, count = cells.nx * cells.ny;
    int send[CELLS], receive[CELLS];
    for (int n = 0; n < count; n++)
        send[n] = *cell(cells.x + n % cells.nx, cells.y + n / cells.nx);
    send_and_receive(send, hc_partition_neighbour(&partition, rank, dx, dy), receive,
                     hc_partition_neighbour(&partition, rank, -dx, -dy), count * sizeof(int));
    for (int n = 0; n < count; n++)
        *cell(destination.x + n % cells.nx, destination.y + n / cells.nx) = receive[n];
}

static void draw(void) {
    say("Whose cells rank 0 holds, with north at the top:\n");
    for (int j = with_halo.y + with_halo.ny - 1; j >= with_halo.y; j--) {
        for (int i = with_halo.x; i < with_halo.x + with_halo.nx; i++)
            say("%*c", i == 0 || i == NX ? 4 : 2,
                *cell(i, j) == POISON ? '?' : '0' + owner(*cell(i, j)));
        say("\n");
    }
}

static void try_width(int width) {
    with_halo = hc_box_grow((hc_box){0, 0, NX, NY}, width, width, width, width);
    for (int j = -width; j < NY + width; j++)
        for (int i = -width; i < NX + width; i++)
            *cell(i, j) = i >= 0 && i < NX && j >= 0 && j < NY ? global_index(i, j) : POISON;
    messages = 0;
    fill_halos(NX, NY, width);
    int wrong = 0;
    for (int j = -width; j < NY + width; j++)
        for (int i = -width; i < NX + width; i++)
            wrong += *cell(i, j) != global_index(i, j);
    if (width == MAX_WIDTH)
        draw();
    require(wrong == 0 && messages <= 4 && !out_of_bounds,
            "width %d: %d wrong cells, %d messages of 4", width, wrong, messages);
}

void check(void) {
    partition = partition_grid(2 * NX, 2 * NY, 4, 2);
    for (int width = MAX_WIDTH; width >= 1; width--)
        try_width(width);
    hc_partition_destroy(&partition);
}
