// The CPU's tiles over an uneven floor, the load of a subdomain, and the balance of a partition.
#include "grid/cpu_tiles.h"
#include "grid/load.h"
#include "grid/maths.h"
#include "physics/scene.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { NX = 128, NY = 64, NZ = 10, HALO = 3 };
enum { COLUMNS = NX / HC_ACTIVE_X, ROWS = NY / HC_ACTIVE_Y };

static int random_below(int count) {
    static uint64_t calls;
    return (int)(hc_hash(++calls) % count);
}

static int cost_of_runs(int blocks, const int *levels, unsigned ends) {
    int cost = 0, deepest = 0, cells = 0;
    for (int n = 0; n < blocks; n++) {
        deepest = hc_imax(deepest, levels[n]);
        cells += HC_ACTIVE_X;
        if (ends >> n & 1 || n == blocks - 1) {
            cost += deepest * (HC_ROW_START_COST + cells);
            deepest = cells = 0;
        }
    }
    return cost;
}

static void no_other_runs_cost_less(void **state) {
    (void)state;
    enum { BLOCKS = 9 };
    for (int trial = 0; trial < 200; trial++) {
        int levels[BLOCKS], end[BLOCKS], least = INT_MAX;
        for (int n = 0; n < BLOCKS; n++)
            levels[n] = hc_imax(0, random_below(30) - 8);
        hc_cut_into_runs(BLOCKS, levels, end);
        unsigned ends = 0;
        for (int n = 0; n < BLOCKS; n = end[n])
            ends |= 1U << (end[n] - 1);
        for (unsigned any = 0; any < 1U << BLOCKS; any++)
            least = hc_imin(least, cost_of_runs(BLOCKS, levels, any));
        assert_int_equal(cost_of_runs(BLOCKS, levels, ends), least);
    }
}

typedef struct {
    int times[NY][NX], levels[NY][NX], tiles;
} visits;

static void count_visits(hc_tile tile, void *context) {
    visits *v = context;
    v->tiles++;
    assert_in_range(tile.box.ny, 1, HC_CPU_TILE_Y);
    for (int j = tile.box.y; j < tile.box.y + tile.box.ny; j++)
        for (int i = tile.box.x; i < tile.box.x + tile.box.nx; i++) {
            v->times[j][i]++;
            v->levels[j][i] = tile.levels;
        }
}

static void tiles_hold_each_wet_cell_once(void **state) {
    (void)state;
    static hc_depth_range block[ROWS][COLUMNS];
    static visits v;
    const hc_tiling tiling = {.levels = NZ, .active = {block[0], COLUMNS, true}};
    for (int trial = 0; trial < 300; trial++) {
        for (int n = 0; n < ROWS * COLUMNS; n++)
            block[n / COLUMNS][n % COLUMNS].deepest = hc_imax(0, NZ - random_below(2 * NZ));
        const hc_box box = {random_below(20), random_below(20), 1 + random_below(100),
                            1 + random_below(HC_CPU_TILE_Y)};
        memset(&v, 0, sizeof v);
        hc_each_wet_tile(&tiling, box, count_visits, &v);
        for (int j = 0; j < NY; j++)
            for (int i = 0; i < NX; i++) {
                const int inside = (int)hc_box_cells(hc_box_overlap(box, (hc_box){i, j, 1, 1}));
                assert_true(v.times[j][i] <= inside);
                assert_true(v.levels[j][i] >=
                            inside * block[j / HC_ACTIVE_Y][i / HC_ACTIVE_X].deepest);
            }
    }
}

static void a_shelf_gets_a_tile_of_its_own_and_a_level_floor_does_not(void **state) {
    (void)state;
    static hc_depth_range block[ROWS][COLUMNS];
    static visits v;
    const hc_tiling tiling = {.levels = NZ, .active = {block[0], COLUMNS, true}};
    for (int n = 0; n < ROWS * COLUMNS; n++)
        block[n / COLUMNS][n % COLUMNS].deepest = n % COLUMNS < COLUMNS / 2 ? 2 : NZ;
    hc_each_wet_tile(&tiling, (hc_box){0, 16, NX / 2, 16}, count_visits, &v);
    assert_int_equal(v.tiles, 1);
    hc_each_wet_tile(&tiling, (hc_box){0, 0, NX, 16}, count_visits, &v);
    assert_int_equal(v.levels[0][0], 2);
    assert_int_equal(v.levels[0][NX - 1], NZ);
}

// Deep water within `sea`, and land round it.
static hc_load_map map_of(hc_box sea, hc_load_costs costs) {
    static int levels[NY * NX];
    for (int n = 0; n < NY * NX; n++)
        levels[n] = NZ;
    hc_load_map map = hc_load_map_create(NX, NY, costs);
    hc_load_map_add(&map, sea, levels);
    hc_load_map_sum(&map);
    return map;
}

static void the_load_counts_what_tiles_visit(void **state) {
    (void)state;
    hc_load_map map = map_of((hc_box){0, 0, NX, 30}, (hc_load_costs){.column = 2, .edge = 5});
    const double padded = 16 + HC_ROW_START_COST, edges = 5 * 2 * (16 + 8);
    assert_true(hc_load_of(&map, (hc_box){3, 1, 16, 8}) == (NZ + 2) * padded * 8 + edges);
    assert_true(hc_load_of(&map, (hc_box){3, 40, 16, 8}) == 2 * padded * 8 + edges);
    // Rows 30 and 31 are land, but their blocks are not.
    assert_true(hc_load_of(&map, (hc_box){3, 28, 16, 8}) == (NZ * 4 + 2 * 8) * padded + edges);
    hc_load_map_destroy(&map);

    // One wet column costs a device a whole tile.
    map = map_of((hc_box){5, 5, 1, 1}, (hc_load_costs){.on_device = true});
    assert_true(hc_load_of(&map, (hc_box){0, 0, NX, NY}) == NZ * HC_GPU_TILE_X * HC_GPU_TILE_Y);
    hc_load_map_destroy(&map);
}

// Gives the cuts in y of four ranks, and whether they moved.
static bool balance(hc_box sea, hc_load_costs costs, hc_partition_request request, int y[5]) {
    hc_load_map map = map_of(sea, costs);
    hc_partition partition;
    hc_error error;
    assert_true(hc_partition_create(&partition, &(hc_shape){NX, NY}, 4, HALO, &request, &error));
    const bool moved = hc_balance(&partition, &request, HALO, &map);
    assert_int_equal(partition.py, 4);
    memcpy(y, partition.y_start, 5 * sizeof *y);
    hc_partition_destroy(&partition);
    hc_load_map_destroy(&map);
    return moved;
}

static void cuts_follow_the_load(void **state) {
    (void)state;
    const hc_partition_request rows = {.py = 4};
    const hc_box north = {0, 24, NX, 40};
    int y[5];
    assert_true(balance(north, (hc_load_costs){0}, rows, y));
    assert_memory_equal(y, ((int[]){0, 34, 44, 54, 64}), sizeof y);

    // A row of land now costs a half of a row of sea, so each rank gets a load of 13 rows of sea.
    assert_true(balance(north, (hc_load_costs){.column = NZ}, rows, y));
    assert_memory_equal(y, ((int[]){0, 25, 38, 51, 64}), sizeof y);

    // No part gets less than half of an even width.
    assert_true(balance((hc_box){0, 48, NX, 16}, (hc_load_costs){0}, rows, y));
    for (int n = 0; n < 4; n++)
        assert_true(y[n + 1] - y[n] >= NY / 4 / 2);
}

static void even_and_given_widths_stay(void **state) {
    (void)state;
    const int even[] = {0, 16, 32, 48, 64};
    const hc_box north = {0, 24, NX, 40};
    int y[5];
    assert_false(
        balance(north, (hc_load_costs){.column = 100 * NZ}, (hc_partition_request){.py = 4}, y));
    assert_memory_equal(y, even, sizeof y);
    assert_false(
        balance(north, (hc_load_costs){0}, (hc_partition_request){.y = {4, {16, 16, 16, 16}}}, y));
    assert_memory_equal(y, even, sizeof y);
}

static void a_scene_is_flat_exactly_if_it_says_so(void **state) {
    (void)state;
    hc_model_settings settings = hc_model_defaults();
    settings.shape = (hc_shape){NX, NY, NZ, .depth = 100, .stretch = 1, .dx = 1e3, .dy = 1e3};
    for (hc_scene_kind kind = HC_AT_REST; kind <= HC_COAST; kind++)
        for (hc_land land = HC_LAND_NONE; land <= HC_LAND_ISLANDS; land++) {
            settings.scene = (hc_scene_settings){kind, land};
            const hc_scene scene = hc_built_in_scene(&settings);
            double *depth =
                hc_scene_sample(&scene, &settings.shape, HC_DEPTH, 0, (hc_box){0, 0, NX, NY}, 0);
            bool flat = true;
            for (int n = 0; n < NX * NY; n++)
                flat &= depth[n] == 100;
            free(depth);
            assert_int_equal(scene.flat, flat);
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_other_runs_cost_less),
        cmocka_unit_test(tiles_hold_each_wet_cell_once),
        cmocka_unit_test(a_shelf_gets_a_tile_of_its_own_and_a_level_floor_does_not),
        cmocka_unit_test(the_load_counts_what_tiles_visit),
        cmocka_unit_test(cuts_follow_the_load),
        cmocka_unit_test(even_and_given_widths_stay),
        cmocka_unit_test(a_scene_is_flat_exactly_if_it_says_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
