// Gives each cell its global index, lets fill_halos run, and reads every cell back.
// ranks: 4
#include "docs/course/checks/harness.h"

enum { NX = 6, NY = 4, WIDEST = 2, CELLS = (NX + 2 * WIDEST) * (NY + 2 * WIDEST), POISON = -1 };

static hc_partition partition;
static hc_box reach; // the own cells and the halo
static int field[CELLS], messages;
static bool strayed;

static int *cell(int i, int j) {
    return &field[(j - reach.y) * reach.nx + i - reach.x];
}

static int global_index(int i, int j) {
    const hc_box place = hc_partition_box(&partition, hc_world_get()->rank);
    return hc_wrap(place.y + j, 2 * NY) * 2 * NX + hc_wrap(place.x + i, 2 * NX);
}

static int owner(int index) {
    return index / (2 * NX * NY) * 2 + index / NX % 2;
}

static bool within_reach(hc_box box) {
    return hc_box_cells(box) > 0 && hc_box_cells(hc_box_overlap(box, reach)) == hc_box_cells(box);
}

void send_cells(int dx, int dy, hc_box cells) {
    const hc_box lands = {cells.x - dx * NX, cells.y - dy * NY, cells.nx, cells.ny};
    messages++;
    if (!within_reach(cells) || !within_reach(lands)) {
        say("The box of message %d is empty, or starts or lands beyond the halo.\n", messages);
        strayed = true;
        return;
    }
    const int rank = hc_world_get()->rank, count = cells.nx * cells.ny;
    int send[CELLS], receive[CELLS];
    for (int n = 0; n < count; n++)
        send[n] = *cell(cells.x + n % cells.nx, cells.y + n / cells.nx);
    send_and_receive(send, hc_partition_neighbour(&partition, rank, dx, dy), receive,
                     hc_partition_neighbour(&partition, rank, -dx, -dy), count * sizeof(int));
    for (int n = 0; n < count; n++)
        *cell(lands.x + n % cells.nx, lands.y + n / cells.nx) = receive[n];
}

static void draw(void) {
    say("Whose cells rank 0 holds, with north at the top:\n");
    for (int j = reach.y + reach.ny - 1; j >= reach.y; j--) {
        for (int i = reach.x; i < reach.x + reach.nx; i++)
            say("%*c", i == 0 || i == NX ? 4 : 2,
                *cell(i, j) == POISON ? '?' : '0' + owner(*cell(i, j)));
        say("\n");
    }
}

static void try_width(int width) {
    reach = hc_box_grow((hc_box){0, 0, NX, NY}, width, width, width, width);
    for (int j = -width; j < NY + width; j++)
        for (int i = -width; i < NX + width; i++)
            *cell(i, j) = i >= 0 && i < NX && j >= 0 && j < NY ? global_index(i, j) : POISON;
    messages = 0;
    fill_halos(NX, NY, width);
    int wrong = 0;
    for (int j = -width; j < NY + width; j++)
        for (int i = -width; i < NX + width; i++)
            wrong += *cell(i, j) != global_index(i, j);
    if (width == WIDEST)
        draw();
    require(wrong == 0 && messages <= 4 && !strayed, "width %d: %d wrong cells, %d messages of 4",
            width, wrong, messages);
}

void check(void) {
    partition = cut_grid(2 * NX, 2 * NY, 4, 2);
    for (int width = WIDEST; width >= 1; width--)
        try_width(width);
    hc_partition_destroy(&partition);
}
