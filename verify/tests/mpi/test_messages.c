// The message layer under scatters and ping-pongs, and the halo check of scatters.
// ranks: 1 2 4 7
#include "comm/ping_pong.h"
#include "comm/runtime.h"
#include "comm/scatter.h"
#include "memory/fault.h"
#include "physics/solver/multigrid.h"
#include "verify/halo_check.h"
#include "verify/tests/support/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

#include <cmocka.h>

enum { NX = 45, NY = 38, LEVELS = 7, DOWN = 5, UP = 2, NZ = HC_LEVELS_IN_A_MOVE + 1 };
enum { PITCH = NX + 2 * DOWN + 3, PLANE = PITCH * (NY + 2 * DOWN) };

typedef struct {
    hc_backend backend;
    hc_gpu_aware aware;
} path;

static const path paths[] = {
    {HC_BACKEND_CPU}, {HC_BACKEND_EMULATED, HC_AWARE_OFF}, {HC_BACKEND_EMULATED, HC_AWARE_ON}};
enum { PATHS = sizeof paths / sizeof *paths };

// The scatters of a multigrid, from the finest level down to one cell.
typedef struct {
    hc_domain *domain;
    hc_scatter *scatter[2 * LEVELS];
    int64_t filled; // cells that this rank's scatters should fill
    int gathered;   // levels that are held by fewer ranks than share them
} rig;

static int ranks(void) {
    return hc_world_get()->ranks;
}

static hc_domain *open_domain(path p, hc_periodic periodic, double latency) {
    hc_error error;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = p.backend, settings.poison = true;
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        settings.arena[space].hunk = 1 << 18;
    const hc_shape shape = {.nx = NX, .ny = NY, .periodic = periodic};
    const hc_partition_request request = {.px = ranks() == 4 ? 2 : ranks()};
    hc_partition partition;
    assert_true(hc_partition_create(&partition, &shape, ranks(), 1, &request, &error));
    const hc_comm_settings comm = {.gpu_aware = p.aware, .simulated_latency = latency};
    return hc_domain_create(MPI_COMM_WORLD, hc_device_open(&settings, &error), partition, &comm,
                            &error);
}

static void close_domain(hc_domain *domain) {
    hc_device *device = domain->device;
    assert_null(domain->scatters);
    hc_domain_destroy(domain);
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        assert_int_equal(hc_arena_usage_of(device->arena[space]).used, 0);
    hc_device_close(device);
}

static int64_t cells_to_fill(const hc_partition *to, int rank, hc_scatter_shape shape) {
    const hc_box own = hc_partition_box(to, rank);
    const int width = shape.width;
    const int x = to->periodic & HC_PERIODIC_X ? width : 0;
    const int y = to->periodic & HC_PERIODIC_Y ? width : 0;
    const hc_box reach = hc_box_overlap(hc_box_grow(own, width, width, width, width),
                                        hc_box_grow((hc_box){0, 0, to->nx, to->ny}, x, x, y, y));
    const int corners = shape.sides_only ? (reach.nx - own.nx) * (reach.ny - own.ny) : 0;
    const int64_t cells = hc_box_cells(reach) - corners - (shape.in_place ? hc_box_cells(own) : 0);
    return hc_box_cells(own) ? cells * shape.levels : 0;
}

static rig open_rig(path p, hc_periodic periodic) {
    rig r = {.domain = open_domain(p, periodic, 0)};
    const int rank = r.domain->rank;
    hc_partition held = hc_levels_coarsen(&r.domain->partition, (hc_ratio){1, 1});
    for (int n = 0; n < LEVELS; n++) {
        hc_partition shares = hc_levels_coarsen(&held, n ? (hc_ratio){2, 2} : (hc_ratio){1, 1});
        hc_partition_destroy(&held);
        held = n ? hc_levels_agglomerate(&shares) : hc_levels_coarsen(&shares, (hc_ratio){1, 1});
        const bool in_place = hc_box_cells(hc_partition_box(&shares, rank)) ==
                              hc_box_cells(hc_partition_box(&held, rank));
        const hc_scatter_end from = {&shares, PITCH + !in_place, PLANE + !in_place * PITCH};
        const hc_scatter_end to = {&held, PITCH, PLANE};
        const hc_scatter_shape down = {
            .levels = 1, .width = n == 2 ? 0 : DOWN, .in_place = in_place};
        const hc_scatter_shape up = {.levels = NZ,
                                     .width = UP,
                                     .sides_only = n % 2,
                                     .in_place = in_place,
                                     .stream = n < 2 ? HC_STREAM_HALO : HC_STREAM_COMPUTE};
        r.scatter[2 * n] = hc_scatter_create(r.domain, from, to, down);
        r.scatter[2 * n + 1] = hc_scatter_create(r.domain, to, from, up);
        r.filled += cells_to_fill(&held, rank, down) + cells_to_fill(&shares, rank, up);
        r.gathered += held.x_start[1] != shares.x_start[1];
        hc_partition_destroy(&shares);
    }
    hc_partition_destroy(&held);
    return r;
}

static void close_rig(rig *r) {
    for (int n = 0; n < 2 * LEVELS; n++)
        hc_scatter_destroy(r->scatter[n]);
    close_domain(r->domain);
}

static void the_check_passes_on_gathered_levels(void **state) {
    (void)state;
    for (int n = 0; n < PATHS; n++)
        for (hc_periodic periodic = 0; periodic <= HC_PERIODIC_XY; periodic++) {
            rig r = open_rig(paths[n], periodic);
            assert_int_equal(r.gathered > 0, ranks() > 1);
            const hc_halo_verdict verdict = hc_halo_check(r.domain, NULL, 0);
            assert_string_equal(verdict.failure, "");
            const hc_message_counts *counts = &r.domain->counts;
            int64_t sums[] = {r.filled, counts->messages, counts->checked, counts->mismatches};
            MPI_Allreduce(MPI_IN_PLACE, sums, 4, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
            assert_int_equal(verdict.compared, sums[0]);
            assert_int_equal(sums[1] > 0, ranks() > 1);
            assert_int_equal(sums[2], sums[1]);
            assert_int_equal(sums[3], 0);
            close_rig(&r);
        }
}

// There is no halo plan here, so only the scatters can show these.
static void each_fault_is_caught_in_the_scatters(void **state) {
    (void)state;
    const hc_fault faults[] = {HC_FAULT_HALO_SWAP, HC_FAULT_HALO_CORNER, HC_FAULT_HALO_STALE,
                               HC_FAULT_LOCAL_WRAP, HC_FAULT_SKIP_SYNC};
    const int last = ranks() - 1, local_faults = 3;
    for (int p = 0; p < PATHS; p++) {
        rig r = open_rig(paths[p], HC_PERIODIC_XY);
        assert_int_equal(hc_halo_check(r.domain, NULL, 0).wrong, 0);
        for (int n = 0; n < (last ? 5 : local_faults); n++) {
            r.domain->counts = (hc_message_counts){0};
            hc_fault_set(r.domain->rank == last ? faults[n] : HC_FAULT_NONE);
            const hc_halo_verdict verdict = hc_halo_check(r.domain, NULL, 0);
            hc_fault_set(HC_FAULT_NONE);
            assert_true(verdict.wrong > 0);
            assert_int_equal(verdict.rank, faults[n] == HC_FAULT_SKIP_SYNC ? 0 : last);
            assert_non_null(strstr(verdict.failure, "multigrid, field scatter of"));
            if (n >= local_faults && r.domain->rank == verdict.rank)
                assert_non_null(strstr(r.domain->counts.first_mismatch, "a scatter by step"));
        }
        assert_int_equal(hc_halo_check(r.domain, NULL, 0).wrong, 0);
        close_rig(&r);
    }
}

static hc_channel channel_of(hc_domain *domain) {
    const int peer = (domain->rank ^ 1) < ranks() ? domain->rank ^ 1 : domain->rank;
    return (hc_channel){.domain = domain,
                        .device = domain->device,
                        .path = domain->path,
                        .peer = peer,
                        .crowded = true};
}

static void a_ping_pong_is_counted_at_its_nominal_size(void **state) {
    (void)state;
    enum { TRIPS = 3 };
    for (int n = 0; n < PATHS; n++)
        for (size_t bytes = 8; bytes <= 1 << 19; bytes <<= 8) {
            hc_domain *domain = open_domain(paths[n], HC_PERIODIC_XY, 0);
            hc_channel channel = channel_of(domain);
            hc_channel_open(&channel, bytes);
            hc_ping_pong(&channel, TRIPS);
            assert_true(hc_channel_close(&channel));
            assert_int_equal(domain->counts.messages, TRIPS);
            assert_int_equal(domain->counts.bytes, TRIPS * bytes);
            close_domain(domain);
        }
}

// Only a lower bound on time, which a busy machine cannot break.
static void a_simulated_link_delays_both_legs_of_a_ping_pong(void **state) {
    (void)state;
    hc_domain *domain = open_domain(paths[0], HC_PERIODIC_XY, 0.02);
    hc_channel channel = channel_of(domain);
    hc_channel_open(&channel, 8);
    assert_true(hc_ping_pong(&channel, 2).wall >= 0.0199);
    assert_true(hc_channel_close(&channel));
    close_domain(domain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_check_passes_on_gathered_levels),
        cmocka_unit_test(each_fault_is_caught_in_the_scatters),
        cmocka_unit_test(a_ping_pong_is_counted_at_its_nominal_size),
        cmocka_unit_test(a_simulated_link_delays_both_legs_of_a_ping_pong)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed;
}
