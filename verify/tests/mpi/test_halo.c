// The halo exchange on every path, and the faults that its check must catch.
// ranks: 1 2 6 9
#include "comm/runtime.h"
#include "memory/fault.h"
#include "verify/halo_check.h"
#include "verify/tests/support/world.h"

#include <malloc.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { WIDTH = 3, LEVELS = 3 };

typedef struct {
    int nx, ny, px;
    hc_periodic periodic;
    hc_backend backend;
    hc_schedule schedule;
    hc_comm_settings comm;
} setting;

// A plan for an odd number of 4-byte levels and a field of reals with a halo wider than the plan's.
typedef struct {
    hc_device *device;
    hc_domain *domain;
    hc_field flags, reals;
    hc_halo *plan;
} rig;

static const setting paths[] = {
    {.backend = HC_BACKEND_CPU},
    {.backend = HC_BACKEND_CPU, .comm.buffers = HC_BUFFERS_PER_EXCHANGE},
    {.backend = HC_BACKEND_EMULATED},
    {.backend = HC_BACKEND_EMULATED, .comm.gpu_aware = HC_AWARE_OFF},
    {.backend = HC_BACKEND_EMULATED, .comm.buffers = HC_BUFFERS_PER_EXCHANGE},
    {.backend = HC_BACKEND_EMULATED, .schedule = HC_SCHEDULE_EAGER},
    {.backend = HC_BACKEND_EMULATED,
     .schedule = HC_SCHEDULE_EAGER,
     .comm.gpu_aware = HC_AWARE_OFF}};
enum { PATHS = sizeof paths / sizeof *paths, HOST = 0, DIRECT = 2, STAGED = 3, LAZY_PATHS = 5 };

// What MPI is given, seen through its profiling interface.
static struct {
    const void *sent_from, *received_into;
    int highest_tag;
} spy;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request) {
    spy.sent_from = buf;
    spy.highest_tag = hc_imax(spy.highest_tag, tag);
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
              MPI_Request *request) {
    spy.received_into = buf;
    return PMPI_Irecv(buf, count, datatype, source, tag, comm, request);
}

static int ranks(void) {
    return hc_world_get()->ranks;
}

// 17 by 13 cells on 1 x 1, 1 x 2, 3 x 2 or 3 x 3 ranks.
static setting usual(int path) {
    setting s = paths[path];
    s.nx = 17, s.ny = 13, s.px = ranks() > 2 ? 3 : 1, s.periodic = HC_PERIODIC_XY;
    return s;
}

static void open_rig(rig *r, setting s) {
    hc_error error;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = s.backend, settings.schedule = s.schedule, settings.poison = true;
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        settings.arena[space].hunk = 1 << 16;
    r->device = hc_device_open(&settings, &error);
    const hc_shape shape = {.nx = s.nx, .ny = s.ny, .periodic = s.periodic};
    hc_partition partition;
    assert_true(hc_partition_create(&partition, &shape, ranks(), WIDTH,
                                    &(hc_partition_request){.px = s.px}, &error));
    r->domain = hc_domain_create(MPI_COMM_WORLD, r->device, partition, &s.comm, &error);
    const hc_box own = r->domain->place;
    r->flags = (hc_field){"flags",  {NULL},         hc_layout_of(own.nx, own.ny, WIDTH), 1, 1,
                          HC_INT32, HC_SPACE_DEVICE};
    hc_field_allocate(r->device, &r->flags);
    r->reals =
        hc_field_create(r->device, "reals", hc_layout_of(own.nx, own.ny, WIDTH + 1), LEVELS, 1);
    r->plan = hc_halo_create(r->domain, &(hc_halo_group){"both", WIDTH, 2, {&r->flags, &r->reals}});
    hc_halo_warm(&r->plan, 1);
}

static void close_rig(rig *r) {
    hc_halo_destroy(r->plan);
    hc_field_destroy(r->device, &r->flags);
    hc_field_destroy(r->device, &r->reals);
    hc_domain_destroy(r->domain);
    for (int space = 0; space < HC_SPACE_COUNT; space++)
        assert_int_equal(hc_arena_usage_of(r->device->arena[space]).used, 0);
    hc_device_close(r->device);
}

// Along an axis the subdomains and their halos cover its cells and two halos for each cut.
static int64_t halo_cells(const hc_partition *p) {
    const int64_t across = p->nx + 2 * WIDTH * (p->px - !(p->periodic & HC_PERIODIC_X));
    const int64_t up = p->ny + 2 * WIDTH * (p->py - !(p->periodic & HC_PERIODIC_Y));
    return across * up - (int64_t)p->nx * p->ny;
}

static void assert_exact(setting s) {
    rig r;
    open_rig(&r, s);
    const hc_halo_verdict verdict = hc_halo_check(r.domain, &r.plan, 1);
    assert_string_equal(verdict.failure, "");
    assert_int_equal(verdict.compared, (1 + LEVELS) * halo_cells(&r.domain->partition));
    assert_int_equal(r.domain->counts.mismatches, 0);
    assert_int_equal(r.domain->counts.checked, r.domain->counts.messages);
    close_rig(&r);
}

static void every_halo_cell_is_right_on_every_path(void **state) {
    (void)state;
    for (int path = 0; path < PATHS; path++) {
        setting s = usual(path);
        for (s.periodic = path <= STAGED ? 0 : HC_PERIODIC_XY; s.periodic <= HC_PERIODIC_XY;
             s.periodic++)
            assert_exact(s);
    }
}

static void a_short_axis_wraps_as_often_as_it_needs(void **state) {
    (void)state;
    for (int path = HOST; path <= DIRECT; path += DIRECT)
        for (int cells = 1; cells <= 2; cells++) {
            setting s = usual(path);
            s.nx = cells, s.ny = ranks() > 1 ? 29 : 1, s.px = 1;
            assert_exact(s);
            s.nx = 29, s.ny = cells, s.px = ranks();
            assert_exact(s);
        }
}

// Long enough for a device to cut a level into pieces, and for MPI to stop sending eagerly.
static void long_sides_are_right(void **state) {
    (void)state;
    setting s = usual(DIRECT);
    s.nx = 1501;
    assert_exact(s);
    s.nx = 11, s.ny = 1501;
    assert_exact(s);
}

static void every_type_shape_space_and_path_is_right(void **state) {
    (void)state;
    for (int path = HOST; path <= DIRECT; path += DIRECT) {
        rig r;
        open_rig(&r, usual(path));
        const hc_halo_verdict verdict = hc_halo_check_matrix(r.domain, WIDTH);
        assert_string_equal(verdict.failure, "");
        assert_int_equal(verdict.compared, (path == HOST ? 1 : 3) * 4 * (1 + 2 + 4) *
                                               halo_cells(&r.domain->partition));
        close_rig(&r);
    }
}

static void each_fault_is_caught_and_placed(void **state) {
    (void)state;
    const hc_fault faults[] = {HC_FAULT_HALO_SWAP, HC_FAULT_HALO_CORNER, HC_FAULT_HALO_STALE,
                               HC_FAULT_LOCAL_WRAP, HC_FAULT_SKIP_SYNC};
    const int last = ranks() - 1, local_faults = 3;
    for (int path = 0; path < LAZY_PATHS; path++) {
        rig r;
        open_rig(&r, usual(path));
        for (int n = 0; n < (last ? 5 : local_faults); n++) {
            hc_fault_set(r.domain->rank == last ? faults[n] : HC_FAULT_NONE);
            const hc_halo_verdict verdict = hc_halo_check(r.domain, &r.plan, 1);
            hc_fault_set(HC_FAULT_NONE);
            assert_true(verdict.wrong > 0);
            assert_int_equal(verdict.rank, faults[n] == HC_FAULT_SKIP_SYNC ? 0 : last);
            assert_non_null(strstr(verdict.failure, hc_world_get()->host));
            assert_non_null(strstr(verdict.failure, "field flags"));
            if (faults[n] == HC_FAULT_HALO_CORNER)
                assert_int_equal(verdict.wrong, 4 * WIDTH * WIDTH * (1 + LEVELS));
        }
        assert_int_equal(hc_halo_check(r.domain, &r.plan, 1).wrong, 0);
        close_rig(&r);
    }
}

// The fields are all zero, so no value could show these.
static void stamps_show_a_wrong_sender_or_step(void **state) {
    (void)state;
    for (int path = 0; ranks() > 1 && path < PATHS; path++) {
        rig r;
        open_rig(&r, usual(path));
        const bool first = r.domain->rank == 0;
        hc_fault_set(first ? HC_FAULT_LOCAL_WRAP : HC_FAULT_NONE);
        hc_halo_exchange(r.plan);
        hc_halo_settle(r.plan);
        hc_fault_set(HC_FAULT_NONE);
        assert_int_equal(r.domain->counts.mismatches > 0, first);
        assert_int_equal(strstr(r.domain->counts.first_mismatch, "unpacked rank 0") != NULL, first);

        r.domain->counts = (hc_message_counts){0};
        r.domain->step = r.domain->rank;
        hc_halo_exchange(r.plan);
        hc_halo_settle(r.plan);
        const hc_halo_traffic due =
            hc_halo_traffic_of(&r.domain->partition, r.domain->rank, &r.plan->group);
        assert_int_equal(r.domain->counts.mismatches, due.messages);
        assert_int_equal(r.domain->counts.bytes, due.bytes);
        close_rig(&r);
    }
}

// The storage of a field for each round, with the round's number in its own cells and 0 elsewhere.
static hc_real *numbered_rounds(const hc_field *field, int rounds) {
    const hc_layout at = field->layout;
    hc_real *host = hc_allocate(rounds, hc_field_bytes(field));
    for (int round = 0; round < rounds; round++)
        for (int k = round * LEVELS; k < (round + 1) * LEVELS; k++)
            for (int n = 0; n < at.nx * at.ny; n++)
                host[k * at.plane + at.origin + n / at.nx * at.pitch + n % at.nx] = 1 + round;
    return host;
}

// Each round queues a copy into the field, two exchanges at once, and a copy out of it. The host
// waits only at the end, so a copy holds its own round only if streams and buffers keep order.
static void queued_exchanges_keep_their_order(void **state) {
    (void)state;
    enum { ROUNDS = 5 };
    for (int path = 0; path < PATHS; path++) {
        rig r;
        open_rig(&r, usual(path));
        const hc_layout at = r.reals.layout;
        hc_field kept = hc_field_create(r.device, "kept", at, LEVELS, ROUNDS);
        hc_field other = hc_field_create(r.device, "other", at, 1, 1);
        hc_halo *second = hc_halo_create(r.domain, &(hc_halo_group){"other", 1, 1, {&other}});
        const size_t bytes = hc_field_bytes(&r.reals), count = bytes / sizeof(hc_real);
        hc_real *host = numbered_rounds(&r.reals, ROUNDS), *storage = r.reals.at - at.origin;
        for (int round = 0; round < ROUNDS; round++) {
            hc_device_copy(r.device, HC_STREAM_COMPUTE, storage, host + round * count, bytes);
            hc_halo_begin(second);
            hc_halo_begin(r.plan);
            for (int poll = 0; poll < round; poll++)
                hc_halo_progress(r.plan);
            hc_halo_finish(second);
            hc_halo_finish(r.plan);
            hc_stream_join(r.device, HC_STREAM_COMPUTE, HC_STREAM_HALO);
            hc_device_copy(r.device, HC_STREAM_COMPUTE, kept.at - at.origin + round * count,
                           storage, bytes);
        }
        for (int round = 0; round < ROUNDS; round++) {
            hc_field_download(r.device, &kept, round * LEVELS, 1, WIDTH, host);
            for (int n = 0; n < (at.nx + 2 * WIDTH) * (at.ny + 2 * WIDTH); n++)
                assert_true(host[n] == (hc_real)(1 + round));
        }
        assert_int_equal(r.domain->counts.mismatches, 0);
        free(host);
        hc_halo_destroy(second);
        hc_field_destroy(r.device, &other);
        hc_field_destroy(r.device, &kept);
        close_rig(&r);
    }
}

// Whether an address, as MPI got it, lies in the used part of an arena of one hunk.
static bool lies_in(hc_device *device, hc_space space, const void *address) {
    const hc_arena_usage usage = hc_arena_usage_of(device->arena[space]);
    assert_int_equal(usage.hunks, 1);
    void *next = hc_arena_take(device->arena[space], 1);
    const uintptr_t end = (uintptr_t)hc_device_address_for_mpi(device, next);
    hc_arena_give_back(device->arena[space], next);
    return (uintptr_t)address < end && (uintptr_t)address >= end - usage.used;
}

static void mpi_gets_device_pointers_on_the_direct_path_only(void **state) {
    (void)state;
    for (int path = DIRECT; ranks() > 1 && path <= STAGED; path++) {
        rig r;
        open_rig(&r, usual(path));
        assert_int_equal(r.domain->path, path == DIRECT ? HC_PATH_DIRECT : HC_PATH_STAGED);
        assert_int_equal(lies_in(r.device, HC_SPACE_COMM, spy.sent_from), path == DIRECT);
        assert_int_equal(lies_in(r.device, HC_SPACE_COMM, spy.received_into), path == DIRECT);
        assert_int_equal(lies_in(r.device, HC_SPACE_PINNED, spy.sent_from), path == STAGED);
        close_rig(&r);
    }
}

static void tags_and_memory_do_not_grow(void **state) {
    (void)state;
    rig r;
    spy.highest_tag = 0;
    open_rig(&r, usual(HOST));
    const int tag = spy.highest_tag;
    const int64_t hunks = hc_arena_usage_of(r.device->arena[HC_SPACE_COMM]).system_allocations;
    const size_t heap = mallinfo2().uordblks;
    for (; r.domain->step < (ranks() <= 2 ? 40000 : 100); r.domain->step++)
        hc_halo_exchange(r.plan);
    assert_int_equal(spy.highest_tag, tag);
    assert_int_equal(hc_arena_usage_of(r.device->arena[HC_SPACE_COMM]).system_allocations, hunks);
    assert_true(mallinfo2().uordblks < heap + (1 << 19)); // the least block each time is 1.3 MB
    assert_int_equal(r.domain->counts.mismatches, 0);
    close_rig(&r);
}

// Only a lower bound on time, which a busy machine cannot break.
static void a_simulated_link_does_not_move_unless_polled(void **state) {
    (void)state;
    if (ranks() != 2)
        return;
    rig r;
    open_rig(&r, usual(HOST));
    const hc_halo_traffic traffic =
        hc_halo_traffic_of(&r.domain->partition, r.domain->rank, &r.plan->group);
    r.domain->link.latency = 0.01;
    r.domain->link.bandwidth = (double)traffic.bytes / 0.02;
    hc_halo_begin(r.plan);
    double start = hc_now();
    while (hc_now() < start + 0.04)
        continue;
    start = hc_now();
    hc_halo_finish(r.plan);
    assert_true(hc_now() - start >= 0.029);
    close_rig(&r);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_halo_cell_is_right_on_every_path),
        cmocka_unit_test(a_short_axis_wraps_as_often_as_it_needs),
        cmocka_unit_test(long_sides_are_right),
        cmocka_unit_test(every_type_shape_space_and_path_is_right),
        cmocka_unit_test(each_fault_is_caught_and_placed),
        cmocka_unit_test(stamps_show_a_wrong_sender_or_step),
        cmocka_unit_test(queued_exchanges_keep_their_order),
        cmocka_unit_test(mpi_gets_device_pointers_on_the_direct_path_only),
        cmocka_unit_test(tags_and_memory_do_not_grow),
        cmocka_unit_test(a_simulated_link_does_not_move_unless_polled)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed;
}
