// Every halo method on every path: its bits, its faults, its overlap and the simulated link.
// ranks: 1 2 4 7 9
#include "comm/runtime.h"
#include "memory/fault.h"
#include "verify/halo_check.h"
#include "verify/state/state.h"
#include "verify/tests/support/model.h"
#include "verify/tests/support/world.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OCEAN "grid.nx=47 grid.ny=41 grid.nz=2 grid.periodic=xy init.land=islands time.dt=60"

enum { STEPS = 2 };

static const char *const paths[] = {[HC_PATH_HOST] = "device.backend=cpu",
                                    [HC_PATH_STAGED] = "device.backend=emulated comm.gpu_aware=off",
                                    [HC_PATH_DIRECT] = "device.backend=emulated comm.gpu_aware=on"};

static const char *const solvers[] = {
    "free_surface.solver=split", "free_surface.solver=implicit free_surface.fixed_iterations=1"};

// With two ranks along an axis, one peer lies on both sides.
static const char *uneven_cuts(void) {
    static const char *const cuts[] = {[1] = "",
                                       [2] = "partition.x=47 partition.y=9,32",
                                       [4] = "partition.x=7,40 partition.y=30,11",
                                       [7] = "partition.x=4,9,5,12,6,3,8 partition.y=41",
                                       [9] = "partition.x=5,25,17 partition.y=20,8,13"};
    return cuts[hc_world_get()->ranks];
}

static hc_test_job *create(hc_halo_method method, hc_halo_path path, const char *more) {
    hc_test_job *test =
        hc_test_job_create(MPI_COMM_WORLD, OCEAN " device.poison=on comm.method=%s %s %s %s",
                           hc_halo_method_name(method), paths[path], uneven_cuts(), more);
    assert_int_equal(test->job.domain->settings.method, method);
    assert_int_equal(test->job.domain->path, path);
    return test;
}

static void assert_caught(hc_model *model, hc_fault fault) {
    hc_domain *domain = model->domain;
    const bool faulty = domain->rank == domain->ranks - 1;
    hc_fault_set(faulty ? fault : HC_FAULT_NONE);
    const hc_halo_verdict verdict = hc_halo_check(domain, model->plans, model->plan_count);
    hc_fault_set(HC_FAULT_NONE);
    assert_int_equal(verdict.rank, domain->ranks - 1);
    assert_int_equal(domain->counts.mismatches > 0, faulty && fault == HC_FAULT_LOCAL_WRAP);
}

static void assert_right(hc_halo_method method, hc_halo_path path, int solver, uint64_t digest) {
    hc_test_job *test = create(method, path, solvers[solver]);
    hc_model *model = test->job.model;
    hc_test_job_step(test, STEPS);
    assert_int_equal(hc_digest(model), digest);
    assert_int_equal(model->domain->counts.mismatches, 0);
    if (model->domain->ranks > 1) {
        assert_true(model->domain->counts.checked > 0);
        assert_ptr_equal(model->plans[0]->messages->method, hc_method_of(method));
    }
    assert_caught(model, HC_FAULT_HALO_CORNER);
    if (model->domain->ranks > 1)
        assert_caught(model, HC_FAULT_LOCAL_WRAP);
    hc_test_job_destroy(test);
}

// Over TCP, nine ranks on two cores are slow, and the paths of a device are tried on two only.
static void each_gives_one_ranks_bits_and_its_faults_are_caught(void **state) {
    (void)state;
    const bool brief = hc_world_get()->nodes > 1 && hc_world_get()->ranks > 2;
    for (int solver = 0; solver < 2; solver++) {
        hc_test_job *alone =
            hc_test_job_create(MPI_COMM_SELF, OCEAN " device.backend=cpu %s", solvers[solver]);
        hc_test_job_step(alone, STEPS);
        const uint64_t digest = hc_digest(alone->job.model);
        hc_test_job_destroy(alone);
        for (hc_halo_method method = 0; method < HC_METHOD_COUNT; method++)
            for (hc_halo_path path = 0; path <= (brief ? HC_PATH_HOST : HC_PATH_DIRECT); path++)
                if (method != HC_METHOD_SHARED || path != HC_PATH_DIRECT)
                    assert_right(method, path, solver, digest);
    }
}

// The ranks begin one after another, so a begin or a poll that waited for a peer would never end.
static void each_begins_without_its_peers_and_ends_by_polling_alone(void **state) {
    (void)state;
    for (hc_halo_method method = 0; method < HC_METHOD_COUNT; method++) {
        hc_test_job *test = create(method, HC_PATH_HOST, "");
        hc_halo *plan = test->job.model->halo[HC_TRACER_HALO];
        for (int turn = 0; turn < plan->domain->ranks; turn++) {
            hc_barrier(MPI_COMM_WORLD);
            if (turn != plan->domain->rank)
                continue;
            hc_halo_begin(plan);
            hc_halo_progress(plan);
            assert_true(turn > 0 || plan->domain->ranks == 1 || hc_halo_is_under_way(plan));
        }
        for (const double end = hc_now() + 60; hc_halo_is_under_way(plan); sched_yield()) {
            hc_halo_progress(plan);
            assert_true(hc_now() < end);
        }
        hc_halo_finish(plan);
        assert_int_equal(plan->domain->counts.mismatches, 0);
        hc_test_job_destroy(test);
    }
}

// Only a lower bound on time, which a busy machine cannot break.
static void each_obeys_the_simulated_link(void **state) {
    (void)state;
    for (hc_halo_method method = 0; hc_world_get()->ranks == 2 && method < HC_METHOD_COUNT;
         method++) {
        hc_test_job *test = create(method, HC_PATH_HOST, "");
        test->job.domain->link.latency = 0.05;
        const double start = hc_now();
        hc_halo_exchange(test->job.model->halo[HC_TRACER_HALO]);
        assert_true(hc_now() - start >= 0.049);
        hc_test_job_destroy(test);
    }
}

static void the_ranks_lie_on_the_hosts_that_were_asked_for(void **state) {
    (void)state;
    assert_int_equal(hc_world_get()->nodes > 1,
                     getenv("HALOCLINE_HOSTS") && hc_world_get()->ranks > 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ranks_lie_on_the_hosts_that_were_asked_for),
        cmocka_unit_test(each_gives_one_ranks_bits_and_its_faults_are_caught),
        cmocka_unit_test(each_begins_without_its_peers_and_ends_by_polling_alone),
        cmocka_unit_test(each_obeys_the_simulated_link)};
    hc_test_world_start();
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    hc_barrier(MPI_COMM_WORLD);
    hc_world_set_status(failed ? HC_EXIT_CHECK : HC_EXIT_PASS);
    hc_world_set_timeout(3); // over TCP, MPI_Finalize may not return
    hc_world_stop();
    return failed;
}
