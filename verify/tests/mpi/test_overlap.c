// Which cells a rank computes while its halos travel, and which afterwards.
// ranks: 2
#include "comm/messages.h"
#include "comm/runtime.h"
#include "physics/scene.h"
#include "physics/stages.h"
#include "verify/tests/support/model.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { NX = 40, NY = 3 * HC_CPU_TILE_Y + 5, HALO = 3, NEVER = 1000 }; // of each rank

static struct {
    int visits[NY][NX];
    int calls, arrival; // the messages come during this call of the stage
} seen;

static double flat(const void *context, hc_field_id quantity, const hc_grid_point *at) {
    (void)context, (void)at;
    return hc_scene_default(at->shape, quantity);
}

// Two ranks side by side, between walls in the south and north.
static hc_model *create(hc_backend backend) {
    hc_model_settings settings = hc_model_defaults();
    hc_shape *shape = &settings.shape;
    shape->nx = 2 * NX, shape->ny = NY, shape->periodic = HC_PERIODIC_X;
    shape->dx = shape->dy = 1000, shape->depth = 30;
    settings.dt = 10;
    hc_device_settings wanted = hc_device_defaults();
    wanted.backend = backend, wanted.threads = 1;
    return hc_test_model_create(MPI_COMM_WORLD, &settings, &wanted, (hc_partition_request){2, 1},
                                &(hc_scene){flat, NULL});
}

static void deliver(hc_model *model) {
    hc_link *link = &model->domain->link;
    while (hc_halo_is_under_way(model->halo[HC_TRACER_HALO])) {
        link->clock = link->free_at + link->latency;
        hc_halo_progress(model->halo[HC_TRACER_HALO]);
    }
}

static void count_visits(hc_model *model, hc_launch launch) {
    const hc_region region = launch.tiling.region;
    for (const hc_box *b = region.box; b < region.box + region.count; b++)
        for (int j = b->y; j < b->y + b->ny; j++)
            for (int i = b->x; i < b->x + b->nx; i++)
                seen.visits[j][i]++;
    if (++seen.calls == seen.arrival)
        deliver(model);
}

// Returns how many rows the interior had.
static int rows_before_finishing(hc_backend backend, int arrival) {
    hc_model *model = create(backend);
    memset(&seen, 0, sizeof seen);
    seen.arrival = arrival;
    model->domain->link.latency = 1e6; // so that nothing comes by itself
    hc_halo_begin(model->halo[HC_TRACER_HALO]);
    if (arrival == 0)
        deliver(model);

    const hc_box done = hc_on_interior(model, count_visits);
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < HALO; i++)
            assert_int_equal(seen.visits[j][i] + seen.visits[j][NX - 1 - i], 0);
    deliver(model);
    hc_halo_finish_all(model->plans, model->plan_count);
    hc_on_edges(model, count_visits, done);
    for (int j = 0; j < NY; j++)
        for (int i = 0; i < NX; i++)
            assert_int_equal(seen.visits[j][i], 1);
    hc_test_model_destroy(model);
    return done.ny;
}

static void the_cpu_leaves_rows_whole_once_the_halos_have_come(void **state) {
    (void)state;
    for (int bands = 0; bands <= 3; bands++)
        assert_int_equal(rows_before_finishing(HC_BACKEND_CPU, bands), bands * HC_CPU_TILE_Y);
    assert_int_equal(rows_before_finishing(HC_BACKEND_CPU, NEVER), NY);
}

static void a_device_queues_the_whole_interior(void **state) {
    (void)state;
    assert_int_equal(rows_before_finishing(HC_BACKEND_EMULATED, NEVER), NY);
    assert_int_equal(seen.calls, 2);
}

static void exchanges_share_the_simulated_bandwidth_but_not_the_latency(void **state) {
    (void)state;
    hc_link link = {.bandwidth = 1000, .latency = 8};
    assert_true(hc_link_send(&link, 2000) == 2 + 8);
    assert_true(hc_link_send(&link, 3000) == 2 + 3 + 8);
    link.clock = 20; // both have long arrived
    assert_true(hc_link_send(&link, 1000) == 20 + 1 + 8);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_leaves_rows_whole_once_the_halos_have_come),
        cmocka_unit_test(a_device_queues_the_whole_interior),
        cmocka_unit_test(exchanges_share_the_simulated_bandwidth_but_not_the_latency),
    };
    hc_error error;
    if (!hc_world_start(&error))
        return 1;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed != 0;
}
