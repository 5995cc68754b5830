// Agreement, gathers and exact sums, on a simulated cluster of interleaved nodes.
// ranks: 1 5
#include "comm/collective.h"
#include "comm/runtime.h"
#include "comm/sum.h"
#include "verify/tests/support/world.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

static int rank, ranks;
static bool reductions_skip_the_network;

// Even ranks are on one node and odd ranks on another.
int MPI_Comm_split_type(MPI_Comm comm, int split_type, int key, MPI_Info info, MPI_Comm *newcomm) {
    (void)split_type, (void)info;
    int world_rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    return PMPI_Comm_split(comm, world_rank % 2, key, newcomm);
}

int MPI_Iallreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                   MPI_Comm comm, MPI_Request *request) {
    return PMPI_Iallreduce(sendbuf, recvbuf, count, datatype, op,
                           reductions_skip_the_network ? MPI_COMM_SELF : comm, request);
}

static hc_partition rows_of(int ny) {
    const hc_shape shape = {.nx = 4, .ny = ny, .periodic = HC_PERIODIC_XY};
    hc_partition partition;
    hc_error error;
    assert_true(hc_partition_create(&partition, &shape, ranks, 2, &(hc_partition_request){.px = 1},
                                    &error));
    return partition;
}

static hc_domain *open_domain(hc_backend backend) {
    hc_error error;
    hc_device_settings settings = hc_device_defaults();
    settings.backend = backend;
    return hc_domain_create(MPI_COMM_WORLD, hc_device_open(&settings, &error), rows_of(20),
                            &(hc_comm_settings){0}, &error);
}

static void close_domain(hc_domain *domain) {
    hc_device *device = domain->device;
    hc_domain_destroy(domain);
    hc_device_close(device);
}

static void nodes_are_found(void **state) {
    (void)state;
    assert_int_equal(hc_world_get()->nodes, ranks > 1 ? 2 : 1);
    assert_int_equal(hc_world_get()->node_rank, rank / 2);
    hc_domain *domain = open_domain(HC_BACKEND_CPU);
    assert_int_equal(domain->off_node[0][1], rank > 0);
    assert_int_equal(domain->off_node[2][2], rank < ranks - 1);
    assert_false(domain->off_node[1][0]);
    close_domain(domain);
}

static void all_get_the_lowest_failing_ranks_error(void **state) {
    (void)state;
    hc_error error;
    assert_true(hc_agree(MPI_COMM_WORLD, true, &error));
    const bool ok = rank < ranks / 2 || hc_fail(&error, HC_EXIT_INPUT, "%d", rank);
    assert_false(hc_agree(MPI_COMM_WORLD, ok, &error));
    assert_int_equal(strtol(error.text, NULL, 10), ranks / 2);
    assert_int_equal(error.status, HC_EXIT_INPUT);
}

static void gathers_come_in_rank_order(void **state) {
    (void)state;
    for (int round = 0; round < 3; round++) {
        const char record[3] = {(char)rank, (char)round, 'x'};
        char *all = hc_gather(MPI_COMM_WORLD, record, sizeof record);
        assert_int_equal(all != NULL, rank == 0);
        for (int n = 0; all && n < ranks; n++)
            assert_memory_equal(all + 3 * n, ((char[]){(char)n, (char)round, 'x'}), 3);
        free(all);
    }
}

static void sums_are_exact_and_count_their_ranks(void **state) {
    (void)state;
    hc_domain *domain = open_domain(HC_BACKEND_EMULATED);
    hc_exact mine[2] = {0};
    hc_exact_add(&mine[0], -0.1);
    hc_exact_add(&mine[0], rank == 0 ? 0x1p300 * (ranks - 1) : -0x1p300);
    hc_exact_add(&mine[1], rank == ranks - 1 ? NAN : 1);
    hc_sum *sum = hc_sum_create(domain, 3);
    double totals[3];
    hc_device_copy(domain->device, HC_STREAM_COMPUTE, hc_sum_begin(sum), mine, sizeof mine);
    hc_sum_finish(sum, 3, ranks, totals);
    assert_true(totals[0] == -0.1 && isnan(totals[1]) && totals[2] == 0);
    assert_int_equal(domain->counts.mismatches, 0);
    hc_sum_destroy(sum);

    reductions_skip_the_network = true;
    hc_sum_over_ranks(domain, mine, 1);
    reductions_skip_the_network = false;
    assert_int_equal(domain->counts.mismatches, ranks > 1);
    close_domain(domain);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(nodes_are_found),
                                       cmocka_unit_test(all_get_the_lowest_failing_ranks_error),
                                       cmocka_unit_test(gathers_come_in_rank_order),
                                       cmocka_unit_test(sums_are_exact_and_count_their_ranks)};
    hc_test_world_start();
    rank = hc_world_get()->rank, ranks = hc_world_get()->ranks;
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_world_stop();
    return failed;
}
